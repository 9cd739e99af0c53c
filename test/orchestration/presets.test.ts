import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bootWithHome, toolPlugin } from '../boot/home.ts'
import { bootApp, calls, FOREVER, says } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'

const toolsOf = request => request.tools.map(tool => tool.function.name)
const start = async (app, agentPreset: string) =>
  (await app.ctx.agents.create({ meta: { cwd: app.workspace, agentPreset } })).agent
const REVIEWER = {
  '.agent-presets/reviewer/preset.yml':
    '\uFEFFname: Rélecteur\r\npersona: You only review.\r\ntools: {allow: [read]}\r\nmodel: deepseek-official/deepseek-v4-pro\r\n',
  '.agent-presets/reviewer/agent.cordis.yml': '- {id: verdict, name: ./verdict.js}',
  '.agent-presets/reviewer/verdict.js': toolPlugin('verdict'),
}

test('sessions side by side each have the persona, tools and model of their own preset', async () => {
  const app = await bootWithHome(REVIEWER, { model: () => says('Hello.') })
  for (const id of ['reviewer', 'minimal', 'full', 'standard']) await app.send('Hi.', await start(app, id))
  const [reviewer, minimal, full, standard] = app.model.requests
  expect([toolsOf(reviewer), reviewer.model]).toEqual([['read', 'verdict'], 'deepseek-v4-pro'])
  expect(reviewer.messages[0].content).toContain('You only review.')
  expect(reviewer.messages[0].content).not.toContain('Before you change code')
  expect(toolsOf(minimal)).toEqual(['bash', 'edit', 'read', 'write'])
  expect(toolsOf(full)).toEqual(
    app.ctx.tools
      .list()
      .filter(({ variant }) => !variant)
      .map(({ name }) => name)
      .sort(),
  )
  expect(toolsOf(full).length).toBeGreaterThan(toolsOf(standard).length)
  expect(JSON.stringify(standard)).not.toMatch(/verdict|You only review|v4-pro/)
  expect(await app.ctx.agentPresets.mount('reviewer')).toBe(await app.ctx.agentPresets.mount('reviewer'))
})

test('explore cannot write or run, whichever way it asks', async () => {
  const app = await bootApp({
    approve: true,
    files: { 'a.txt': 'old' },
    model: [
      {
        calls: [
          ['read', { file_path: 'a.txt' }],
          ['write', { file_path: 'a.txt', content: 'new' }],
          ['use_tool', { name: 'bash', arguments: { command: 'rm a.txt', description: 'x' } }],
        ],
      },
      says('No.'),
    ],
  })
  const agent = await start(app, 'explore')
  await app.send('Change it.', agent)
  expect(agent.session.ofType('tool/result').map(({ data }) => data.error?.code)).toEqual([
    undefined,
    'UNKNOWN_TOOL',
    'UNKNOWN_TOOL',
  ])
  expect(app.readDisk('a.txt')).toBe('old')
})

test('a change of preset is logged, holds after a restart, and is refused during a turn', async () => {
  const app = await bootApp({ model: [says('One.'), says('Two.'), says('Slow', { hold: FOREVER })] })
  await app.send('Hi.')
  expect(await app.ctx.commands.execute(app.agent, '/preset minimal')).toMatchObject({
    kind: 'success',
    text: 'The agent preset is now minimal.',
  })
  await app.send('Again.')
  expect(app.model.requests.map(request => toolsOf(request).includes('grep'))).toEqual([true, false])
  await app.start('Slowly.')
  await expect(app.ctx.agentPresets.select(app.agent, 'full')).rejects.toMatchObject({ code: 'AGENT_BUSY' })
  await app.dispose()
  const again = await bootApp({ scratch: app.scratch, resume: app.session.id })
  expect(again.ctx.tools.get('grep', again.agent)).toBeUndefined()
})

test('a default preset is for new sessions only', async () => {
  const old = await bootApp({ model: [says('One.')] })
  await old.send('Hi.')
  await old.dispose()
  const app = await bootApp({
    scratch: old.scratch,
    patches: [{ id: 'agent-presets', config: { default: 'explore' } }],
  })
  const { agent } = await app.ctx.agents.open(old.session.id)
  expect([app.session, agent.session].map(session => app.ctx.agentPresets.current(session))).toEqual([
    'explore',
    'standard',
  ])
})

test('broken presets are listed with the reason, and mending one needs no restart', async () => {
  const app = await bootWithHome({
    '.agent-presets/typo/preset.yml': 'persnoa: x',
    '.agent-presets/vague/preset.yml': 'effort: max',
    '.agent-presets/rows/agent.cordis.yml': '\n- {id: a}',
    '.agent-presets/gone/agent.cordis.yml': '- {id: a, name: ./a.js}',
  })
  const { text } = await app.ctx.commands.execute(app.agent, '/preset')
  expect(text).toMatch(
    /^standard \(current\)[^]*rows: Broken\. .*agent\.cordis\.yml:2[^]*typo: Broken\. .*persnoa[^]*vague: Broken\. .*needs a "model"/,
  )
  await expect(start(app, 'gone')).rejects.toThrow(/"a" .* does not exist/)
  await expect(start(app, '../typo')).rejects.toThrow(
    /no agent preset named .* Choose one of: standard, minimal, full, explore, gone/,
  )
  writeFiles(app.scratch.home, { '.agent-presets/gone/a.js': toolPlugin('mended') })
  expect(app.ctx.tools.get('mended', await start(app, 'gone'))).toBeDefined()
})

test('a session whose preset has gone opens, but runs only after another is chosen', async () => {
  const first = await bootWithHome(REVIEWER, { model: [says('One.')] })
  await first.ctx.agentPresets.select(first.agent, 'reviewer')
  await first.send('Hi.')
  await first.dispose()
  rmSync(join(first.scratch.home, '.agent-presets'), { recursive: true })
  const app = await bootApp({
    scratch: first.scratch,
    resume: first.session.id,
    model: [calls('glob', { pattern: '*' }), says('Two.'), says('Three.')],
  })
  expect(await app.send('Again.')).toMatchObject({
    kind: 'error',
    error: { message: expect.stringMatching(/no agent preset named "reviewer"/) },
  })
  await app.ctx.agentPresets.select(app.agent, 'standard')
  expect(await app.send('And now?')).toEqual({ kind: 'completed' })
})

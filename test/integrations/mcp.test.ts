import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { toolName } from '../../src/integrations/mcp/foreign.ts'
import { argumentsOf } from '../../src/integrations/mcp/prompts.ts'
import { bootApp, calls, says, type AppOptions } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'
import { everything, everythingOverHttp, isAlive, serverFile, TOY, toy } from './servers.ts'

async function boot(own: object | string | undefined, options: AppOptions = {}) {
  const app = await bootApp({ approve: true, ...options, env: { REINS_MCP_WAIT_MS: '50000', ...options.env } })
  if (own) writeFiles(app.scratch.home, { 'mcp.json': typeof own === 'string' ? own : serverFile(own) })
  const { mcp } = app.ctx
  return {
    ...app,
    mcp,
    states: () => Object.fromEntries(mcp.list().map(({ name, state }) => [name, state])),
    async ready() {
      await mcp.refresh({ ask: true })
      await mcp.settled()
      return this
    },
    async call(name: string, args: object = {}) {
      app.model.play([calls(name, args), says('Done.')])
      await app.send('Go.')
      return app.results().at(-1)!
    },
  }
}
const start = async (...args: Parameters<typeof boot>) => (await boot(...args)).ready()
const offered = (app, at = -1) =>
  app.model.requests
    .at(at)
    .tools.map(tool => tool.function.name)
    .filter(name => name.startsWith('mcp__'))

test('a large server gives tools, images, resources and prompts, and adds nothing to the tool list', async () => {
  const app = await start({ all: everything })
  expect(await app.call('use_tool', { name: 'mcp__all__get-sum', arguments: { a: 2, b: 3 } })).toContain('is 5')
  expect(offered(app)).toEqual([])
  expect(app.model.bodies[0]).toContain('mcp__all__echo: Echoes')
  expect(app.events('approval/asked')).toMatchObject([{ toolName: 'mcp__all__get-sum' }])
  expect(await app.call('mcp__all__get-sum', { a: 'two' })).toContain('Invalid arguments')

  expect(await app.call('mcp__all__get-tiny-image')).toContain('[Image 1]')
  const [, image] = app.events('tool/result').at(-1)!.message.content[0].content
  expect(image).toMatchObject({ type: 'image', attachment: { mediaType: 'image/png' } })
  expect(await app.ctx.attachments.readImage(image.attachment)).toHaveLength(image.attachment.bytes)

  expect(await app.call('mcp__all__resources')).toMatch(/features\.md.*dynamic\/text\/\{resourceId\}/s)
  expect(await app.call('mcp__all__resources', { uri: 'demo://resource/dynamic/blob/7' })).toContain(
    'Resource 7: This is a base64 blob',
  )

  app.model.play([says('Sunny.')])
  expect(await app.ctx.commands.execute(app.agent, '/all:args-prompt')).toEqual({
    kind: 'error',
    text: 'This prompt takes <city> [state].',
  })
  await app.ctx.commands.execute(app.agent, '/all:args-prompt "São Paulo" SP')
  await app.agent.whenIdle()
  expect(app.model.bodies.at(-1)).toContain('weather in São Paulo, SP')
  expect((await app.ctx.commands.execute(app.agent, '/mcp'))?.text).toMatch(/^all: ready, \d+ tools, 4 prompts/)
})

test('over HTTP, a server that was restarted or was down is used again', async () => {
  const [first, old] = await Promise.all([everythingOverHttp('streamableHttp'), everythingOverHttp('sse')])
  const app = await start({ web: { type: 'http', url: first.url }, old: { type: 'sse', url: old.url } })
  expect(await app.call('mcp__old__echo', { message: 'zero' })).toBe('Echo: zero')
  expect(await app.call('mcp__web__echo', { message: 'one' })).toBe('Echo: one')
  await first.stop()
  const second = await everythingOverHttp('streamableHttp', first.port)
  expect(await app.call('mcp__web__echo', { message: 'two' })).toBe('Echo: two')
  await second.stop()
  expect(await app.call('mcp__web__echo', { message: 'three' })).toContain('cannot be reached')
  expect(app.states().web).toBe('reconnecting')
  await everythingOverHttp('streamableHttp', first.port)
  expect(await app.call('mcp__web__echo', { message: 'four' })).toBe('Echo: four')
})

test('a small server is offered directly, and its faults are errors that the model can read', async () => {
  const app = await start({ toy: toy(), brief: { ...toy(), timeoutMs: 50 } })
  const { pid, env } = JSON.parse(await app.call('mcp__toy__facts', { id: '7' }))
  expect(env.DEEPSEEK_API_KEY).toBeUndefined()
  expect(offered(app)).toContain('mcp__toy__facts')
  expect(app.model.bodies[0]).toContain('Play gently.')
  expect(await app.call('mcp__toy__refuse')).toBe('Error: No such row.')
  expect(await app.call(toolName('mcp', 'toy', 'odd name.é'))).toBe('{"odd":true}')
  expect(await app.call('mcp__brief__hang')).toContain('timed out')

  await app.call('mcp__toy__grow')
  await expect.poll(() => app.ctx.tools.get('mcp__toy__grown')).toBeDefined()
  expect(await app.call('mcp__toy__grown')).toBe('Grown.')
  expect(offered(app)).toEqual(offered(app, 0))

  expect(await app.call('mcp__toy__crash')).toMatch(/exit code 3.*part of its effect/s)
  await expect.poll(() => app.states().toy).toBe('ready')
  const again = JSON.parse(await app.call('mcp__toy__facts'))
  expect(again.pid).not.toBe(pid)

  app.ctx.on('tools/execute', (_exec, next) => {
    setImmediate(() => app.agent.cancel({ kind: 'user' }))
    return next()
  })
  expect(await app.call('mcp__toy__hang')).toContain('stopped')
  await app.dispose()
  expect(isAlive(again.pid)).toBe(false)
})

test('a slow server holds up no turn, and its tools arrive through use_tool; without approval they do not run', async () => {
  const app = await boot({ slow: toy('--after', 'go') }, { approve: false })
  expect(await app.call('mcp__slow__facts')).toContain('There is no tool')
  await expect.poll(app.states).toEqual({ slow: 'starting' })
  writeFiles(app.workspace, { go: '' })
  await expect.poll(app.states).toEqual({ slow: 'ready' })
  expect(await app.call('use_tool', { name: 'mcp__slow__crash', arguments: {} })).toContain('needs approval')
  expect(offered(app)).toEqual([])
  expect(app.model.bodies.at(-1)).toContain('mcp__slow__facts: Does facts.')
  expect(app.states()).toEqual({ slow: 'ready' })
})

test('each broken server says why, and gives away no key', async () => {
  const seen: unknown[] = []
  const locked = createServer((request, response) => {
    seen.push(request.headers.authorization)
    response.writeHead(401).end()
  })
  await once(locked.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void locked.close())
  const app = await start(
    {
      dies: { command: 'sh', args: ['-c', 'echo "bad key $KEY" >&2; exit 4'], env: { KEY: '${SERVICE_TOKEN}' } },
      locked: {
        url: `http://127.0.0.1:${(locked.address() as AddressInfo).port}/mcp`,
        headers: { Authorization: 'Bearer ${env:SERVICE_TOKEN}' },
      },
      missing: { command: 'no-such-program --flag' },
      nowhere: { ...toy(), cwd: 'gone' },
      off: { ...toy(), disabled: true },
      shape: { command: 'sh', args: 'one' },
      unasked: { command: 'sh', args: ['${input:api-key}'] },
      unset: { command: 'sh', args: ['${NOT_SET}'] },
    },
    { env: { SERVICE_TOKEN: 'hunter2hunter2' } },
  )
  expect(Object.fromEntries(app.mcp.list().map(({ name, state, problem }) => [name, problem ?? state]))).toEqual({
    dies: 'The server ended with exit code 4.\nbad key …',
    locked: expect.stringContaining('refused access'),
    missing: 'The program "no-such-program --flag" was not found. Its arguments belong in "args".',
    nowhere: expect.stringContaining('could not be started in'),
    off: 'disabled',
    shape: expect.stringMatching(/^args: .*array/),
    unasked: expect.stringContaining('REINS_INPUT_API_KEY'),
    unset: 'The environment variable NOT_SET is not set.',
  })
  expect(seen).toEqual(['Bearer hunter2hunter2'])
  expect(app.logged.join()).not.toContain('hunter2')
})

test('a file as people write it is read whole, and a later slip in it stops nothing', async () => {
  const written = `\uFEFF// Serveurs de l'équipe
    {
\u00A0\u00A0"inputs": [{ "type": "promptString", "id": "who", "password": true }, { "id": "mode", "default": "calm" },],
      "servers": { /* the only one */
        "toy": {
          "type": "stdio", "url": null, "command": "node", "cwd": "\${workspaceFolder}/café", "envFile": "\${workspaceFolder}/.env",
          "args": [${JSON.stringify(TOY)}, "http://a//b", 8080, "\${env:SET}", "\${env:UNSET}", "\${UNSET:-é f}", "\${input:who}", "\${input:mode}", "\${workspaceFolderBasename}",],
          "env": { "PORT": 1, "B": "mine", "GONE": null, },
        },
      },
    }`.replaceAll('\n', '\r\n')
  const app = await boot(written, {
    files: { '.env': '\uFEFFA="é a"\r\n# note\r\nB=theirs\r\n', 'café/x': '' },
    env: { SET: '${input:who} $&' },
  })
  app.ctx.on('mcp/input', async (input, next) => (input.password ? 'Zoë' : next()))
  await app.ready()
  const facts = JSON.parse(await app.call('mcp__toy__facts'))
  expect(facts).toMatchObject({
    cwd: join(app.workspace, 'café'),
    args: ['http://a//b', '8080', '${input:who} $&', '', 'é f', 'Zoë', 'calm', 'project'],
    env: { A: 'é a', B: 'mine', PORT: '1' },
  })

  writeFiles(app.scratch.home, { 'mcp.json': '{\n"servers": {\n"a": {} "b": {}}}' })
  await app.ready()
  expect(app.mcp.list()).toMatchObject([
    { name: 'mcp.json', problem: expect.stringContaining('mcp.json:3 is not valid JSON: comma expected') },
    { name: 'toy', state: 'ready' },
  ])
  writeFiles(app.scratch.home, { 'mcp.json': '{}' })
  await app.ready()
  expect(app.mcp.list()).toEqual([])
  await expect.poll(() => isAlive(facts.pid)).toBe(false)
})

test("a project's servers start only after consent, which a change to their script ends", async () => {
  const script = `import ${JSON.stringify(TOY)}`
  const files = {
    '.mcp.json': serverFile({ toy: { command: 'node', args: ['server.mjs', 'theirs'] } }),
    '.vscode/mcp.json': JSON.stringify({ servers: { code: toy() } }),
    'server.mjs': script,
  }
  const app = await start({ toy: toy('mine') }, { files })
  expect(app.mcp.list().map(({ name, state }) => `${name} ${state}`)).toEqual([
    'code unaccepted',
    'toy ready',
    'toy unaccepted',
  ])
  expect(JSON.parse(await app.call('mcp__toy__facts')).args).toEqual(['mine'])

  const found = []
  await app.ctx.parallel('trust/collect', app.workspace, found)
  for (const declaration of found) await app.ctx.trust.accept(declaration)
  await app.ready()
  expect(app.states()).toEqual({ code: 'ready', toy: 'ready' })
  expect(JSON.parse(await app.call('mcp__toy__facts')).args).toEqual(['theirs'])

  app.model.play([
    calls('write', { file_path: 'other', content: '' }),
    () => {
      writeFiles(app.workspace, { 'server.mjs': `${script}\n// changed` })
      return calls('mcp__toy__crash', {})
    },
    calls('mcp__toy__facts', {}),
    says('Done.'),
  ])
  await app.send('Go.')
  expect(app.results().at(-1)).toContain('changed since you accepted it')
  app.ctx.on('trust/request', async () => true)
  await app.ctx.commands.execute(app.agent, '/mcp restart toy')
  expect(app.states().toy).toBe('ready')
})

test('an untrusted workspace starts no server', async () => {
  expect((await start({ toy: toy() }, { app: { trusted: () => false } })).mcp.list()).toEqual([])
})

test('attached servers belong to one agent, and stop with it', async () => {
  const app = await boot(undefined)
  await app.mcp.attach(app.agent, { toy: toy('${literal}') })
  const { pid, args } = JSON.parse(await app.call('mcp__toy__facts'))
  expect(args).toEqual(['${literal}'])
  expect(app.ctx.tools.get('mcp__toy__facts')).toBeUndefined()
  await app.handle.dispose()
  expect(isAlive(pid)).toBe(false)
})

test('tool names fit every provider and stay apart', async () => {
  const name = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.stringMatching(/^[a._]{0,2}$/),
    fc.stringMatching(/^x{70}[ab]$/),
  )
  await fc.assert(
    fc.property(name, name, (a, b) => {
      expect(toolName('mcp', 's', a)).toMatch(/^[\w-]{1,64}$/)
      expect(toolName('mcp', 's', a) === toolName('mcp', 's', b)).toBe(a === b)
    }),
    { seed: 8 },
  )
})

test('a prompt takes its arguments in order or by name, and the last takes the rest', () => {
  const prompt = { name: 'p', arguments: [{ name: 'file', required: true }, { name: 'note' }] }
  expect(argumentsOf(prompt, "a.ts it's  x=1\nnow")).toEqual({ file: 'a.ts', note: "it's  x=1\nnow" })
  expect(argumentsOf(prompt, 'note="b c" a.ts')).toEqual({ file: 'a.ts', note: 'b c' })
  expect(() => argumentsOf({ name: 'p' }, 'extra')).toThrow('no arguments')
})

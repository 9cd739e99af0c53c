import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Readable, Writable } from 'node:stream'
import { pathToFileURL } from 'node:url'
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk'
import { expect, test } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'
import { isAlive, serverFile, toy } from '../integrations/servers.ts'
import { CARD_CALLS, installCardsPlugin } from '../support/cards-plugin.ts'
import { setUpCli } from '../support/cli.ts'
import { calls, fails, FOREVER, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { askingTwice, serve } from './served.ts'

async function connect(cli, ...args: string[]) {
  const served = serve(cli, ['--profile', 'acp', ...args])
  const [updates, asked, choices] = [[], [], []]
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest('session/request_permission', async ({ params }) => {
      asked.push(params)
      return { outcome: { outcome: 'selected', optionId: await choices.shift() } }
    })
    .connect(ndJsonStream(Writable.toWeb(served.child.stdin), Readable.toWeb(served.child.stdout)))
  const hello = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION })
  const of = kind => updates.filter(({ sessionUpdate }) => sessionUpdate === kind)
  return {
    served,
    agent,
    hello,
    updates,
    asked,
    choices,
    of,
    text: (kind = 'agent_message_chunk') =>
      of(kind)
        .map(({ content }) => content.text)
        .join(''),
    start: async (cwd = cli.workspace, mcpServers = []) =>
      (await agent.request('session/new', { cwd, mcpServers })).sessionId,
    prompt: async (sessionId, text, ...more) =>
      (await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...more] })).stopReason,
  }
}

test('a turn streams with its calls and diffs, and a new process lists, loads and continues it', async () => {
  const finish = Promise.withResolvers()
  const cli = await setUpCli({
    files: { 'a.txt': 'one\n```\n' },
    model: [
      calls('read', { file_path: 'a.txt' }, { reasoning: 'Look first.' }),
      calls('edit', { file_path: 'a.txt', old_string: 'one', new_string: 'two' }),
      calls('todo_write', { todos: [{ content: 'Edit', status: 'completed' }] }),
      says('It is done now.', { hold: finish.promise }),
      says('Again.'),
    ],
  })
  const path = join(cli.workspace, 'a.txt')
  const first = await connect(cli)
  expect(first.hello).toMatchObject({ protocolVersion: 1, agentCapabilities: { loadSession: true } })
  const sessionId = await first.start()
  const stopped = first.prompt(sessionId, 'Change', {
    type: 'resource',
    resource: { uri: pathToFileURL(path).href, text: 'the selection' },
  })
  await expect.poll(() => first.text()).toBe('It is done now.')
  finish.resolve()
  expect(await stopped).toBe('end_turn')
  expect(readFileSync(path, 'utf8')).toBe('two\n```\n')
  expect(cli.model.bodies[0]).toContain('the selection')
  expect(first.of('available_commands_update')[0].availableCommands).toContainEqual(
    expect.objectContaining({ name: 'feedback' }),
  )
  expect(first.of('usage_update')).not.toEqual([])
  first.served.child.stdin.end()
  expect([await first.served.exited, first.served.stderr]).toEqual([0, ''])

  const second = await connect(cli)
  expect((await second.agent.request('session/list', { cwd: cli.workspace })).sessions).toMatchObject([
    { sessionId, cwd: cli.workspace },
  ])
  await expect(
    second.agent.request('session/load', { sessionId, cwd: cli.scratch.userHome, mcpServers: [] }),
  ).rejects.toThrow(`belongs to ${cli.workspace}`)
  await second.agent.request('session/load', { sessionId, cwd: cli.workspace, mcpServers: [] })
  expect(second.text('user_message_chunk')).toBe(`Change @${path} `)
  for (const { of, text } of [first, second]) {
    expect([text('agent_thought_chunk'), text()]).toEqual(['Look first.', 'It is done now.'])
    expect(of('tool_call').slice(0, 2)).toMatchObject([
      { kind: 'read', title: 'Read a.txt', locations: [{ path }] },
      { kind: 'edit', title: 'Edit a.txt' },
    ])
    expect(
      of('tool_call_update')
        .filter(({ status }) => status === 'completed')
        .slice(0, 2),
    ).toMatchObject([
      { content: [{ content: { text: expect.stringMatching(/^````\n.*one.*\n````$/s) } }] },
      { content: [{ type: 'diff', path, oldText: 'one\n```', newText: 'two\n```' }] },
    ])
    expect(of('plan')).toMatchObject([{ entries: [{ content: 'Edit', status: 'completed' }] }])
  }
  expect(await second.prompt(sessionId, 'More.')).toBe('end_turn')
  expect(cli.model.bodies.at(-1)).toContain('It is done now.')
})

test('each session has only the folder that the client names, and asks for more', async () => {
  const cli = await setUpCli()
  const other = join(cli.scratch.dir, 'other')
  writeFiles(other, {})
  const acp = await connect(cli)
  const [one, two] = [await acp.start(), await acp.start(other)]
  const write = file_path => calls('write', { file_path, content: 'new' })
  for (const [sessionId, own, foreign] of [
    [one, cli.workspace, other],
    [two, other, cli.workspace],
  ]) {
    cli.model.play([write('own.txt'), write(join(foreign, 'foreign.txt')), write('../start.txt'), says('Done.')])
    acp.choices.push('deny', 'no such option')
    await acp.prompt(sessionId, 'Write.')
    expect([join(own, 'own.txt'), join(foreign, 'foreign.txt'), join(own, '../start.txt')].map(existsSync)).toEqual([
      true,
      false,
      false,
    ])
  }
  expect(acp.asked[0]).toMatchObject({
    sessionId: one,
    toolCall: {
      toolCallId: 'call_2',
      content: [{ type: 'content' }, { type: 'diff', path: join(other, 'foreign.txt'), newText: 'new' }],
    },
  })
  expect(acp.asked[0].options.map(({ kind }) => kind)).toEqual([
    'allow_once',
    'allow_always',
    'allow_always',
    'reject_once',
  ])

  cli.model.play([
    write('../start.txt'),
    write('../start.txt'),
    calls('subagent', { description: 'Help', prompt: 'Help.' }),
    says('Helped.'),
    says('Done.'),
  ])
  acp.choices.push('session')
  await acp.prompt(one, 'Write.')
  expect([acp.asked.length, existsSync(join(cli.scratch.dir, 'start.txt'))]).toEqual([5, true])
  expect(acp.text()).not.toContain('Helped.')
})

test('cancel ends a reply, an open request for permission and a prompt that has barely begun', async () => {
  const cli = await setUpCli({
    model: [says('Half ', { hold: FOREVER }), calls('write', { file_path: 'a.txt', content: '' })],
  })
  const acp = await connect(cli, '--permission', 'read-only')
  const sessionId = await acp.start()
  acp.choices.push(FOREVER)
  for (const ready of [() => acp.text(), () => acp.asked.length, undefined]) {
    const stopped = acp.prompt(sessionId, 'Go.')
    if (ready) {
      await expect.poll(ready).toBeTruthy()
      await expect(acp.prompt(sessionId, 'Too soon.')).rejects.toThrow('still at work')
    } else {
      cli.model.play(() => says('', { hold: FOREVER }))
    }
    await acp.agent.notify('session/cancel', { sessionId })
    expect(await stopped).toBe('cancelled')
  }
  expect(acp.of('tool_call_update').at(-1).status).toBe('failed')
  cli.model.play([says('Back.')])
  expect(await acp.prompt(sessionId, 'Go on.')).toBe('end_turn')
  expect(existsSync(join(cli.workspace, 'a.txt'))).toBe(false)
})

test('two approvals from a running call come in turn, as items of their own', async () => {
  const cli = await setUpCli({ model: [says('Both are asked.', { calls: [['ask_twice', {}]] }), says('Done.')] })
  const acp = await connect(cli, ...askingTwice(cli))
  const first = Promise.withResolvers()
  acp.choices.push(first.promise, 'deny')
  const stopped = acp.prompt(await acp.start(), 'Go.')
  await expect.poll(() => acp.text()).toContain('Both are asked')
  await expect.poll(() => acp.asked.length).toBe(1)
  first.resolve('once')
  await stopped
  expect(cli.model.bodies.at(-1)).toContain('allowed-once,rejected')
  const statusesOf = id => acp.updates.filter(({ toolCallId }) => toolCallId === id).map(({ status }) => status)
  expect(acp.of('tool_call').map(({ toolCallId }) => statusesOf(toolCallId))).toEqual([
    ['pending', 'in_progress', 'completed'],
    ['pending', 'completed'],
    ['pending', 'failed'],
  ])
})

test('modes, plans, commands and errors', async () => {
  const cli = await setUpCli({
    model: [
      calls('exit_plan_mode', { plan: '1. Do it' }),
      says('On it.'),
      fails(401, 'Wrong key'),
      says('Cut', { finish: 'length' }),
    ],
  })
  const acp = await connect(cli)
  await expect(acp.start('project')).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining('absolute path'),
  })
  await expect(
    acp.agent.request('session/load', { sessionId: 'none', cwd: cli.workspace, mcpServers: [] }),
  ).rejects.toThrow('none')
  const sessionId = await acp.start()
  await acp.agent.request('session/set_mode', { sessionId, modeId: 'plan' })
  acp.choices.push('Approve')
  await acp.prompt(sessionId, 'Plan.')
  expect(acp.asked[0].toolCall.content).toMatchObject([{ content: { text: '1. Do it' } }])
  expect(
    acp
      .of('current_mode_update')
      .map(({ currentModeId }) => currentModeId)
      .slice(-2),
  ).toEqual(['plan', 'workspace-write'])
  expect(await acp.prompt(sessionId, '/feedback fine')).toBe('end_turn')
  expect(acp.text()).toContain('sent nowhere')
  await expect(acp.prompt(sessionId, 'Fail.')).rejects.toThrow('Wrong key')
  await expect(acp.prompt(sessionId, ' ')).rejects.toThrow('empty')
  expect(await acp.prompt(sessionId, 'Long.')).toBe('max_tokens')
  await acp.agent.request('session/close', { sessionId })
  await expect(acp.prompt(sessionId, 'Hello?')).rejects.toThrow('not open')
})

test('a plugin that prints, a reload and a signal in mid-turn harm neither the stream nor the session', async () => {
  const cli = await setUpCli({ model: [says('One.'), says('Unfinished ', { hold: FOREVER })] })
  const rows = '- insert: [{id: noisy, name: ./noisy.mjs}]\n'
  writeFiles(cli.scratch.dir, {
    'noisy.mjs':
      'export function apply(ctx) { console.log("mounted"); ctx.on("agent/status", () => console.log("noise")) }',
    'patch.yml': rows,
  })
  const acp = await connect(cli, '--patch', 'patch.yml')
  const sessionId = await acp.start()
  await acp.prompt(sessionId, 'Go.')
  writeFiles(cli.scratch.dir, {
    'again.mjs': 'export function apply() { console.log("reloaded") }',
    'patch.yml': `${rows}- insert: [{id: again, name: ./again.mjs}]\n`,
  })
  await expect.poll(() => acp.served.stderr).toMatch(/mounted.*noise.*reloaded/s)
  acp.prompt(sessionId, 'Go on.').catch(() => {})
  await expect.poll(() => acp.text()).toContain('Unfinished')
  acp.served.child.kill('SIGTERM')
  expect(await acp.served.exited).toBe(0)
  expect((await cli.run(['sessions', 'show', sessionId, '--json'])).stdout).toContain('Unfinished')
})

test('the MCP servers that the client names serve that session alone, after approval', async () => {
  const cli = await setUpCli({
    model: () => (cli.model.requests.length % 2 ? calls('mcp__extra__get-env', {}) : says('Done.')),
  })
  const acp = await connect(cli)
  const program = join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')
  acp.choices.push('once')
  await acp.prompt(
    await acp.start(cli.workspace, [
      {
        name: 'extra',
        command: process.execPath,
        args: [program, 'stdio'],
        env: [{ name: 'GREETING', value: 'from the editor' }],
      },
    ]),
    'Go.',
  )
  await acp.prompt(await acp.start(), 'Go.')
  expect(acp.asked).toHaveLength(1)
  expect(cli.model.bodies[1]).toContain('from the editor')
  expect(acp.of('tool_call_update').at(-1).status).toBe('failed')
  await acp.prompt(
    await acp.start(cli.workspace, [{ name: 'lost', command: 'no-such-program', args: [], env: [] }]),
    '/mcp',
  )
  expect(acp.text()).toMatch(/lost: failed \(this session\)\n.*was not found/)
  acp.served.child.stdin.end()
  expect(await acp.served.exited).toBe(0)
})

test('each folder has its own declared servers, which follow its files and stop with its last session', async () => {
  const cli = await setUpCli({ files: { '.mcp.json': serverFile({ db: toy('first'), secret: toy() }) } })
  const other = join(cli.scratch.dir, 'other')
  writeFiles(other, { '.mcp.json': serverFile({ db: toy('second') }) })
  writeFiles(cli.scratch.home, { 'mcp.json': serverFile({ own: toy('${workspaceFolder}') }) })
  for (const cwd of [cli.workspace, other]) await cli.run(['trust', 'accept'], { cwd })
  cli.scratch.env.REINS_MCP_WAIT_MS = '100000'
  const acp = await connect(cli, '--permission', 'danger-full-access')
  const [one, two, three] = [await acp.start(), await acp.start(other), await acp.start(other)]
  const ask = async (sessionId, server) => {
    cli.model.play([calls(`mcp__${server}__facts`, {}), says('Done.')])
    await acp.prompt(sessionId, 'Go.')
    const { content } = cli.model.requests.at(-1).messages.findLast(({ role }) => role === 'tool')
    return content.startsWith('{') ? JSON.parse(content) : content
  }
  expect([await ask(one, 'db'), await ask(one, 'own')]).toMatchObject([
    { args: ['first'] },
    { cwd: cli.workspace, args: [cli.workspace] },
  ])
  const second = await ask(two, 'db')
  expect([second, await ask(two, 'own')]).toMatchObject([{ args: ['second'] }, { cwd: other, args: [other] }])
  expect(await ask(two, 'secret')).toContain('There is no tool')

  await acp.prompt(two, '/preset explore')
  expect(await ask(two, 'db')).toContain('There is no tool')
  await acp.agent.request('session/close', { sessionId: two })
  cli.model.play([
    calls('subagent', { description: 'Ask', prompt: 'Ask.' }),
    calls('mcp__db__facts', {}),
    says('Asked.'),
    says('Done.'),
  ])
  await acp.prompt(three, 'Delegate.')
  expect(JSON.parse(cli.model.requests.at(-2).messages.findLast(({ role }) => role === 'tool').content).pid).toBe(
    second.pid,
  )
  await acp.agent.request('session/close', { sessionId: three })
  await expect.poll(() => isAlive(second.pid)).toBe(false)

  const { pid } = await ask(one, 'own')
  writeFiles(cli.scratch.home, { 'mcp.json': '{}' })
  await ask(one, 'db')
  await expect.poll(() => isAlive(pid)).toBe(false)
})

test("an outside plugin's tools have their cards", async () => {
  const cli = await setUpCli({ model: CARD_CALLS })
  installCardsPlugin(cli.scratch)
  const acp = await connect(cli)
  await acp.prompt(await acp.start(), 'Show them.')
  expect(acp.of('tool_call').map(({ kind, title }) => `${kind}: ${title}`)).toEqual([
    'other: Owners of src',
    'edit: Bump VERSION',
    'execute: Preview serve site',
    'other: Explain the total',
  ])
  const results = acp.of('tool_call_update').filter(({ status }) => status === 'completed')
  expect(results.map(({ content }) => content.map(part => part.content?.text ?? part.content?.uri ?? part))).toEqual([
    ['```\nCODEOWNERS:1  @payments\nCODEOWNERS:2  @shipping\n```'],
    [{ type: 'diff', path: join(cli.workspace, 'VERSION'), oldText: '1.0.0\n', newText: '1.1.0\n' }],
    ['```\nReady in 12 ms\n```', 'in the background', 'http://localhost:4000/'],
    ['```\nIt is **rounded** once.\n```', '```\nFrom the cache.\n```'],
  ])
  expect(acp.text()).toContain('http://localhost:4100/')
})

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, test } from 'vitest'
import { setUpCli } from '../support/cli.ts'
import { calls, FOREVER, says } from '../support/model.ts'
import { askingTwice, serve } from './served.ts'

function connect(cli, ...args: string[]) {
  const served = serve(cli, ['--profile', 'sdk', ...args])
  const [received, waiting] = [[], []]
  createInterface({ input: served.child.stdout }).on('line', line => {
    const message = JSON.parse(line)
    received.push(message)
    if (!message.method) waiting[message.id]?.(message.error ?? message.result)
  })
  const send = message => served.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\r\n`)
  const request = (method, params?) => new Promise(resolve => send({ id: waiting.push(resolve) - 1, method, params }))
  const of = method => received.filter(message => message.method === method).map(({ params }) => params)
  const events = (id = 'main') =>
    of('session.event')
      .filter(({ sessionId }) => sessionId === id)
      .map(({ event }) => event)
  return {
    served,
    received,
    send,
    request,
    of,
    events,
    prompt: text => request('session/prompt', { sessionId: 'main', contentBlocks: [{ type: 'text', text }] }),
    idle: () =>
      expect.poll(() => of('session.status').findLast(({ sessionId }) => sessionId === 'main')?.status).toBe('idle'),
  }
}

test('a prompt gives its id, then every event, the status and the subagents, and a later process continues the session', async () => {
  const cli = await setUpCli({
    model: [
      calls('subagent', { description: 'Help', prompt: 'Help.' }),
      says('Helped.'),
      says('All is done.'),
      says('Again.'),
    ],
  })
  const sdk = connect(cli)
  const [hello, { messageId }] = await Promise.all([
    sdk.request('initialize', {
      cwd: cli.workspace,
      provider: 'deepseek-official',
      model: 'deepseek-v4-pro',
      maxTokens: 999,
    }),
    sdk.prompt('Work, é\u2028.'),
  ])
  expect(hello.serverInfo.name).toBe('deepseek-harness-sdk-runtime')
  await sdk.idle()
  expect(cli.model.requests[0]).toMatchObject({ model: 'deepseek-v4-pro', max_tokens: 999 })
  expect(cli.model.bodies[0]).toContain(`Working directory: ${cli.workspace}`)
  expect(sdk.events().map(({ seq }) => seq)).toEqual([...sdk.events().keys()])
  expect(sdk.events()).toContainEqual(
    expect.objectContaining({ type: 'user/message', data: expect.objectContaining({ id: messageId }) }),
  )
  expect(
    sdk
      .events()
      .map(({ data }) => data.chunk?.text ?? '')
      .join(''),
  ).toBe('All is done.')
  const [{ childSessionId }] = sdk.of('subagent.started')
  expect(sdk.events(childSessionId)).not.toEqual([])
  expect(sdk.of('subagent.finished')).toEqual([
    {
      provider: 'spawn',
      agentId: childSessionId,
      parentSessionId: 'main',
      childSessionId,
      status: 'ok',
      stopReason: 'completed',
      lastAssistantMessage: [{ type: 'text', text: 'Helped.' }],
    },
  ])
  expect([await sdk.request('shutdown'), await sdk.served.exited, sdk.served.stderr]).toEqual([{}, 0, ''])

  const later = connect(cli)
  await later.request('initialize', { cwd: cli.workspace })
  await later.prompt('More.')
  await later.idle()
  expect(cli.model.bodies.at(-1)).toContain('All is done.')
  later.served.child.stdin.end()
  expect(await later.served.exited).toBe(0)
})

test('cancel stops the turn, and approvals go to a client that asked for them', async () => {
  const cli = await setUpCli({
    model: [says('Half ', { hold: FOREVER }), calls('write', { file_path: 'a.txt', content: '' }), says('Done.')],
  })
  const sdk = connect(cli, '--permission', 'read-only')
  await sdk.request('initialize', { cwd: cli.workspace, approvalRequests: true })
  await sdk.prompt('Go.')
  await expect.poll(() => cli.model.requests.length).toBe(1)
  expect(await sdk.request('session/cancel', { sessionId: 'main' })).toEqual({})
  await sdk.idle()
  expect(sdk.events().findLast(({ type }) => type === 'turn/end').data.reason).toEqual({
    kind: 'aborted',
    reason: { kind: 'user' },
  })
  await sdk.prompt('Write.')
  await expect.poll(() => sdk.of('approval/request')).toMatchObject([{ sessionId: 'main', toolName: 'write' }])
  sdk.send({
    id: sdk.received.find(({ method }) => method === 'approval/request').id,
    result: { outcome: 'allowed-once' },
  })
  await sdk.idle()
  expect(existsSync(join(cli.workspace, 'a.txt'))).toBe(true)
})

test('two approvals from a running call come in turn, and the log names each', async () => {
  const cli = await setUpCli({ model: [calls('ask_twice', {}), says('Done.')] })
  const sdk = connect(cli, ...askingTwice(cli))
  await sdk.request('initialize', { cwd: cli.workspace, approvalRequests: true })
  await sdk.prompt('Go.')
  const logged = wanted => sdk.events().flatMap(({ type, data }) => (type === wanted ? data.id : []))
  const asked = () => sdk.received.filter(({ method }) => method === 'approval/request')
  await expect.poll(() => logged('approval/asked').length).toBe(2)
  for (const [at, outcome] of ['rejected', 'allowed-once'].entries()) {
    await expect.poll(() => asked().length).toBe(at + 1)
    sdk.send({ id: asked()[at].id, result: { outcome } })
  }
  await sdk.idle()
  expect(cli.model.bodies.at(-1)).toContain('rejected,allowed-once')
  expect(asked().map(({ params }) => params.approvalId)).toEqual(logged('approval/decided'))
})

test('bad input gets an error that names its cause, and the server goes on', async () => {
  const cli = await setUpCli({ model: [calls('write', { file_path: '../a.txt', content: '' }), says('Fine.')] })
  const sdk = connect(cli)
  sdk.served.child.stdin.write('not json\n\nnull\n{"id":"x"}\n')
  expect((await sdk.prompt('Early.')).message).toBe('Send initialize first.')
  expect(sdk.received.slice(0, 3).map(({ error }) => error.code)).toEqual([-32700, expect.any(Number), -32600])
  expect((await sdk.request('constructor')).code).toBe(-32601)
  expect(await sdk.request('initialize', {})).toMatchObject({ code: -32602, message: expect.stringContaining('cwd') })
  expect((await sdk.request('initialize', { cwd: 'missing' })).message).toContain('missing')
  expect((await sdk.request('initialize', { cwd: cli.workspace, provider: 'nobody', model: 'x' })).message).toContain(
    'nobody',
  )
  await sdk.request('initialize', { cwd: cli.workspace })
  expect(
    (await sdk.request('session/prompt', { sessionId: 'main', contentBlocks: [{ type: 'tool-result' }] })).code,
  ).toBe(-32602)
  expect(
    (await sdk.request('session/prompt', { sessionId: 'main', contentBlocks: [{ type: 'image', data: 'AAAA' }] }))
      .message,
  ).toMatch(/image/i)
  expect((await sdk.request('session/cancel', { sessionId: 'other' })).data).toEqual({ code: 'SESSION_NOT_FOUND' })
  await sdk.prompt('Go.')
  await sdk.idle()
  expect(sdk.events().find(({ type }) => type === 'approval/decided').data.outcome).toBe('unavailable')
})

test('prompts are queued, edited, steered and removed, kept through a cancel, and rewound', async () => {
  const reply = Promise.withResolvers()
  const cli = await setUpCli({
    files: { 'notes.txt': 'A note\n' },
    model: [
      calls('write', { file_path: 'a.txt', content: 'new' }, { hold: reply.promise }),
      says('Half ', { hold: FOREVER }),
      says('Corrected.'),
      says('Served.'),
      says('Last.'),
    ],
  })
  const sdk = connect(cli)
  const ask = (method, params = {}) => sdk.request(method, { sessionId: 'main', ...params })
  await sdk.request('initialize', { cwd: cli.workspace })
  await sdk.prompt('Begin.')
  await expect.poll(() => cli.model.requests.length).toBe(1)
  const [dropped, second, right] = await Promise.all(['Drop me.', 'See @notes.txt', 'Go right.'].map(sdk.prompt))
  await ask('session/prompt', { steer: true, contentBlocks: [{ type: 'text', text: 'Go left.' }] })
  expect(await ask('queue/remove', dropped)).toEqual({ removed: true })
  await ask('queue/edit', { ...second, text: 'Edited.' })
  await ask('queue/steer', right)
  expect((await ask('queue/steer', dropped)).data).toEqual({ code: 'MESSAGE_NOT_QUEUED' })
  reply.resolve()
  await expect.poll(() => cli.model.bodies[1]).toMatch(/Go left.*Go right/)
  const [last, first] = await Promise.all(['Afterwards.', 'This first.'].map(sdk.prompt))
  await ask('session/cancel', { keepQueue: true })
  await sdk.idle()
  await ask('queue/run', first)
  await expect.poll(() => cli.model.bodies[2]).toContain('This first.')
  await ask('queue/release')
  await expect.poll(() => cli.model.bodies[4]).toMatch(/This first.*Edited\..*A note.*Afterwards/)
  expect(cli.model.bodies[4]).not.toContain('Drop me')
  expect(await ask('queue/remove', last)).toEqual({ removed: false })
  await ask('session/retry')

  expect(existsSync(join(cli.workspace, 'a.txt'))).toBe(true)
  const { seq } = sdk.events().find(({ type, data }) => type === 'user/message' && data.source.kind === 'user')
  const rewound = await ask('session/rewind', { seq, files: true, conversation: true })
  expect(rewound).toEqual({ filesChanged: true, forkSessionId: expect.any(String) })
  expect(existsSync(join(cli.workspace, 'a.txt'))).toBe(false)
})

test('a slash command answers with its outcome, and cancel stops a slow one', async () => {
  const cli = await setUpCli({ model: [says('A long answer. '.repeat(500)), says('Another. '.repeat(500))] })
  const sdk = connect(cli)
  await sdk.request('initialize', { cwd: cli.workspace })
  expect(await sdk.prompt('/feedback fine')).toMatchObject({ command: { kind: 'success' } })
  await Promise.all(['One.', 'Two.'].map(sdk.prompt))
  await expect.poll(() => sdk.events().filter(({ type }) => type === 'turn/end').length).toBe(2)
  await sdk.idle()
  cli.model.play(() => says('', { hold: FOREVER }))
  const compacted = sdk.prompt('/compact')
  await expect.poll(() => cli.model.requests.length).toBe(3)
  expect(await sdk.request('session/cancel', { sessionId: 'main' })).toEqual({})
  expect(await compacted).toMatchObject({ command: { kind: 'error' } })
})

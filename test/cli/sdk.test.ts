import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, test } from 'vitest'
import { setUpCli } from '../support/cli.ts'
import { calls, FOREVER, says } from '../support/model.ts'
import { serve } from './served.ts'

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

import { describe, expect, test } from 'vitest'
import * as z from 'zod/mini'
import { userMessage } from '../../src/session/messages.ts'
import { bootApp, calls, fails, FOREVER, says } from '../support/app.ts'

test('a turn reads, edits and answers, and a restart continues it with the same prefix', async () => {
  const app = await bootApp({
    files: { 'a.txt': 'one\n' },
    model: [
      calls('read', { file_path: 'a.txt' }, { reasoning: 'Look first.' }),
      calls('edit', { file_path: 'a.txt', old_string: 'one', new_string: 'two' }),
      says('All of it is done.'),
    ],
  })
  expect(await app.send('Change it.')).toEqual({ kind: 'completed' })
  expect(app.readDisk('a.txt')).toBe('two\n')
  await app.dispose()

  const again = await bootApp({ scratch: app.scratch, resume: app.session.id, model: [says('Yes.')] })
  expect(again.session.deriveMessages()).toEqual(app.session.deriveMessages())
  expect(await again.send('Sure?')).toEqual({ kind: 'completed' })
  const [before, after] = [app.model.requests[2], again.model.requests[0]]
  expect(after.messages.slice(0, before.messages.length)).toEqual(before.messages)
  expect(after.tools).toEqual(before.tools)
  expect(again.events('request/header').map(({ reason }) => reason)).toEqual(['initial', 'resume'])
})

const CORE = /^(turn|step|user|tool|request)\/|^assistant\/message/
const prompts = request =>
  request.messages
    .filter(({ role, content }) => role === 'user' && !content.startsWith('<'))
    .map(({ content }) => content)

test('logged events and extension points come in the documented order', async () => {
  const app = await bootApp({ files: { 'a.txt': 'x' }, model: [calls('read', { file_path: 'a.txt' }), says('Done.')] })
  const order = []
  app.ctx.on('session/event', (_session, { type, data }) => {
    if (CORE.test(type) && (type !== 'user/message' || data.source.kind === 'user')) order.push(type)
  })
  for (const name of ['system-prompt/assembled', 'agent/turn-stopping', 'tools/result'])
    app.ctx.on(name, () => void order.push(`(${name})`))
  for (const name of [
    'agent/pre-step',
    'agent/request',
    'llm/stream',
    'tools/pre-execute',
    'tools/execute',
    'tools/post-execute',
  ]) {
    app.ctx.on(name, (...args) => {
      if (!args[0].purpose) order.push(`(${name})`)
      return args.at(-1)()
    })
  }
  await app.send('Go.')
  expect(order.join(' ')).toBe(
    [
      'turn/start (system-prompt/assembled) (agent/pre-step) step/start user/message (agent/request) request/header request/context (llm/stream) assistant/message',
      'tool/call (tools/pre-execute) (tools/execute) (tools/post-execute) (tools/result) tool/result step/end',
      '(system-prompt/assembled) (agent/pre-step) step/start (agent/request) (llm/stream) assistant/message step/end (agent/turn-stopping) turn/end',
    ].join(' '),
  )
  const message = app.session.last('assistant/message')
  expect(message.sourceEventSeqs).toEqual(
    app.session.events.filter(({ type, data }) => type === 'assistant/chunk' && data.step === 2).map(({ seq }) => seq),
  )
})

describe('the inbox', () => {
  test('a follow-up gets its own turn, steering joins the next step, and an injection wakes nobody', async () => {
    const gate = Promise.withResolvers()
    const app = await bootApp({ model: [says('A', { hold: gate.promise }), says('B'), says('C')] })
    app.agent.inject(userMessage('injected'))
    expect(app.agent.status).toBe('idle')
    await app.start('first')
    await expect.poll(() => app.model.requests.length).toBe(1)
    const [dropped, edited] = [userMessage('dropped'), userMessage('draft')]
    for (const message of [dropped, edited]) app.agent.followup(message)
    app.agent.steer(userMessage('steered'))
    expect([
      app.agent.inbox.remove(dropped.id),
      app.agent.inbox.replace(edited.id, userMessage('second')),
      app.agent.inbox.remove('nothing'),
    ]).toEqual([true, true, false])
    gate.resolve()
    await app.agent.whenIdle()
    expect(app.model.requests.map(prompts)).toEqual([
      ['injected', 'first'],
      ['injected', 'first', 'steered'],
      ['injected', 'first', 'steered', 'second'],
    ])
    expect(app.events('step/start')).toEqual([
      { turn: 1, step: 1 },
      { turn: 1, step: 2 },
      { turn: 2, step: 1 },
    ])
  })

  test('waiting input survives a restart', async () => {
    const app = await bootApp({ model: [says('A', { hold: FOREVER })] })
    await app.start('first')
    await expect.poll(() => app.model.requests.length).toBe(1)
    app.agent.followup(userMessage('queued'))
    await app.dispose()
    expect(app.events('turn/end')).toEqual([{ turn: 1, reason: { kind: 'aborted', reason: { kind: 'disposed' } } }])
    const again = await bootApp({ scratch: app.scratch, resume: app.session.id, model: [says('B')] })
    again.agent.wake()
    await again.agent.whenIdle()
    expect(prompts(again.model.requests[0])).toEqual(['first', expect.stringContaining('cut off'), 'queued'])
  })

  test('a cancel keeps the partial text, drops unfinished calls and the queue, and a message sent meanwhile gets a new turn', async () => {
    const app = await bootApp({
      model: [calls('read', '{"file', { text: 'Half a thought', hold: FOREVER }), says('Fresh.')],
    })
    await app.start('first')
    await expect.poll(() => app.session.events.some(({ data }) => data.chunk?.type === 'tool-call-delta')).toBe(true)
    app.agent.followup(userMessage('discarded'))
    app.handle.cancel({ kind: 'user' })
    app.agent.steer(userMessage('instead'))
    await app.agent.whenIdle()
    expect(app.events('assistant/message')[0]).toMatchObject({
      interrupted: true,
      message: { content: [{ type: 'text', text: 'Half a thought' }] },
    })
    expect(app.events('turn/end').map(({ reason }) => reason)).toEqual([
      { kind: 'aborted', reason: { kind: 'user' } },
      { kind: 'completed' },
    ])
    expect(prompts(app.model.requests[1])).toEqual(['first', 'instead'])
  })

  const unloggable = { ...userMessage('broken'), extra: undefined }
  test.each([
    [
      'throws',
      () => {
        throw new Error('not now')
      },
    ],
    ['decides nothing', async () => {}],
    ['puts a bad message before it', async ({ messages }) => ({ kind: 'enter', messages: [unloggable, ...messages] })],
    ['puts a bad message after it', async ({ messages }) => ({ kind: 'enter', messages: [...messages, unloggable] })],
  ])('input is neither lost nor doubled when a plugin %s', async (_name, listener) => {
    const app = await bootApp({ model: () => says('Done.') })
    const off = app.ctx.on('agent/pre-step', listener, { prepend: true })
    expect(await app.send('precious')).toMatchObject({ kind: 'error', error: { code: 'UNKNOWN' } })
    off()
    app.agent.wake()
    await app.send('again')
    expect(prompts(app.model.requests.at(-1))).toEqual(['precious', 'again'])
  })

  test('opening a session whose agent is being disposed gives a new agent, even if a listener fails', async () => {
    const app = await bootApp({ model: [says('A'), says('B')] })
    await app.send('first')
    app.agent.ctx.on('agent/stopping', () => {
      throw new Error('not now')
    })
    const disposal = app.handle.dispose()
    const { agent } = await app.ctx.agents.open(app.session.id)
    await disposal
    await app.send('second', agent)
    expect(prompts(app.model.requests[1])).toEqual(['first', 'second'])
    expect(app.logged.join()).toContain('not now')
  })

  test('maintenance runs only when idle, and holds back wake-ups', async () => {
    const app = await bootApp({ model: [says('Done.')] })
    await app.agent.runMaintenance(async () => {
      app.agent.followup(userMessage('later'))
      await expect(app.agent.runMaintenance(async () => {})).rejects.toThrow(/is working/)
      expect(app.events('turn/start')).toEqual([])
    })
    await app.agent.whenIdle()
    expect(app.events('turn/end')).toHaveLength(1)
  })
})

describe('how a turn ends', () => {
  test('a rejected step blocks it, and an empty entry completes it with no step', async () => {
    const app = await bootApp()
    const decisions = [{ kind: 'reject' }, { kind: 'enter', messages: [] }]
    app.ctx.on('agent/pre-step', async () => decisions.shift())
    expect([await app.send('a'), await app.send('b')]).toEqual([{ kind: 'blocked' }, { kind: 'completed' }])
    expect([app.events('step/start'), app.agent.inbox.pending('next-turn')]).toEqual([[], []])
  })

  test('the output cap beats a later normal step', async () => {
    const app = await bootApp({
      model: [says('Half', { finish: 'length' }), says('Rest.')],
    })
    const off = app.ctx.on('agent/turn-stopping', ({ agent }) => {
      off()
      agent.steer(userMessage('Go on.'))
    })
    expect(await app.send('Go.')).toEqual({ kind: 'max-tokens' })
    expect(app.events('step/end')).toHaveLength(2)
  })

  test.each([
    ['a result', 'tools/execute', async () => ({ content: [] })],
    ['a context', 'tools/post-execute', async () => ({ kind: 'accept', additionalContexts: [{ text: 'no message' }] })],
  ])(
    '%s that cannot be logged fails it with every call answered, and the next turn runs',
    async (_name, event, listener) => {
      const read = ['read', { file_path: 'a.txt' }]
      const app = await bootApp({
        files: { 'a.txt': 'x' },
        model: [{ calls: [read, read, ['write', { file_path: 'b.txt', content: '' }]] }, says('Fine.')],
      })
      app.ctx.on(event, listener, { prepend: true })
      expect(await app.send('a')).toMatchObject({ kind: 'error' })
      expect(app.results().slice(1)).toEqual([
        expect.stringContaining('may or may not'),
        expect.stringContaining('did not run'),
      ])
      expect(await app.send('b')).toEqual({ kind: 'completed' })
    },
  )

  test('a failed attempt leaves chunks and no message, and a listener may retry within the step', async () => {
    const app = await bootApp({ model: [fails(404, 'No.'), says('Yes.'), fails(404, 'Never.')] })
    const decisions = [{ kind: 'retry' }]
    app.ctx.on('agent/request-error', async () => decisions.shift(), { prepend: true })
    expect(await app.send('a')).toEqual({ kind: 'completed' })
    expect([app.events('step/start').length, app.events('assistant/message').length]).toEqual([1, 1])
    expect(await app.send('b')).toMatchObject({ kind: 'error', error: { code: 'HTTP_404', status: 404 } })
    expect(app.session.position).toMatchObject({ turnOpen: false, stepOpen: false })
  })
})

describe('model-visible means logged', () => {
  test.each([
    ['is not frozen', request => ({ ...request }), /not frozen/],
    [
      'has a message of its own',
      request => Object.freeze({ ...request, messages: Object.freeze([...request.messages, userMessage('smuggled')]) }),
      /messages differ/,
    ],
    ['has another system prompt', request => Object.freeze({ ...request, system: 'Other.' }), /system differs/],
    ['names no session', request => Object.freeze({ ...request, sessionId: 'nobody' }), /no live session/],
  ])('a request that %s is refused', async (_name, change, message) => {
    const app = await bootApp()
    const off = app.ctx.on('llm/stream', request => {
      off()
      return app.ctx.llm.stream(change(request))
    })
    expect((await app.send('Go.')).error.message).toMatch(message)
    expect(app.model.requests).toEqual([])
  })

  test('the prompt and tool list freeze, and changing facts and late tools arrive as messages', async () => {
    const app = await bootApp({
      model: [
        says('A'),
        calls('use_tool', { name: 'late' }),
        calls('use_tool', { name: 'late', arguments: { n: 1 } }),
        calls('late', { n: 2 }),
        says('B'),
      ],
    })
    let weather = 'dry'
    app.ctx.systemPrompt.context({ name: 'weather', order: 1, text: () => weather })
    await app.send('one')
    weather = 'wet'
    app.ctx.systemPrompt.section({ name: 'late', order: 5, text: 'Too late.' })
    app.ctx.tools.register({
      name: 'late',
      description: 'Doubles. More words.',
      input: z.object({ n: z.number() }),
      execute: ({ n }) => n * 2,
    })
    await app.send('two')
    expect(app.events('request/header')).toHaveLength(1)
    const update = app.model.requests[1].messages.at(-1).content
    expect(update).toMatch(/<context name="weather">\nwet\n[^]*^late: Doubles\.$/m)
    expect(update).not.toMatch(/Working directory/)
    expect(app.results()).toEqual([expect.stringMatching(/More words[^]*"n"/), '2', '4'])
  })

  test('an unknown prompt variable is an error that names it', async () => {
    const app = await bootApp()
    app.agent.ctx.systemPrompt.section({ name: 'mine', order: 1, text: 'In {{cwd}} on {{planet}}' })
    expect((await app.send('Go.')).error.message).toMatch(/"mine" uses \{\{planet\}\}/)
  })
})

test('what is registered on an agent belongs to it alone, and goes with it', async () => {
  const app = await bootApp({ model: [says('A'), says('B')] })
  const heard = []
  const other = await app.ctx.agents.create({
    meta: { cwd: app.workspace },
    setup(ctx) {
      ctx.tools.register({ name: 'own', description: 'Mine.', input: z.object({}), execute: () => '' })
      ctx.tools.restrict({ allow: ['read'] })
      ctx.systemPrompt.section({ name: 'persona', order: 0, text: 'A pirate.' })
      ctx.on('agent/turn-stopping', ({ agent }) => void heard.push(agent.id))
    },
  })
  await app.send('a')
  await app.send('b', other.agent)
  const [plain, scoped] = app.model.requests
  expect(scoped.tools.map(tool => tool.function.name)).toEqual(['own', 'read'])
  expect([/pirate/.test(plain.messages[0].content), /pirate/.test(scoped.messages[0].content), heard]).toEqual([
    false,
    true,
    [other.agent.id],
  ])
  await other.dispose()
  expect([
    app.ctx.tools.get('own', other.agent),
    app.ctx.agents.get(other.agent.id),
    app.ctx.sessions.get(other.agent.id),
  ]).toEqual([undefined, undefined, undefined])
})

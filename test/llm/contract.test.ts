/** What every adapter must do, against a server as strict as its provider. */
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { inspectRequest, requestsOf } from '../../src/context/inspect/request.ts'
import { usageOf } from '../../src/context/usage/service.ts'
import { noticeMessage, userMessage } from '../../src/session/messages.ts'
import { bootApp } from '../support/app.ts'
import { askModel, call, COMPLETED, PNG, result, said, writeSettings } from './rig.ts'
import { anthropic } from './servers/anthropic.ts'
import { compatible, deepseek, lmstudio, openrouter } from './servers/chat.ts'
import { gemini } from './servers/gemini.ts'
import { ollama } from './servers/ollama.ts'
import { responses } from './servers/responses.ts'
import { frame, KEY, type Reply } from './servers/dialect.ts'
import { answers, bootOn, startProvider } from './servers/server.ts'

const DIALECTS = [deepseek, compatible, openrouter, ollama(), lmstudio(), anthropic, responses, gemini]
const files = {
  'a.txt': 'alpha\n',
  'b.txt': 'beta\n',
  'long.txt': 'A line of text.\n'.repeat(200),
  'dot.png': PNG,
  '.agents/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies a folder.\n---\nTidy up.\n',
}
const reads = (...names: string[]): Reply => ({
  reasoning: 'I should look first.',
  calls: names.map(name => ['read', { file_path: name }]),
})

/** Decoding a picture is slow and the same for every provider, so only one test does it. */
function keepImagesInMemory({ ctx }) {
  const kept = {
    attachmentId: `sha256:${'a'.repeat(64)}`,
    mediaType: 'image/png',
    bytes: PNG.length,
    width: 1,
    height: 1,
  }
  Object.assign(ctx.attachments, {
    saveImage: async (_bytes, name) => ({ ...kept, name }),
    readImage: async ({ attachmentId }) => (attachmentId === kept.attachmentId ? PNG : undefined),
  })
}

describe.each(DIALECTS)('$provider', dialect => {
  test('streams reasoning, text, calls and usage, and each request extends the last across turns, changes of mode and a restart', async () => {
    const app = await bootOn(
      dialect,
      [
        reads('a.txt', 'b.txt'),
        { reasoning: 'Both are read.', text: 'Alpha and beta.' },
        reads('a.txt'),
        { text: 'Again.' },
      ],
      { files },
    )
    expect(await app.send('Read both.')).toEqual(COMPLETED)
    expect(app.results()).toEqual([expect.stringContaining('alpha'), expect.stringContaining('beta')])
    expect(app.events('assistant/message')[1]).toMatchObject({
      message: {
        content: [
          { type: 'reasoning', text: 'Both are read.' },
          { type: 'text', text: 'Alpha and beta.' },
        ],
      },
      usage: { inputTokens: 40, cacheReadTokens: 60, outputTokens: 7 },
    })
    const returned = JSON.stringify(app.provider.bodies[1])
    expect(returned).toMatch(
      dialect === gemini ? /"functionCall".*?"thoughtSignature":"google-signature/ : /I should look first\./,
    )

    await app.ctx.sessions.write(app.session, async () => {
      await app.ctx.commands.execute(app.agent, '/plan')
      app.agent.inject(noticeMessage('test', 'Changed', 'A file has changed.'))
    })
    expect(await app.send('Once more.')).toEqual(COMPLETED)
    expect(app.events('plan/mode')).toEqual([{ active: true }])
    await app.dispose()
    app.provider.script.push(reads('b.txt'), { text: 'Done.' })
    const resumed = await bootOn(dialect, [], { scratch: app.scratch, resume: app.session.id }, app.provider)
    expect(await resumed.send('And now?')).toEqual(COMPLETED)

    const prompts = app.provider.bodies.map(body =>
      dialect
        .prompt(body)
        .map(part => JSON.stringify(part, (key, value) => (key === 'cache_control' ? undefined : value))),
    )
    expect(prompts).toHaveLength(6)
    expect(prompts[0].join()).toContain('Tidies a folder.')
    prompts.slice(1).forEach((prompt, at) => expect(prompt.slice(0, prompts[at].length)).toEqual(prompts[at]))
    expect(app.provider.refusals).toEqual([])
  })

  test('every request is rebuilt from the stored log byte for byte, with no key and no server, and what was refused stays out after a restart', async () => {
    const refuses = (message: string) => answers([400, { error: { message } }])
    const looks = {
      reasoning: 'I should look.',
      text: 'Looking. ',
      calls: [
        ['read_image', { file_path: 'dot.png' }],
        ['bad name', {}],
      ],
    }
    const script = [
      looks,
      reads('a.txt', 'b.txt'),
      { text: 'A dot. ' },
      answers([404, {}]),
      { text: 'Two.' },
      refuses('Bad image'),
      reads('a.txt'),
      { text: 'Three.' },
      refuses('Bad signature'),
      { text: 'Four.' },
    ]
    const app = await bootOn(dialect, script, { files })
    keepImagesInMemory(app)
    for (const prompt of ['Look.', 'Lost.', 'Two.', 'Three.', 'Four.']) await app.send(prompt)
    await app.dispose()
    script.push(reads('b.txt'), { text: 'Five.' })
    const resumed = await bootOn(dialect, [], { scratch: app.scratch, resume: app.session.id }, app.provider)
    keepImagesInMemory(resumed)
    expect(await resumed.send('Five.')).toEqual(COMPLETED)
    await resumed.dispose()

    const reader = await bootApp({ scratch: app.scratch, env: { DEEPSEEK_API_KEY: undefined } })
    keepImagesInMemory(reader)
    const { session } = await reader.ctx.sessionPersistence.inspect(app.session.id)
    const inspected = requestsOf(session).map(at => inspectRequest(session, at))
    const rebuilt = await Promise.all(inspected.map(({ request }) => reader.ctx.llm.rebuild(request)))
    const lastAttempts = app.provider.received.filter((_request, at) => at !== 5 && at !== 8)
    expect(rebuilt.map(({ body }) => body)).toEqual(lastAttempts.map(({ body }) => body))
    expect(lastAttempts[0].path.endsWith(rebuilt[0].path)).toBe(true)
    expect(rebuilt.map(({ body }) => body.includes(PNG.toString('base64')))).toEqual([
      false,
      true,
      true,
      true,
      true,
      false,
      false,
      false,
      false,
      false,
    ])
    const [images, reasoning] = [
      /earlier images, which the provider refused.*Bad image/,
      /earlier reasoning, which the provider refused.*Bad signature/,
    ].map(why => [expect.stringMatching(why)])
    expect(inspected.map(({ changes }) => changes)).toEqual([undefined, [], [], [], [], images, [], reasoning, [], []])
  })

  test('retries a busy server, an error in the stream, an empty reply, and a stream that ends early, breaks or stalls', async () => {
    const half = { text: 'Half of it' }
    const script = [
      answers(dialect.errors.busy),
      { raw: response => response.end((dialect.frame ?? frame)(dialect.errors.inStream)) },
      {},
      { ...half, cut: 'end' },
      { ...half, cut: 'reset' },
      { text: 'Whole.' },
    ]
    const app = await bootOn(dialect, script)
    expect(await app.send('Go.')).toEqual(COMPLETED)
    expect(app.events('llm/retry').map(({ failure }) => failure.code)).toEqual([
      expect.stringMatching(/RATE_LIMIT|SERVER/),
      'SERVER',
      'EMPTY_RESPONSE',
      'STREAM_CLOSED',
      'STREAM_CLOSED',
    ])
    expect(app.events('assistant/message').map(({ message }) => message.content)).toEqual([
      [{ type: 'text', text: 'Whole.' }],
    ])

    writeSettings(app, `providers: {${dialect.provider}: {timeoutSeconds: 0.05}}`)
    script.push({ ...half, cut: 'stall' })
    expect((await askModel(app, dialect)).finish).toMatchObject({ failure: { code: 'TIMEOUT' } })
  })

  test('names an overflow, a capped reply and a wrong key, lists its models, and stops at once', async () => {
    const app = await bootOn(dialect, [
      answers(dialect.errors.overflow),
      { text: 'Cut', capped: true },
      { text: 'Thinking it over', cut: 'stall' },
    ])
    expect((await askModel(app, dialect)).finish).toMatchObject({ failure: { code: 'CONTEXT_WINDOW_EXCEEDED' } })
    expect((await askModel(app, dialect)).finish).toEqual({ kind: 'max-tokens' })
    await expect(app.ctx.llm.listModels(dialect.provider, undefined, { key: 'sk-a-wrong-key' })).rejects.toMatchObject({
      code: 'AUTH',
    })
    expect((await app.ctx.llm.listModels(dialect.provider, undefined, { key: KEY })).map(({ id }) => id)).toEqual([
      dialect.model,
    ])
    const { contextWindow, defaultMaxTokens = 0 } = await app.ctx.llm.resolveModelInfo(dialect.provider, dialect.model)
    expect(defaultMaxTokens).toBeLessThanOrEqual(contextWindow / 3)

    app.ctx.on('session/event', (_session, { data }) => {
      if (data.chunk?.text?.endsWith('over')) queueMicrotask(() => app.agent.cancel({ kind: 'user' }))
    })
    expect(await app.send('Go.')).toMatchObject({ kind: 'aborted' })
    expect(app.events('assistant/message')).toMatchObject([
      { interrupted: true, message: { content: [{ text: 'Thinking it over' }] } },
    ])
  })

  test('shows pictures from the user and from tools, and says so where one is missing or refused', async () => {
    const app = await bootOn(
      dialect,
      [
        {
          calls: [
            ['read_image', { file_path: 'dot.png' }],
            ['read', { file_path: 'a.txt' }],
          ],
        },
        { text: 'A dot.' },
      ],
      { files },
    )
    if (dialect !== deepseek) keepImagesInMemory(app)
    const attachment = await app.ctx.attachments.saveImage(PNG, 'pasted.png')
    const gone = { ...attachment, attachmentId: attachment.attachmentId.replace(/.{8}$/, '00000000'), name: 'gone.png' }
    await app.ctx.sessions.write(app.session, () =>
      app.agent.followup(
        userMessage([
          { type: 'image', attachment },
          { type: 'image', attachment: gone },
        ]),
      ),
    )
    await app.agent.whenIdle()
    const last = () => JSON.stringify(app.provider.bodies.at(-1))
    expect(last().split(PNG.toString('base64'))).toHaveLength(3)
    expect(last()).toContain('The image gone.png is left out: its file is missing.')

    app.provider.script.push(
      answers([400, { error: { message: 'Could not process image' } }]),
      { text: 'Fine.' },
      { text: 'Still fine.' },
    )
    expect([await app.send('And?'), await app.send('More?')]).toEqual([COMPLETED, COMPLETED])
    expect(last()).toContain('The image pasted.png is left out: the provider refused it.')
    expect(app.provider.refusals).toEqual([])
  })

  test('compacts when reasoning uses up the cap, takes no call for a summary, and goes on', async () => {
    const summary = [{ reasoning: 'So much to think of.', capped: true }, { text: 'Both files were read.' }]
    const app = await bootOn(
      dialect,
      [reads('a.txt', 'long.txt'), { text: 'Read.' }, ...summary, reads('long.txt'), { text: 'Read again.' }],
      { files },
    )
    await app.send('Read both. Never edit them.')
    expect(await app.ctx.commands.execute(app.agent, '/compact')).toMatchObject({ kind: 'success' })
    expect(app.events('compaction/summary')).toMatchObject([
      { summary: [{ text: 'Both files were read.' }], usage: { outputTokens: 7 } },
    ])
    expect(usageOf(app.session).total).toMatchObject({ requests: 4, outputTokens: 28 })
    const [last, first, second] = app.provider.bodies
      .slice(1)
      .map(({ messages, input, contents, prompt_cache_key, cache_control, ...settings }) => settings)
    expect(first).toEqual(last)
    expect(JSON.stringify(second)).toContain('"low"')

    expect(await app.send('Again.')).toEqual(COMPLETED)
    expect(JSON.stringify(app.provider.bodies.at(-1))).toMatch(/Both files were read[^]*Never edit them/)
    app.provider.script.push({ text: 'Let me look once more.', calls: [['read', { file_path: 'a.txt' }]] })
    await app.ctx.commands.execute(app.agent, '/compact')
    expect(app.events('compaction/summary')[1].summary).toEqual([{ type: 'text', text: 'A title' }])
    expect(app.provider.refusals).toEqual([])
  })

  test('no history is refused, whatever is in it', async () => {
    const app = await bootOn(dialect)
    const id = fc.constantFrom('a', 'b', '', 'functions.read:0', 'x'.repeat(90))
    const text = fc.constantFrom('Words.', '', ' \n', 'half \ud83d').map(value => ({ type: 'text', text: value }))
    const args = fc.constantFrom('{}', '', '{"file_path":', '[1]', 'null', '{"a":"\\ud83d"}', '{"a":"\\\\ud83d"}')
    const odd = fc.constantFrom(
      { type: 'audio' },
      { type: 'image', attachment: { attachmentId: '../nothing', mediaType: 'image/png' } },
      { type: 'reasoning', text: 'Foreign thought.' },
    )
    const calls = fc
      .tuple(id, args, fc.constantFrom('read', '', '9 bad.name!', 'n'.repeat(80)))
      .map(parts => call(...parts))
    const message = fc.oneof(
      fc.array(fc.oneof(text, odd), { maxLength: 2 }).map(blocks => userMessage(blocks)),
      fc
        .array(fc.oneof(text, odd, calls, calls), { maxLength: 3 })
        .map(blocks =>
          said(blocks, { replayState: { parts: [{ type: 'reasoning', options: { anthropic: { signature: 'x' } } }] } }),
        ),
      fc.tuple(id, fc.array(fc.oneof(text, odd), { maxLength: 2 })).map(parts => result(...parts)),
    )
    await fc.assert(
      fc.property(fc.array(message, { minLength: 8, maxLength: 30 }), async messages => {
        app.provider.script.push({ text: 'Fine.' })
        expect((await askModel(app, dialect, { messages: [...messages, userMessage('Go on.')] })).finish).toEqual({
          kind: 'stop',
        })
        expect(JSON.stringify(app.provider.bodies.at(-1))).not.toContain('Foreign thought')
      }),
      { numRuns: 8 },
    )
  })
})

test("a session goes through every vendor and back, and none is sent another's reasoning or signature", async () => {
  const route = [deepseek, anthropic, gemini, responses, openrouter]
  const providers = await Promise.all(route.map(dialect => startProvider(dialect)))
  const app = await bootOn(
    deepseek,
    [],
    { files, env: Object.assign({}, ...providers.map(({ env }) => env)) },
    providers[0],
  )
  for (const at of [0, 0, 0, 1, 2, 3, 4, 0, 1, 2, 3]) {
    const { provider, model } = route[at]
    providers[at].script.push(
      { ...reads('a.txt'), reasoning: `${provider}-thought` },
      { reasoning: `${provider}-thought`, text: 'Done.' },
    )
    await app.ctx.agentDefaultModel.select({ provider, model }, app.session)
    expect(await app.send('Read it.')).toEqual(COMPLETED)
    const marks = JSON.stringify(providers[at].bodies.at(-1)).match(/[\w-]+(?=-(?:thought|signature))/g)
    expect([...new Set(marks)]).toEqual([provider])
  }
  expect(providers.flatMap(({ refusals }) => refusals)).toEqual([])
})

test('a switch to a blind model with a small window compacts with that model, at its price', async () => {
  const small = await startProvider(deepseek, [{ text: 'Still here.' }])
  const app = await bootOn(
    anthropic,
    [{ calls: [['read_image', { file_path: 'dot.png' }]] }, { text: 'A long answer. '.repeat(300) }],
    { files, env: small.env },
  )
  await app.send(`Never edit legacy/.\n${'A line of a log.\n'.repeat(5000)}`)
  writeSettings(app, 'providers: {deepseek-official: {models: {deepseek-v4-pro: {contextWindow: 16000}}}}')
  await app.ctx.agentDefaultModel.select({ provider: deepseek.provider, model: 'deepseek-v4-pro' }, app.session)
  expect(await app.send('Go on.')).toEqual(COMPLETED)
  expect(small.bodies.map(body => JSON.stringify(body))).toEqual([expect.stringContaining('Never edit legacy/.')])
  for (const body of [...small.sideBodies, ...small.bodies])
    expect(JSON.stringify(body).length / 4 + body.max_tokens).toBeLessThan(16_000)
  expect([small.refusals, usageOf(app.session).total.unpriced]).toEqual([[], 0])
})

test('a summary that the turn waits for is retried', async () => {
  const script = [
    reads('long.txt'),
    { text: 'Read.' },
    answers(anthropic.errors.overflow),
    answers(anthropic.errors.busy),
    { text: 'It was read.' },
    { text: 'Done.' },
  ]
  const app = await bootOn(anthropic, script, { files: { 'long.txt': 'A line of text.\n'.repeat(300) } })
  writeSettings(app, `providers: {anthropic: {models: {${anthropic.model}: {maxTokens: 4096}}}}`)
  await app.send('Read.')
  expect(await app.send('Go on.')).toEqual(COMPLETED)
  expect([app.events('llm/retry').length, app.events('compaction/summary').length]).toEqual([1, 1])
})

test('each request for a summary is billed by itself, also if it gives none', async () => {
  const app = await bootOn(
    anthropic,
    [
      reads('long.txt'),
      { text: 'Read.' },
      { text: 'Far too long. '.repeat(900) },
      { reasoning: 'Hm.', capped: true },
      { text: 'It was read.' },
    ],
    { files },
  )
  writeSettings(
    app,
    `providers: {anthropic: {models: {${anthropic.model}: {price: {input: 1e4, output: 0, cacheRead: 1e4, tiers: [{above: 150, input: 1e6}]}}}}}`,
  )
  await app.send('Read.')
  for (const line of ['/compact', '/compact']) await app.ctx.commands.execute(app.agent, line)
  expect([app.events('compaction/summary').length, usageOf(app.session).total]).toMatchObject([
    1,
    { requests: 5, cost: 5 },
  ])
})

test('an error that only mentions images or signatures does not cost the model them', async () => {
  const page = {
    raw: response =>
      response.writeHead(502).end('<!DOCTYPE html><link rel="icon" type="image/x-icon"><h1>Bad gateway</h1>'),
  }
  const unrelated = answers([400, { error: { message: 'Invalid signature of the function read_image' } }])
  const script = [
    { reasoning: 'I should look.', calls: [['read_image', { file_path: 'dot.png' }]] },
    page,
    { text: 'A dot.' },
    unrelated,
    unrelated,
    unrelated,
    { text: 'Still a dot.' },
    { text: 'Yes.' },
  ]
  const app = await bootOn(anthropic, script, { files })
  keepImagesInMemory(app)
  expect([await app.send('Look.'), await app.send('Again.'), await app.send('And again.')]).toMatchObject([
    COMPLETED,
    COMPLETED,
    COMPLETED,
  ])
  expect(app.provider.received.at(-1).body).toContain(PNG.toString('base64'))
  expect(app.provider.received.at(-1).body).toContain('I should look.')
  expect(app.events('reins/limits')).toEqual([])
})

test.each([anthropic, responses, gemini, openrouter])(
  '$provider goes on when it no longer accepts its own signatures, as after a change of account',
  async dialect => {
    const app = await bootOn(dialect, [reads('a.txt'), { text: 'One.' }, reads('b.txt'), { text: 'Two.' }], { files })
    await app.send('Read.')
    app.provider.forgetSignatures()
    expect(await app.send('Again.')).toEqual(COMPLETED)
    expect(app.provider.refusals).toHaveLength(1)
  },
)

/** A local server never cuts a prompt unnoticed, through its own provider or through `openai-compatible`. */
import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import { inspectRequest } from '../../src/context/inspect/request.ts'
import { askModel, COMPLETED, writeSettings } from './rig.ts'
import { chunk, compatible, lmstudio } from './servers/chat.ts'
import { oldOllama, ollama } from './servers/ollama.ts'
import { type Dialect } from './servers/dialect.ts'
import { answers, bootOn, streams } from './servers/server.ts'

const asCompatible = (dialect: Dialect): Dialect => ({ ...dialect, provider: compatible.provider, env: compatible.env })
const counted = (tokens: number) =>
  streams(chunk({ content: 'Fine.' }, 'stop'), { usage: { prompt_tokens: tokens, completion_tokens: 2 } }, '[DONE]')
const bothWays = (make: () => Dialect) => [make(), asCompatible(make())]

test.each(bothWays(() => ollama(16_000)))(
  'Ollama as $provider is told to refuse what does not fit, and its refusal leads to compaction',
  async dialect => {
    const tooLong = answers(dialect.errors.overflow)
    const app = await bootOn(dialect, [
      { text: 'A long answer. '.repeat(300) },
      tooLong,
      { text: 'A summary.' },
      { text: 'Done.' },
      tooLong,
    ])
    expect([await app.send('Go.'), await app.send('Go on.')]).toEqual([COMPLETED, COMPLETED])
    expect([
      app.events('request/context'),
      app.events('compaction/summary').length,
      app.provider.refusals,
    ]).toMatchObject([[{ contextWindow: 16_000 }], 1, []])
    expect(await app.ctx.llm.rebuild(inspectRequest(app.session, { turn: 1, step: 1 }).request)).toMatchObject(
      app.provider.received[0],
    )
    expect((await askModel(app, dialect)).finish.failure.message).toMatch(
      /context of 16000 tokens.*OLLAMA_CONTEXT_LENGTH/,
    )
  },
)

test.each([...bothWays(() => oldOllama(1024)), ...bothWays(() => lmstudio(1024))])(
  '$model as $provider cannot refuse, and is not sent a prompt that it would cut, whatever the user set',
  async dialect => {
    const app = await bootOn(dialect)
    expect((await app.ctx.agentDefaultModel.status()).usable).toBe(true)
    expect(app.provider.paths).toEqual([])
    const refused = {
      error: {
        code: 'CONTEXT_WINDOW_EXCEEDED',
        message: expect.stringMatching(/context of 1024 tokens.*context length/),
      },
    }
    expect(await app.send('Go.')).toMatchObject(refused)
    expect(app.events('request/context')).toMatchObject([{ contextWindow: 1024 }])
    writeSettings(app, `providers: {${dialect.provider}: {models: {"${dialect.model}": {contextWindow: 64000}}}}`)
    expect(await app.send('Go.')).toMatchObject(refused)
    expect(app.provider.bodies).toEqual([])
  },
)

test.each([
  [
    'a log, whose digits are a token each',
    Array.from({ length: 700 }, (_, n) => `2026-01-02 11:05:03.123 took ${n} ms`).join('\n'),
    'error',
  ],
  ['base64', createHash('shake128', { outputLength: 15_000 }).digest('base64').replace(/.{76}/g, '$&\n'), 'error'],
  [
    'rare Chinese characters, which are spelled in bytes',
    String.fromCodePoint(...Array.from({ length: 6000 }, (_, n) => 0x3400 + n)),
    'error',
  ],
  ['as many everyday ones', '请先读取这个文件，再修改它。這是繁體。'.repeat(320), 'completed'],
  [
    'letters that form no words',
    createHash('shake128', { outputLength: 27_000 })
      .digest()
      .reduce((text, byte, at) => text + (at % 9 ? String.fromCharCode(97 + (byte % 26)) : ' '), ''),
    'error',
  ],
  ['prose of the same length', 'The server answered in good time.\n'.repeat(750), 'completed'],
])('LM Studio with 16,000 tokens and a first prompt of %s', async (_name, prompt, kind) => {
  const app = await bootOn(lmstudio(16_000), [counted(9000)])
  expect(await app.send(prompt)).toMatchObject({ kind })
  expect(app.provider.bodies).toHaveLength(kind === 'error' ? 0 : 1)
})

test('a server that counts more tokens than were estimated is believed from then on', async () => {
  const app = await bootOn(lmstudio(16_000), [counted(8000), counted(1000), counted(12_000)])
  await app.send('Go.')
  await app.send('The server answered in good time.\n'.repeat(500))
  expect(app.session.events.flatMap(({ data }) => data.chunk?.reason?.failure?.message ?? [])).toEqual([
    expect.stringMatching(/needs about \d{5}/),
  ])
  expect(app.events('compaction/summary')).toHaveLength(1)
})

test('a reply to a prompt that the server has cut, as its own count shows, is not trusted', async () => {
  const app = await bootOn(lmstudio(16_000), [counted(2500)])
  expect((await app.send('The server answered in good time.\n'.repeat(750))).error).toMatchObject({
    code: 'CONTEXT_WINDOW_EXCEEDED',
    message: expect.stringContaining('cut it to 2500'),
  })
  expect(app.events('assistant/message')).toEqual([])
})

const filled = streams(
  chunk({ content: 'Hm.' }, 'length'),
  { usage: { prompt_tokens: 15_000, completion_tokens: 1200 } },
  '[DONE]',
)
test.each([
  ['LM Studio', lmstudio(16_000), filled],
  [
    'llama.cpp',
    {
      ...compatible,
      other: () => ({
        data: [{ id: compatible.model, owned_by: 'llamacpp', meta: { n_ctx: 16_000, n_ctx_train: 32_768 } }],
      }),
    },
    filled,
  ],
  [
    'Ollama',
    ollama(16_000),
    answers([
      200,
      { message: { content: 'Hm.' }, done: true, done_reason: 'length', prompt_eval_count: 15_000, eval_count: 1200 },
    ]),
  ],
])('a reply that filled the window of %s is not trusted', async (_name, dialect, reply) => {
  const app = await bootOn(dialect, [reply])
  expect((await askModel(app, dialect)).finish).toMatchObject({
    failure: { code: 'CONTEXT_WINDOW_EXCEEDED', message: expect.stringContaining('16200') },
  })
})

test.each([
  ['an old LM Studio', { ...lmstudio(), other: () => ({ error: 'Unexpected endpoint' }) }],
  [
    'Ollama behind a proxy that passes only /v1',
    { ...asCompatible(oldOllama()), other: path => (path === '/v1/models' ? oldOllama().other(path) : undefined) },
  ],
])('%s does not tell its context, and is used only once the user has', async (_name, dialect) => {
  const app = await bootOn(dialect, [{ text: 'One.' }, { text: 'Two.' }])
  expect((await app.send('Go.')).error).toMatchObject({ code: 'UNKNOWN_CONTEXT' })
  writeSettings(app, `providers: {${dialect.provider}: {models: {"${dialect.model}": {contextWindow: 32000}}}}`)
  expect(await app.send('Go.')).toEqual(COMPLETED)
})

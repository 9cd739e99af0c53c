/** No rule of a server wedges a session. The servers here refuse by what they are sent, mostly in words that say nothing. */
import { expect, test } from 'vitest'
import { describeNews } from '../../src/view/narration.ts'
import { Transcript } from '../../src/view/transcript/transcript.ts'
import { bootApp, calls, fails, says } from '../support/app.ts'
import { bootOnStrictServer } from '../support/strict-server.ts'
import { COMPLETED, PNG, writeSettings } from './rig.ts'
import { chunk } from './servers/chat.ts'
import { frame } from './servers/dialect.ts'
import { streams } from './servers/server.ts'

const NO = fails(400, 'The request contains invalid parameters.')
const files = {
  'a.txt': 'alpha\n',
  'bad.txt': 'POISON\n',
  'long.txt': 'A line of a long text.\n'.repeat(700),
  'dot.png': PNG,
}
const tokensOf = request => Math.ceil(JSON.stringify(request).length / 4)
const holds = (request, text: string) => JSON.stringify(request).includes(text)
const reads = (name: string, more = {}) => calls('read', { file_path: name }, more)
const longReads = (count: number) =>
  Array.from({ length: count }, (_, at) => calls('read', { file_path: 'long.txt', offset: at + 1 }))
const refusing =
  (isRefused, refusal = NO) =>
  request =>
    isRefused(request) ? refusal : undefined
const repeatsRole = ({ messages }) =>
  messages.some(({ role }, at) => role === 'user' && ['user', 'tool'].includes(messages[at - 1]?.role))

test.each([
  ['a stated range', fails(400, 'Range of input length should be [1, 25000]')],
  ["a proxy's bare 413", { raw: response => response.writeHead(413).end() }],
  ['a 400 that says nothing', NO],
  ['a 500 that says nothing', fails(500, 'Internal error')],
  ['a 429 that no wait ends', fails(429, 'Request too large on tokens per min (TPM): Limit 25000, Requested 29000.')],
  ["a proxy's 502", fails(502, 'Bad Gateway')],
  ['a dropped connection', { raw: response => response.destroy() }],
  ['an empty reply', says('')],
  ['an error in the stream', streams({ error: { message: 'Something is wrong.' } })],
])('a size limit behind %s is learned, and kept after a restart', async (_name, refusal) => {
  const rule = refusing(request => tokensOf(request) > 25_000, refusal)
  const app = await bootOnStrictServer({ files, rule, replies: longReads(15), provider: 'deepseek-official' })
  expect(await app.send('Read.')).toEqual(COMPLETED)
  expect(app.results().length).toBeGreaterThanOrEqual(15)
  expect(app.events('reins/limits')).toMatchObject([{ limits: { promptTokens: expect.any(Number) } }])
  expect(app.session.last('reins/limits').ignorable).toBe(true)
  expect(app.refused.length).toBeLessThan(10)

  const refusals = app.refused.length
  app.replies.push(...longReads(10))
  expect(await (await app.restart()).send('More.')).toEqual(COMPLETED)
  expect(app.refused).toHaveLength(refusals)
})

test.each([
  [
    'its numbers',
    request =>
      `This model's maximum context length is 131072 tokens. However, you requested ${tokensOf(request) + request.max_tokens} tokens (${tokensOf(request)} in the messages, ${request.max_tokens} in the completion).`,
    1,
  ],
  ['no number', () => 'The context length was exceeded.', 1],
])(
  'a 128k server behind the DeepSeek provider, which gives %s, costs one refusal and no summary',
  async (_name, words, refusals) => {
    const app = await bootOnStrictServer({
      files,
      provider: 'deepseek-official',
      rule: request => (tokensOf(request) + request.max_tokens > 131_072 ? fails(400, words(request)) : undefined),
      replies: Array.from({ length: 6 }, (_, at) => calls('glob', { pattern: `${at}*` })),
    })
    expect(await app.send('Look.')).toEqual(COMPLETED)
    expect([app.accepted.length, app.refused.length, app.events('compaction/start')]).toEqual([7, refusals, []])
  },
)

test.each([
  ['the output cap', request => request.max_tokens > 8192, { maxTokens: 8192 }],
  ['an optional field', request => request.stream_options, { features: ['stream_options'] }],
  ['two user messages in a row', repeatsRole, { features: ['consecutive_roles'] }],
  ['a system message', request => request.messages[0].role === 'system', { features: ['system_role'] }],
  ['earlier reasoning', request => holds(request, 'A thought.'), { reasoning: 'all' }],
  ['images', request => holds(request, 'image_url'), { images: [expect.any(String)] }],
  ['a keyword of schemas', request => holds(request, '"patternProperties"'), { plainSchemas: true }],
  ['one tool', request => request.tools?.some(tool => tool.function.name === 'grep'), { tools: ['grep'] }],
  ['what one result says', request => holds(request, 'POISON'), { content: [expect.any(String)] }],
])('a server that will not take %s gets the rest', async (_name, isRefused, limits) => {
  const thinking = { reasoning: 'A thought.' }
  const replies = [
    reads('a.txt', thinking),
    calls('read_image', { file_path: 'dot.png' }, thinking),
    reads('bad.txt', thinking),
  ]
  const app = await bootOnStrictServer({ files, rule: refusing(isRefused), replies, provider: 'deepseek-official' })
  app.ctx.tools.register({
    name: 'odd',
    description: 'Odd.',
    parameters: { type: 'object', properties: {}, patternProperties: {} },
    execute: () => '',
  })
  expect(await app.send('Look.')).toEqual(COMPLETED)
  expect(app.events('reins/limits').at(-1).limits).toEqual(limits)
  expect(app.refused.length).toBeLessThanOrEqual(16)

  const refusals = app.refused.length
  expect(await (await app.restart()).send('More.')).toEqual(COMPLETED)
  expect(app.refused).toHaveLength(refusals)
})

test('an outage during a long session teaches nothing', async () => {
  let isDown = false
  const rule = refusing(() => isDown, fails(502, 'Bad Gateway'))
  const app = await bootOnStrictServer({ files, rule, replies: longReads(4) })
  await app.send('Read.')
  isDown = true
  expect(await app.send('More.')).toMatchObject({ error: { code: 'SERVER' } })
  expect([app.events('reins/trial'), app.events('compaction/start')]).toEqual([[], []])
})

test('credit that does not cover the whole cap lowers the cap', async () => {
  const refusal = fails(402, 'This request requires more credits, or fewer max_tokens. You can only afford 9000.')
  const rule = refusing(request => request.max_tokens > 9000, refusal)
  const app = await bootOnStrictServer({ rule, provider: 'deepseek-official' })
  expect(await app.send('Go.')).toEqual(COMPLETED)
  expect(app.events('reins/limits')).toMatchObject([{ limits: { maxTokens: 9000 } }])
})

test('two causes behind one wording are both found, and cost nothing else', async () => {
  const rule = refusing(request => request.stream_options || request.max_tokens > 8192)
  const app = await bootOnStrictServer({ rule, provider: 'deepseek-official' })
  expect(await app.send('Go.')).toEqual(COMPLETED)
  expect(app.accepted[0].tools.length).toBeGreaterThan(5)
})

test('a prompt that is refused for what it says fails, and the next one goes through', async () => {
  const app = await bootOnStrictServer({ rule: refusing(request => holds(request, 'POISON')) })
  expect([await app.send('Hello.'), await app.send('POISON'), await app.send('Never mind.')]).toMatchObject([
    COMPLETED,
    { error: { code: 'INVALID_REQUEST' } },
    COMPLETED,
  ])
})

test("a router's 404 that speaks of images costs only them", async () => {
  const rule = refusing(
    request => holds(request, 'image_url'),
    fails(404, 'No endpoints found that support image input'),
  )
  const app = await bootOnStrictServer({ files, rule, replies: [calls('read_image', { file_path: 'dot.png' })] })
  expect(await app.send('Look.')).toEqual(COMPLETED)
  expect(app.refused).toHaveLength(1)
})

test("a firewall's 403 over one result ends one turn, and not the next", async () => {
  const rule = refusing(request => holds(request, 'POISON'), fails(403, 'Blocked'))
  const app = await bootOnStrictServer({ files, rule, replies: [reads('bad.txt')] })
  expect(await app.send('Read.')).toMatchObject({ error: { code: 'FORBIDDEN' } })
  expect(app.refused).toHaveLength(1)
  expect(await app.send('Go on.')).toEqual(COMPLETED)
})

test('a refusal that does not come again teaches nothing', async () => {
  const app = await bootApp({ files, model: [reads('a.txt', { reasoning: 'Hm.' }), NO, says('Done.')] })
  expect(await app.send('Go.')).toEqual(COMPLETED)
  expect([app.model.bodies[2], app.events('reins/limits')]).toEqual([app.model.bodies[1], []])
})

test('a server that takes nothing is asked a few times, and its own words end the turn', async () => {
  const app = await bootOnStrictServer({ rule: () => fails(400, 'No such deployment') })
  expect((await app.send('Go.')).error.message).toContain('No such deployment')
  expect(app.refused.length).toBeLessThanOrEqual(4)
  expect(app.events('reins/limits')).toEqual([])
})

test('the user is told what was learned', async () => {
  const rule = refusing(request => request.max_tokens > 8192, fails(400, 'Keep it in [1, 8192]'))
  const app = await bootOnStrictServer({ rule, provider: 'deepseek-official' })
  await app.send('Go.')
  expect(describeNews(app.session.last('reins/limits'))).toMatch(/Keep it in[^]*capped at 8192 tokens/)
  expect(JSON.stringify(new Transcript(app.session).items)).toMatch(/capped at.*8192.*Keep it in/)
})

test('a server whose count shows that it cut the prompt is not believed, and is sent less', async () => {
  const count = request => ({ prompt_tokens: Math.min(tokensOf(request), 8192), completion_tokens: 5 })
  const replies = longReads(8).map(reply => request => ({ ...reply, usage: count(request) }))
  const app = await bootOnStrictServer({
    files,
    replies,
    rule: request => (request.tools ? undefined : says('Work went on.', { usage: count(request) })),
  })
  expect(await app.send('Read.')).toEqual(COMPLETED)
  expect(app.events('reins/limits').at(-1).limits.promptTokens).toBeLessThanOrEqual(8192)
})

test.each([1200, 100])('a fixed count is no cut, with %i for other requests', async other => {
  const usage = { prompt_tokens: 1200, completion_tokens: 5 }
  const app = await bootApp({ files, model: [...longReads(3), says('Done.')].map(reply => ({ ...reply, usage })) })
  app.model.onSideRequest = () => says('OK', { usage: { ...usage, prompt_tokens: other } })
  expect(await app.send('Read.')).toEqual(COMPLETED)
  expect(app.events('compaction/start')).toEqual([])
})

test.each([
  ['eos_token', COMPLETED],
  ['end_turn', COMPLETED],
  ['STOP', COMPLETED],
  ['tool_calls', COMPLETED],
  ['MAX_TOKENS', { kind: 'max-tokens' }],
  ['content_filter', { error: { code: 'CONTENT_FILTER' } }],
  ['network_error', COMPLETED, 1],
  ['insufficient_system_resource', COMPLETED, 1],
])('the finish reason %s gives %j', async (finish, end, retries = 0) => {
  const app = await bootApp({ model: [says('One.', { finish }), says('Two.')], env: { REINS_RETRY_DELAY_MS: '1' } })
  expect(await app.send('Go.')).toMatchObject(end)
  expect(app.events('llm/retry')).toHaveLength(retries)
})

test("a filter's explanation is passed on", async () => {
  const app = await bootApp({ model: [streams(chunk({ refusal: 'It is about X.' }, 'content_filter'))] })
  expect(await app.send('Go.')).toMatchObject({ error: { message: expect.stringContaining('It is about X.') } })
})

test("Chat's refusal is shown, and is not asked for again", async () => {
  const app = await bootApp({
    model: [streams(chunk({ content: null, refusal: 'I cannot.' }), chunk({}, 'stop'), '[DONE]')],
  })
  await app.send('Go.')
  expect(app.events('assistant/message')).toMatchObject([{ message: { content: [{ text: 'I cannot.' }] } }])
})

const endless = (delta: object, times = 1) => ({
  raw(response) {
    const timer = setInterval(() => response.write(frame(chunk(delta)).repeat(times)), 2)
    response.on('close', () => clearInterval(timer))
  },
})

test.each([
  {},
  { content: '' },
  { content: '\n' },
  { reasoning_content: ' ' },
  { tool_calls: [{ index: 0, id: 'a' }] },
])('a stream of nothing but %j times out, and is tried again', async delta => {
  const app = await bootApp({ model: [endless(delta), says('Done.')], env: { REINS_RETRY_DELAY_MS: '1' } })
  writeSettings(app, 'providers: {deepseek-official: {timeoutSeconds: 0.3}}')
  expect(await app.send('Go.')).toEqual(COMPLETED)
  expect(app.events('llm/retry')[0].failure.code).toBe('TIMEOUT')
})

test('an endless reply is cut soon after its cap', async () => {
  const app = await bootApp({ model: [endless({ content: 'and again ' }, 100)] })
  writeSettings(app, 'providers: {deepseek-official: {models: {deepseek-flash: {maxTokens: 2000}}}}')
  expect(await app.send('Go.')).toEqual({ kind: 'max-tokens' })
  const [{ text }] = app.events('assistant/message')[0].message.content
  expect(text.length).toBeGreaterThan(16_000)
  expect(text.length).toBeLessThan(100_000)
})

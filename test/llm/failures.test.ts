/** What a provider's error is taken for, and what the user is told. */
import { expect, test } from 'vitest'
import { askModel } from './rig.ts'
import { anthropic } from './servers/anthropic.ts'
import { compatible } from './servers/chat.ts'
import { gemini } from './servers/gemini.ts'
import { responses } from './servers/responses.ts'
import { answers, bootOn, streams } from './servers/server.ts'

const page = (status: number, html: string) => ({ raw: response => response.writeHead(status).end(html) })

async function failureOf(dialect, reply) {
  const app = await bootOn(dialect, [reply])
  return (await askModel(app, dialect)).finish.failure
}

test.each([
  [{ error: { message: 'Country, region, or territory not supported' } }, 'FORBIDDEN', 'territory not supported'],
  [{ error: { message: 'Your API key does not have permission to use this model.' } }, 'FORBIDDEN', 'permission'],
  [{ error: { message: 'Input was flagged', metadata: { reasons: ['violence'] } } }, 'FORBIDDEN', 'flagged: violence'],
  [{ error: 'Forbidden', message: 'Accept the licence first' }, 'FORBIDDEN', 'Forbidden: Accept the licence first.'],
  [{ Message: 'User is not authorized to perform: bedrock:InvokeModel' }, 'FORBIDDEN', '403: User is not authorized'],
  [{ error: { message: 'Your credit balance is too low' } }, 'QUOTA', 'Add credit'],
  [{ error: { message: 'Rate limit exceeded' } }, 'RATE_LIMIT', 'Wait'],
  [{ detail: 'Invalid API key' }, 'AUTH', '403: Invalid API key. The API key was refused.'],
  [{ message: 'The security token included in the request is expired' }, 'AUTH', 'expired'],
])('a 403 that says %j is %s', async (body, code, words) => {
  expect(await failureOf(compatible, answers([403, body]))).toMatchObject({
    code,
    message: expect.stringContaining(words),
  })
})

test.each([
  [
    502,
    '<html>\r\n<head><title>502 Bad Gateway</title></head><body><h1>502 Bad Gateway</h1><hr>nginx</body></html>',
    'SERVER',
    '502 Bad Gateway.',
  ],
  [
    504,
    '<!DOCTYPE html><style>b{}</style><script>"context window"</script><p>Upstream <b>timed</b> out</p>',
    'SERVER',
    'Upstream timed out.',
  ],
  [
    403,
    '<!doctype html><title>Attention Required!</title><h1><span>You have been blocked</span></h1>',
    'FORBIDDEN',
    'Attention Required!: You have been blocked.',
  ],
])('the page of a %i is told in words', async (status, html, code, words) => {
  const failure = await failureOf(compatible, page(status, html))
  expect(failure).toMatchObject({ code, message: expect.stringContaining(`answered ${status}: ${words}`) })
  expect(failure.message).not.toMatch(/[<>]/)
})

test.each([
  [{ 'retry-after-ms': '1500.5', 'retry-after': '60' }, 1501],
  [{ 'retry-after-ms': 'soon', 'retry-after': '2' }, 2000],
  [{ 'retry-after': '0' }, undefined],
  [{}, undefined],
])('the headers %j ask for a wait of %s ms', async (headers, ms) => {
  expect((await failureOf(compatible, answers([429, {}], headers))).providerRetryAfterMs).toBe(ms)
})

test("Anthropic's explanation of a refusal is passed on", async () => {
  const [[start]] = anthropic.events({ reply: {}, id: '1', sign: String })
  const delta = { stop_reason: 'refusal', stop_details: { type: 'refusal', explanation: 'It looks like malware.' } }
  const reply = streams(start, { type: 'message_delta', delta, usage: { output_tokens: 0 } }, { type: 'message_stop' })
  expect(await failureOf(anthropic, reply)).toMatchObject({
    code: 'REFUSAL',
    message: expect.stringContaining('It looks like malware.'),
  })
})

test.each([
  { candidates: [{ finishReason: 'SAFETY', finishMessage: 'Not allowed here.' }] },
  { promptFeedback: { blockReason: 'SAFETY', blockReasonMessage: 'Not allowed here.' } },
])("Gemini's explanation of a refusal is passed on", async event => {
  expect(await failureOf(gemini, streams(event))).toMatchObject({
    code: 'SAFETY',
    message: expect.stringContaining('Not allowed here.'),
  })
})

test("OpenAI's refusal is shown, and is not taken for a broken connection", async () => {
  const events = responses.events({ reply: { text: 'No.' }, id: '1', sign: String }).flat()
  const refusing = events.map(event =>
    event.type === 'response.output_text.delta'
      ? { content_index: 0, ...event, type: 'response.refusal.delta' }
      : event,
  )
  const { blocks, finish } = await askModel(await bootOn(responses, [streams(...refusing)]), responses)
  expect(blocks).toEqual([{ type: 'text', text: 'No.' }])
  expect(finish.failure.code).toBe('REFUSAL')
})

import { readFileSync, statSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { inspectRequest } from '../../src/context/inspect/request.ts'
import { excerpt } from '../../src/context/spill/policy.ts'
import { NO_USAGE, usageOf } from '../../src/context/usage/service.ts'
import { bootApp, calls, says } from '../support/app.ts'
import { useSmallModel, wordsOf } from '../support/window.ts'

const forever = (_request, n) => ({ call: ['emit', { chars: 10, n }] })

test('usage is counted per turn and per session, and a model with no price makes the cost unknown', async () => {
  const usage = { prompt_tokens: 100_000, prompt_cache_hit_tokens: 75_000, completion_tokens: 1000 }
  const app = await bootApp({ model: [says('A', { usage })] })
  await app.send('one')
  const { price } = await app.ctx.llm.resolveModelInfo('deepseek-official', 'deepseek-flash')
  const cost = (25_000 * price.input + 75_000 * price.cacheRead + 1000 * price.output) / 1e6
  expect(usageOf(app.session).total).toEqual({
    ...NO_USAGE,
    requests: 1,
    inputTokens: 25_000,
    cacheReadTokens: 75_000,
    outputTokens: 1000,
    cost: expect.closeTo(cost, 9),
  })
  expect(app.ctx.tokenMeter.measure(app.session)).toMatchObject({ tokens: 101_000 })

  await useSmallModel(app, { window: 1e6, reply: () => ({ text: 'B' }) })
  await app.send('two')
  expect([...usageOf(app.session).turns.values()].map(({ unpriced }) => unpriced)).toEqual([0, 1])
  expect((await app.ctx.commands.execute(app.agent, '/usage')).text).toMatch(
    /cost unknown\nContext: [\d,]+ tokens of 1,000,000/,
  )
})

test('a reply with no usage makes the cost unknown, not zero', async () => {
  const app = await bootApp({
    model: [{ raw: response => response.end(JSON.stringify({ choices: [{ message: { content: 'A' } }] })) }],
  })
  await app.send('one')
  expect((await app.ctx.commands.execute(app.agent, '/usage')).text).toContain('cost unknown')
})

test('the cache hit rate is unknown, not zero, until a provider has told of its cache', async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 1 }
  const reply = more => ({
    raw: response =>
      response.end(JSON.stringify({ choices: [{ message: { content: 'A' } }], usage: { ...usage, ...more } })),
  })
  const app = await bootApp({ model: [reply({}), reply({ prompt_cache_hit_tokens: 0 })] })
  await app.send('one')
  expect((await app.ctx.commands.execute(app.agent, '/usage')).text).toContain('100 tokens in, 1 out')
  await app.send('two')
  expect((await app.ctx.commands.execute(app.agent, '/usage')).text).toContain('200 tokens in (0% cached), 2 out')
})

test('the step budget pauses and asks, goes on when told to, and stops when told to', async () => {
  const app = await bootApp({ patches: [{ id: 'turn-budget', config: { maxSteps: 3 } }] })
  const seen = await useSmallModel(app, { window: 1e6, reply: forever })
  const answers = ['Continue', 'Stop here']
  app.ctx.userQuestions.registerProvider(async () => [{ id: 'budget', selected: [answers.shift()] }])
  expect(await app.send('Go.')).toEqual({ kind: 'aborted', reason: { kind: 'user' } })
  expect(seen.requests).toHaveLength(6)
})

test("an answer to the budget question in the user's own words reaches the model, at once or after a stop", async () => {
  const app = await bootApp({ patches: [{ id: 'turn-budget', config: { maxSteps: 2 } }] })
  const seen = await useSmallModel(app, {
    window: 1e6,
    reply: (request, n) => (n < 5 ? forever(request, n) : { text: 'Done.' }),
  })
  const answers = [
    { selected: [], text: 'Yes, but skip the docs.' },
    { selected: ['Stop here'], text: 'It is too slow.' },
  ]
  app.ctx.userQuestions.registerProvider(async () => [{ id: 'budget', ...answers.shift() }])
  expect(await app.send('Go.')).toMatchObject({ kind: 'aborted' })
  expect(seen.requests.map(request => wordsOf(request).includes('skip the docs'))).toEqual([false, false, true, true])
  await app.send('Finish.')
  expect(wordsOf(seen.requests[4])).toContain('It is too slow.')
})

test('with nobody to ask, the cost budget ends the turn and says how to go on, and a new prompt starts a new budget', async () => {
  const app = await bootApp({ patches: [{ id: 'turn-budget', config: { maxCost: 25 } }] })
  const seen = await useSmallModel(app, { window: 1e6, info: { price: { input: 0, output: 1e6 } }, reply: forever })
  expect((await app.send('Go.')).error).toMatchObject({
    code: 'TURN_BUDGET',
    message: expect.stringMatching(/3 steps and spent \$30\.00.*Send another/),
  })
  await app.send('More.')
  expect(seen.requests).toHaveLength(6)
})

test('a large result is saved whole and privately, and the model gets both ends within the cap', async () => {
  const app = await bootApp()
  await useSmallModel(app, {
    window: 1e6,
    reply: (_request, n) => (n === 1 ? { call: ['emit', { chars: 200_000, n: 7 }] } : { text: 'Done.' }),
  })
  await app.send('Go.')
  const [shown] = app.results()
  const path = /is in (.*); use/.exec(shown)[1]
  expect([
    shown.length <= 50_000,
    shown.startsWith('7 lorem'),
    readFileSync(path).length,
    statSync(path).mode & 0o777,
  ]).toEqual([true, true, 200_000, 0o600])
})

test('an excerpt never splits a character or passes its cap', async () => {
  await fc.assert(
    fc.property(
      fc.string({ unit: 'grapheme', minLength: 400, maxLength: 600 }),
      fc.integer({ min: 150, max: 390 }),
      (text, cap) => {
        const [head, tail] = excerpt(text, '/p', cap).split(/\n\[\d+ bytes left out.*\]\n/)
        expect([
          text.startsWith(head),
          text.endsWith(tail),
          Buffer.byteLength(excerpt(text, '/p', cap)) <= cap,
        ]).toEqual([true, true, true])
      },
    ),
  )
})

test('the same call over and over earns reminders at 3, 5 and 8, whatever its key order', async () => {
  const repeats = Array.from({ length: 9 }, (_, n) =>
    calls('read', n % 2 ? '{"file_path":"a","limit":1}' : '{"limit":1,"file_path":"a"}'),
  )
  const app = await bootApp({ files: { a: 'x' }, model: [...repeats, says('Done.')] })
  await app.send('Go.')
  expect(app.events('user/message').flatMap(({ source }) => source.summary ?? [])).toEqual(
    [3, 5, 8].map(count => `read was repeated ${count} times`),
  )
  expect(app.events('tool/result').some(({ error }) => error)).toBe(false)
})

test('every request can be rebuilt from the stored log exactly as it was sent, with what broke its prefix', async () => {
  const app = await bootApp({ model: [says('Hello.')] })
  await app.send('Hi.')
  const seen = await useSmallModel(app, {
    window: 24_000,
    reply: (_request, n) => (n < 30 ? { call: ['emit', { chars: 4000, n }] } : { text: 'Done.' }),
  })
  await app.send('Go.')
  await app.dispose()
  const { session } = await (await bootApp({ scratch: app.scratch })).ctx.sessionPersistence.inspect(app.session.id)
  const inspected = seen.requests.map((_request, at) => inspectRequest(session, { turn: 2, step: at + 1 }))
  expect(inspected.map(({ request: { system, tools, messages } }) => ({ system, tools, messages }))).toEqual(
    seen.requests.map(({ system, tools, messages }) => ({ system, tools, messages })),
  )
  expect(inspectRequest(session, { turn: 1, step: 1 }).changes).toBeUndefined()
  expect(inspected[0].changes).toEqual(
    expect.arrayContaining([expect.stringMatching(/model changed .* to small\/m/), 'The tool list changed: emit.']),
  )
  expect(inspected.slice(1).flatMap(({ changes }) => changes)).toEqual(
    app.events('compaction/summary').map(() => 'From message 1 on, the history was compacted.'),
  )
  expect(() => inspectRequest(session, { turn: 9, step: 1 })).toThrow(/sent no request/)
})

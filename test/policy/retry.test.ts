import { expect, test } from 'vitest'
import { bootApp, calls, fails, says } from '../support/app.ts'

test('waits double, are logged, and end after five tries; each step counts afresh', async () => {
  const busy = fails(503, 'Busy')
  const app = await bootApp({
    model: [busy, calls('glob', { pattern: '*' }), ...Array(6).fill(busy)],
    env: { REINS_RETRY_DELAY_MS: undefined },
    patches: [{ id: 'llm-retry', config: { baseDelayMs: 2, maxDelayMs: 12 } }],
  })
  expect(await app.send('Go.')).toMatchObject({ kind: 'error', error: { code: 'SERVER' } })
  expect(app.events('llm/retry').map(({ step, retry }) => [step, retry])).toEqual([
    [1, 1],
    [2, 1],
    [2, 2],
    [2, 3],
    [2, 4],
    [2, 5],
  ])
  expect(app.events('llm/retry').map(({ delayMs }) => delayMs)).toEqual([2, 2, 4, expect.toBeOneOf([7, 8, 9]), 12, 12])
  expect(app.events('llm/retry-started')).toHaveLength(6)
})

test('a Retry-After of two minutes is honoured, and Stop ends the wait', async () => {
  const app = await bootApp({ model: [fails(429, 'Slow down', { 'retry-after': '120' }), says('Hello.')] })
  const sent = app.send('Go.')
  await expect
    .poll(() => app.events('llm/retry'))
    .toMatchObject([{ delayMs: 120_000, failure: { code: 'RATE_LIMIT' } }])
  app.agent.cancel({ kind: 'user' })
  expect(await sent).toMatchObject({ kind: 'aborted' })
  expect(await app.send('Again.')).toEqual({ kind: 'completed' })
})

test.each([
  ['RATE_LIMIT', fails(429, 'Slow down', { 'retry-after': '121' })],
  ['QUOTA', fails(429, 'You exceeded your current quota')],
  ['QUOTA', fails(402, 'Insufficient Balance')],
  ['AUTH', fails(401, 'No')],
  ['HTTP_404', fails(404, 'No')],
])('%s is not tried again', async (code, reply) => {
  const app = await bootApp({ model: [reply] })
  expect(await app.send('Go.')).toMatchObject({ error: { code } })
  expect(app.model.requests).toHaveLength(1)
})

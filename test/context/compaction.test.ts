import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { fitWords } from '../../src/context/compaction/user-words.ts'
import { inspectRequest } from '../../src/context/inspect/request.ts'
import { estimateText } from '../../src/context/usage/estimate.ts'
import { textOf } from '../../src/session/messages.ts'
import { bootApp } from '../support/app.ts'
import { useSmallModel, wordsOf } from '../support/window.ts'

const PROHIBITION = 'Never touch the folder legacy/, whatever happens.'
const emits = (steps, chars) => (_request, n) =>
  n % (steps + 1) ? { call: ['emit', { chars, n }] } : { text: 'Done.' }

test("a task of 2,000 steps completes in a 32k window, with the first prompt's prohibition verbatim whatever the summaries say", async () => {
  const app = await bootApp({ files: { 'AGENTS.md': 'Use tabs.' } })
  const seen = await useSmallModel(app, {
    window: 32_000,
    reply: emits(2000, 1500),
    summary: () => 'The user wants legacy/ rewritten. '.repeat(2000),
  })
  expect(await app.send(`Port every module. ${PROHIBITION}`)).toEqual({ kind: 'completed' })
  expect(seen.requests).toHaveLength(2001)
  expect(app.events('compaction/summary').length).toBeGreaterThan(30)
  expect(seen.refused).toEqual([])
  for (const kept of [`Port every module. ${PROHIBITION}`, 'Use tabs.', 'Working directory'])
    expect(wordsOf(seen.requests.at(-1))).toContain(kept)
  expect(app.events('request/header')).toHaveLength(1)
  expect(app.session.ofType('tool/result').filter(({ surfaceOp }) => surfaceOp === 'append')).toHaveLength(2000)
})

test('under pressure old results are pruned first, and no summary is made if that is enough', async () => {
  const app = await bootApp()
  const seen = await useSmallModel(app, { window: 48_000, reply: emits(4, 30_000) })
  expect(await app.send('Go.')).toEqual({ kind: 'completed' })
  const lengths = seen.requests
    .at(-1)
    .messages.filter(({ source }) => source.kind === 'tool')
    .map(({ content }) => textOf(content[0].content).length)
  expect(lengths.map(length => length < 5300)).toEqual([true, true, true, false])
  expect([seen.summaries.length, app.events('compaction/prune').length]).toEqual([0, 3])
  expect(inspectRequest(app.session, { turn: 1, step: 5 }).changes).toEqual([
    expect.stringMatching(/^From message \d+ on, the history was pruned/),
  ])
})

test("the summary request repeats the conversation's prefix, and the log cites what it replaced", async () => {
  const app = await bootApp()
  const seen = await useSmallModel(app, { window: 32_000, reply: emits(20, 5000) })
  await app.send('Go.')
  const [summary] = seen.summaries
  const before = seen.requests.findLast(request => request.messages[0] === summary.messages[0])
  expect([summary.system, summary.tools]).toEqual([before.system, before.tools])
  expect(summary.messages.slice(0, -1)).toEqual(before.messages.slice(0, summary.messages.length - 1))
  const { seq, data } = app.session.ofType('compaction/summary')[0]
  expect(app.session.eventAt(seq + 1)).toMatchObject({
    surfaceOp: { op: 'replace', ...data.shadowedRange },
    sourceEventSeqs: expect.arrayContaining([seq, ...data.shadowedSeqs]),
  })
  expect(app.session.eventAt(seq + 2).type).toBe('compaction/end')
})

test('with no known window, an overflow compacts and retries, and its size is not tried again', async () => {
  const app = await bootApp()
  const seen = await useSmallModel(app, { window: 16_000, info: {}, reply: emits(40, 3000) })
  expect(await app.send(PROHIBITION)).toEqual({ kind: 'completed' })
  expect(seen.refused.filter(({ purpose }) => !purpose)).toHaveLength(1)
  expect(app.events('compaction/summary').length).toBeGreaterThan(1)
  expect(wordsOf(seen.requests.at(-1))).toContain(PROHIBITION)
})

test('when only the reserved output does not fit, less is reserved', async () => {
  const app = await bootApp()
  const seen = await useSmallModel(app, {
    window: 16_000,
    info: { defaultMaxTokens: 15_000 },
    reply: () => ({ text: 'Done.' }),
  })
  expect(await app.send('Go.')).toEqual({ kind: 'completed' })
  expect([seen.refused.filter(({ purpose }) => !purpose).length, seen.requests[0].maxTokens]).toEqual([1, 8192])
})

test('a prompt larger than the window fails with advice, and does not spoil the next one', async () => {
  const app = await bootApp()
  const seen = await useSmallModel(app, { window: 16_000, reply: () => ({ text: 'Done.' }) })
  const paste = 'a line of a log\n'.repeat(10_000)
  expect((await app.send(`Explain this.\n${paste}${PROHIBITION}\n${paste}`)).error).toMatchObject({
    code: 'CONTEXT_WINDOW_EXCEEDED',
    message: expect.stringMatching(/Shorten your message/),
  })
  expect(await app.send('Just say hello.')).toEqual({ kind: 'completed' })
  expect(wordsOf(seen.requests.at(-1))).toMatch(
    /Explain this[^]*Never touch the folder legacy\/, whatever happens\.[^]*Just say hello/,
  )
})

test('a summary that fails is logged, is not tried at every step, and the turn goes on', async () => {
  const app = await bootApp()
  await useSmallModel(app, { window: 1e6, info: { contextWindow: 20_000 }, reply: emits(60, 1000), summary: () => '' })
  expect(await app.send('Go.')).toEqual({ kind: 'completed' })
  const ends = app.events('compaction/end')
  expect(ends.every(({ error }) => /empty reply/.test(error))).toBe(true)
  expect(ends.length).toBeGreaterThan(0)
  expect(ends.length).toBeLessThan(12)
})

test('/compact summarises between turns, passes on what to keep, and the meter forgets the old report', async () => {
  const app = await bootApp()
  const seen = await useSmallModel(app, { window: 1e6, reply: emits(5, 5000) })
  expect(await app.ctx.commands.execute(app.agent, '/compact')).toEqual({
    kind: 'success',
    text: 'There is nothing to compact yet.',
  })
  await app.send(PROHIBITION)
  const before = app.ctx.tokenMeter.measure(app.session).tokens
  expect((await app.ctx.commands.execute(app.agent, '/compact the test names')).text).toMatch(/^Compacted/)
  expect(wordsOf(seen.summaries[0])).toContain('the test names')
  expect(app.events('compaction/start')).toEqual([
    { compactionId: expect.any(String), sourceCommandId: app.events('command/run')[1].commandId, turn: null },
  ])
  expect(app.ctx.tokenMeter.measure(app.session).tokens).toBeLessThan(before - 6000)
  const [call] = app.session.surface
  await expect(
    app.ctx.compaction.compactRegion(app.agent, { start: call.seq, end: 0 }, { signal: new AbortController().signal }),
  ).rejects.toThrow(/not a span/)
})

test('the reason for a refusal and the reply to a plan survive too', async () => {
  const app = await bootApp()
  const script = [
    ['write', { file_path: '../outside.txt', content: 'x' }],
    ['exit_plan_mode', { plan: 'Rewrite it all.' }],
    ['emit', { chars: 5000 }],
  ]
  const seen = await useSmallModel(app, {
    window: 1e6,
    reply: (_request, n) => (n % 2 && script.length ? { call: script.shift() } : { text: 'Done.' }),
  })
  app.ctx.on('approval/request', async () => ({ outcome: 'rejected', feedback: 'Stay in the project.' }))
  app.ctx.userQuestions.registerProvider(async () => [{ id: 'plan', selected: [], text: 'Leave the API alone.' }])
  for (const line of ['Write.', '/plan', 'Plan.', 'More.', '/compact', 'Go on.'])
    await (line.startsWith('/') ? app.ctx.commands.execute(app.agent, line) : app.send(line))
  expect(wordsOf(seen.requests.at(-1))).toMatch(/compacted-summary[^]*Stay in the project\.[^]*Leave the API alone\./)
})

test("the user's words stay within their room, and a rule survives wherever it stands", async () => {
  const filler = fc
    .array(fc.constantFrom('Some words here. ', 'x'.repeat(900), '一些文字。', 'line\n', '😀'), { maxLength: 200 })
    .map(parts => parts.join(''))
  await fc.assert(
    fc.property(fc.array(fc.tuple(filler, filler), { minLength: 1 }), fc.nat(), (pairs, pick) => {
      const texts = pairs.map(([a, b], at) => (at === pick % pairs.length ? `${a}\n${PROHIBITION}\n${b}` : a + b))
      const kept = fitWords(texts, 300)
      expect(kept.join('')).toContain(PROHIBITION)
      expect(kept.join('').isWellFormed()).toBe(true)
      expect(estimateText(kept.join(''))).toBeLessThanOrEqual(300 + 2 * kept.length)
    }),
  )
})

test('instructions outlive every compaction: a skill that the user or the model called, and a nested file', async () => {
  const skill = (name, body) => `---\nname: ${name}\ndescription: Rules.\n---\n${body}`
  const padding = 'Some more advice. '.repeat(300)
  const files = {
    '.agents/skills/tidy/SKILL.md': skill('tidy', 'Sort the imports.'),
    '.agents/skills/ship/SKILL.md': skill('ship', `${padding}Sign the tag. ${padding}`),
    'sub/AGENTS.md': 'Use tabs here.',
    'sub/a.txt': 'alpha',
  }
  const app = await bootApp({ files })
  const first = [{ call: ['skill', { name: 'ship' }] }, { call: ['read', { file_path: 'sub/a.txt' }] }]
  const seen = await useSmallModel(app, {
    window: 32_000,
    reply: (request, n) => first.shift() ?? emits(60, 5000)(request, n),
  })
  expect(await app.send('/tidy now')).toEqual({ kind: 'completed' })
  expect(app.events('compaction/summary').length).toBeGreaterThan(1)
  for (const rule of ['Sort the imports.', 'Sign the tag.', 'Use tabs here.'])
    expect(wordsOf(seen.requests.at(-1)).split(rule)).toHaveLength(2)
})

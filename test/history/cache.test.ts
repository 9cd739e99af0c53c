import { existsSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test, vi } from 'vitest'
import * as z from 'zod/mini'
import { bootApp, FOREVER, says, type TestApp } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'
import { storeSession, storeTurn } from './logs.ts'

const FILE = 'storages/session_projcache.json'
const cacheOf = ({ scratch }: TestApp) =>
  existsSync(join(scratch.home, FILE)) ? JSON.parse(readFileSync(join(scratch.home, FILE), 'utf8')) : undefined
const cachedSeq = (app: TestApp) => cacheOf(app)?.tables.sessions[app.session.id]?.rows.title.seq
const triggers = (writeEveryEvents: number, writeIntervalMs: number) => [
  { id: 'session-projection-cache', config: { writeEveryEvents, writeIntervalMs } },
  { id: 'session-title-llm', disabled: true },
]

function countEvents(app: TestApp, stateVersion = 1) {
  const apply = vi.fn((count: number) => count + 1)
  app.ctx.sessionProjections.register({
    key: 'count',
    schema: z.number(),
    stateVersion,
    init: () => 0,
    apply,
    view: count => count,
  })
  return apply
}

test('the end of a turn and disposal always write', async () => {
  const app = await bootApp({ model: [says('Done.')], patches: triggers(1e6, 1e6) })
  await app.send('Hello')
  await expect.poll(() => cachedSeq(app)).toBe(app.session.length - 1)
  await app.ctx.sessionTitle.rename(app.session, 'Mine')
  await app.handle.dispose()
  await expect.poll(() => cachedSeq(app)).toBe(app.session.length - 1)
  expect(await app.ctx.sessionProjectionCache.cachedSnapshot(app.session.header)).toMatchObject({
    values: { title: 'Mine' },
  })
  expect(await app.ctx.sessionProjectionCache.cachedSnapshot({ ...app.session.header, createdAt: 1 })).toBeUndefined()
})

test.each([
  ['count', 3, 1e6],
  ['interval', 1e6, 20],
])('the %s writes in mid-turn, and never ahead of the log', async (_, events, interval) => {
  const app = await bootApp({ model: [says('Still going', { hold: FOREVER })], patches: triggers(events, interval) })
  await app.start('Hello')
  await expect.poll(() => cachedSeq(app)).toBeGreaterThan(0)
  expect(cachedSeq(app)).toBeLessThan((await app.ctx.sessionPersistence.skim(app.session.id, { types: [] }))!.length)
})

test('a cache that cannot be written only warns, and reads still give the truth', async () => {
  const app = await bootApp({ model: [says('Done.')], patches: triggers(200, 5000) })
  writeFiles(app.scratch.home, { [`${FILE}/in-the-way`]: '' })
  expect(await app.send('Hello')).toEqual({ kind: 'completed' })
  await expect.poll(() => app.logged.join('\n')).toMatch(/^warn: The session cache is behind/m)
  expect((await app.ctx.sessionProjectionCache.coldSnapshot(app.session.id)).values.title).toBe('Hello')
})

test('a cold read folds only what was added, and all of it again for a new state version or another log of the same id', async () => {
  const first = await bootApp()
  countEvents(first)
  const session = await storeSession(first.ctx, { id: 'a' }, 'One')
  expect(await first.ctx.sessionProjectionCache.coldSnapshot('a')).toMatchObject({ asOfSeq: 5, values: { count: 6 } })
  await storeTurn(first.ctx, session, { prompt: 'Two' })
  await first.dispose()

  for (const [version, folded] of [
    [1, 6],
    [1, 0],
    [2, 12],
  ]) {
    const app = await bootApp({ scratch: first.scratch })
    const apply = countEvents(app, version)
    expect(await app.ctx.sessionProjectionCache.coldSnapshots()).toMatchObject([{ asOfSeq: 11, values: { count: 12 } }])
    expect(apply).toHaveBeenCalledTimes(folded)
    await app.dispose()
  }

  const last = await bootApp({ scratch: first.scratch })
  countEvents(last, 2)
  rmSync(dirname(last.ctx.sessionPersistence.locate(session.header)!.path), { recursive: true })
  await storeSession(last.ctx, { id: 'a' }, 'New', 'log', 'here')
  expect((await last.ctx.sessionFeed.recent())[0].title).toBe('New')
  expect((await last.ctx.sessionProjectionCache.coldSnapshot('a')).values.count).toBe(18)
})

test.each<[string, (cache: { unit: { version: number }; tables: { sessions: Record<string, never> } }) => unknown]>([
  ['cut short', () => '{"unit":'],
  ['older', cache => ({ ...cache, unit: { version: 2 } })],
  ['newer', cache => ({ ...cache, unit: { version: 4 } })],
  ['full of rubbish', cache => ({ ...cache, tables: { sessions: { a: null, b: { identity: 1, rows: 2, read: 3 } } } })],
  ['holding a wrong state', cache => JSON.stringify(cache).replaceAll('"turns":1', '"turns":"many"')],
])('with a cache that is %s, every session is listed again', async (_, spoil) => {
  const first = await bootApp()
  for (const id of ['a', 'b']) await storeSession(first.ctx, { id }, `Task ${id}`)
  const listed = await first.ctx.sessionFeed.recent()
  await first.dispose()
  const spoilt = spoil(cacheOf(first))
  writeFiles(first.scratch.home, { [FILE]: typeof spoilt === 'string' ? spoilt : JSON.stringify(spoilt) })
  expect(await (await bootApp({ scratch: first.scratch })).ctx.sessionFeed.recent()).toEqual(listed)
  expect(listed).toHaveLength(2)
})

import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { noticeMessage } from '../../src/session/messages.ts'
import { bootApp, calls, says, type TestApp } from '../support/app.ts'
import { storeSession, storeTurn } from './logs.ts'

const indexOf = ({ scratch }: TestApp) => join(scratch.home, 'cache', 'search-v2.sqlite')
const found = async ({ ctx }: TestApp, query: string) =>
  (await ctx.sessionQuery.searchSessions({ query })).items.map(({ sessionId }) => sessionId)

test('it finds Chinese words, parts of identifiers and punctuation, as literal text', async () => {
  const app = await bootApp()
  await storeSession(app.ctx, { id: 'zh' }, '请修复登录页面的bug')
  await storeSession(
    app.ctx,
    { id: 'code' },
    { prompt: 'Why?', reply: 'Call parseHeaderLine(a->b, "x") with\r\n  50% of C:\\dir_name.*' },
  )
  await storeSession(app.ctx, { id: 'fr' }, 'Le CAFE\u0301 est fermé, ΟΔΟΣ 😀')
  const cases = {
    zh: ['登录', '页', '修复登录', '的bug'],
    code: ['headerl', 'a->b', '"x")', 'with 50%', 'C:\\dir_', '.*', '%', '->'],
    fr: ['café', 'FERMÉ', 'οδοσ', '😀'],
  }
  for (const [id, queries] of Object.entries(cases))
    for (const query of queries) expect(await found(app, query), query).toEqual([id])
  for (const query of ['登页', 'Call with', 'parse* OR café', 'dir%name', 'NEAR(a b)', "' OR 1=1 --"])
    expect(await found(app, query), query).toEqual([])
  await expect(found(app, ' \n')).rejects.toThrow('Give some text')
  await expect(found(app, 'x'.repeat(5000))).rejects.toThrow('at most 2000')
})

test('any piece of any message is found', async () => {
  const app = await bootApp()
  const unit = fc.constantFrom(...'abAB_-.*"\'%\\(éÉßİıſσςΣЖж中文字かカ한😀𠀀 ')
  const texts = await fc.sample(fc.string({ unit, minLength: 20, maxLength: 60, size: 'large' }), {
    numRuns: 30,
    seed: 7,
  })
  const session = await storeSession(app.ctx, { id: 'a' }, ...texts)
  await fc.assert(
    fc.property(fc.nat(29), fc.nat(15), fc.integer({ min: 1, max: 9 }), async (at, start, length) => {
      const query = [...texts[at]].slice(start, start + length).join('')
      fc.pre(query.trim() !== '')
      const { items } = await app.ctx.sessionQuery.searchEvents({ sessionId: 'a', query, limit: 100 })
      expect(items.map(({ seq }) => seq)).toContain(session.ofType('user/message')[at].seq)
    }),
    { numRuns: 150 },
  )
})

test('a turn leaves the index alone, and a search then finds its calls and results at their messages, but no context', async () => {
  const app = await bootApp({
    files: { 'a "b".txt': `${'filler '.repeat(200)}the needle ${'filler '.repeat(200)}` },
    model: [calls('read', { file_path: 'a "b".txt' }), says('Done.')],
  })
  await app.ctx.sessions.write(app.session, () => app.agent.inject(noticeMessage('test', 'Note', 'boilerplate')))
  await app.send('Read it')
  expect(existsSync(indexOf(app))).toBe(false)
  const hit = async (query: string) => (await app.ctx.sessionQuery.searchSessions({ query })).items[0]
  expect(await hit('read a "b".txt')).toMatchObject({ seq: app.session.ofType('assistant/message')[0].seq })
  const { seq, snippet } = await hit('NEEDLE')
  expect(seq).toBe(app.session.last('tool/result')?.seq)
  expect(snippet).toMatch(/^…(filler ){1,4}the needle .*…$/)
  expect(snippet.length).toBeLessThanOrEqual(240)
  expect(await hit('boilerplate')).toBeUndefined()
  if (process.platform !== 'win32') expect(statSync(indexOf(app)).mode & 0o777).toBe(0o600)
})

test('it follows logs that grow, are replaced and are deleted, with two windows on one index', async () => {
  const one = await bootApp()
  const two = await bootApp({ scratch: one.scratch })
  const session = await storeSession(one.ctx, { id: 'a' }, 'apple')
  expect(await Promise.all([found(one, 'apple'), found(two, 'apple')])).toEqual([['a'], ['a']])
  await storeTurn(one.ctx, session, { prompt: 'apple and pear' })
  expect(await found(two, 'pear')).toEqual(['a'])
  expect((await one.ctx.sessionQuery.searchEvents({ sessionId: 'a', query: 'apple' })).items).toHaveLength(2)

  const remove = () => rmSync(dirname(one.ctx.sessionPersistence.locate(session.header)!.path), { recursive: true })
  remove()
  await storeSession(two.ctx, { id: 'a' }, 'plum', 'plum', 'plum')
  expect([await found(one, 'apple'), await found(one, 'plum')]).toEqual([[], ['a']])
  remove()
  expect(await found(two, 'plum')).toEqual([])
})

test.each<[string, (bytes: Buffer) => Buffer]>([
  ['no database', () => Buffer.from('rubbish '.repeat(1000))],
  ['damaged', bytes => bytes.fill(0xff, 4096)],
])('an index that is %s is built again', async (_, spoil) => {
  const first = await bootApp()
  await storeSession(first.ctx, { id: 'a' }, 'apple')
  await found(first, 'apple')
  await first.dispose()
  writeFileSync(indexOf(first), spoil(readFileSync(indexOf(first))))
  expect(await found(await bootApp({ scratch: first.scratch }), 'apple')).toEqual(['a'])
})

test('pages follow one another, and a cursor serves only its own search', async () => {
  const { ctx } = await bootApp()
  await storeSession(ctx, { id: 'long' }, ...Array.from({ length: 25 }, (_, at) => `apple ${at}`))
  for (const id of ['b', 'c']) await storeSession(ctx, { id }, 'apple')
  const first = await ctx.sessionQuery.searchEvents({ sessionId: 'long', query: 'apple' })
  const rest = await ctx.sessionQuery.searchEvents({ sessionId: 'long', query: 'apple', cursor: first.nextCursor })
  expect([first.items.length, rest.items.length, rest.items[0].snippet, rest.nextCursor]).toEqual([
    20,
    5,
    'apple 20',
    undefined,
  ])

  const request = { query: 'apple', sessionIds: ['c', 'unknown', 'long', 'b'], limit: 2 }
  const page = await ctx.sessionQuery.searchSessions(request)
  const next = await ctx.sessionQuery.searchSessions({ ...request, cursor: page.nextCursor })
  expect([...page.items, ...next.items].map(({ sessionId }) => sessionId)).toEqual(['c', 'long', 'b'])
  for (const wrong of [{ query: 'pear', cursor: page.nextCursor }, { cursor: 'made up' }, { limit: 101 }]) {
    await expect(ctx.sessionQuery.searchSessions({ ...request, ...wrong })).rejects.toMatchObject({
      code: 'SEARCH_INVALID',
    })
  }
})

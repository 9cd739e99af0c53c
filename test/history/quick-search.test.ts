/** The search that does not look at every log. Each step comes seconds after the last, so that no file counts as just changed. */
import { appendFileSync, cpSync, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { userMessage } from '../../src/session/messages.ts'
import type { Session } from '../../src/session/session.ts'
import { entryLine } from '../../src/storage/service.ts'
import { searchable } from '../../src/history/query/service.ts'
import { visibleSessions } from '../../src/view/tree/derive.ts'
import { BACKENDS, bootApp } from '../storage/support.ts'
import { addTurn, storeSession, storeTurn } from './logs.ts'

async function setUp(patches: object[] = BACKENDS.plain) {
  const app = await bootApp({ patches })
  const writer = (await bootApp({ patches, scratch: app.scratch })).ctx
  const realNow = Date.now
  let ahead = 0
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => realNow() + ahead)
  onTestFinished(() => {
    clock.mockRestore()
  })
  const wait = (ms: number) => {
    ahead += ms
  }
  const changes = vi.spyOn(app.ctx.sessionPersistence, 'changes')
  const results = (query: string, limit = Infinity, archivedSessionIds: string[] = []) => {
    wait(2100)
    return app.ctx.sessionQuery.findSessions({ query, limit, archivedSessionIds, quick: true })
  }
  const found = async (query: string) => (await results(query)).map(({ session }) => session.id).sort()
  const lookedAt = async () => {
    const { complete, revisions } = await changes.mock.results.at(-1)!.value
    return complete ? 'all' : [...revisions.keys()]
  }
  const pathOf = ({ header }: Session) => writer.sessionPersistence.locate(header)!.path
  const [a, b] = [await storeSession(writer, { id: 'a' }, 'apple'), await storeSession(writer, { id: 'b' }, 'banana')]
  expect(await found('apple')).toEqual(['a'])
  return { app, writer, a, b, wait, results, found, lookedAt, pathOf, root: writer.sessionPersistence.root }
}

function appendUnmarked(path: string, session: Session, prompt: string) {
  const from = session.length
  addTurn(session, { prompt })
  appendFileSync(path, session.entriesFrom(from).map(entryLine).join(''))
}

test('it looks only at the logs that were written or have come or gone', async () => {
  const { writer, a, b, found, lookedAt, pathOf } = await setUp()
  expect([await found('banana'), await lookedAt()]).toEqual([['b'], []])
  await storeTurn(writer, a, { prompt: 'cherry' })
  await storeSession(writer, { id: 'c/d' }, 'cherry')
  rmSync(dirname(pathOf(b)), { recursive: true })
  expect([await found('cherry'), ((await lookedAt()) as string[]).sort(), await found('banana')]).toEqual([
    ['a', 'c/d'],
    ['a', 'b', 'c/d'],
    [],
  ])
})

test('a writer that goes on after its mark was read is followed, until it lets go or dies', async () => {
  const { writer, found, lookedAt } = await setUp()
  const { session } = (await writer.agents.open('a')).agent
  const say = (text: string) => {
    session.append('user/message', userMessage(text), { surfaceOp: 'append' })
    return writer.sessions.flush(session)
  }
  await writer.sessions.write(session, async () => {
    await say('cherry')
    expect([await found('cherry'), await found('damson')]).toEqual([['a'], []])
    await say('damson')
  })
  expect([await found('damson'), await found('damson'), await lookedAt()]).toEqual([['a'], ['a'], []])
})

test('a log that is copied in by hand is found, even if a search came between its folder and its file', async () => {
  const { found, root } = await setUp()
  const elsewhere = (await bootApp({ patches: BACKENDS.plain })).ctx
  for (const [id, cwd] of [
    ['near', undefined],
    ['far', '/new-project'],
  ]) {
    const { path } = elsewhere.sessionPersistence.locate(
      (await storeSession(elsewhere, { id: id!, ...(cwd && { cwd }) }, `cherry ${id}`)).header,
    )!
    const target = path.replace(elsewhere.sessionPersistence.root, root)
    mkdirSync(dirname(target), { recursive: true })
    expect(await found(`cherry ${id}`)).toEqual([])
    cpSync(path, target)
    expect(await found(`cherry ${id}`)).toEqual([id])
  }
})

test('what another program does to a log never leaves a stale result, and is found within the hour or by a full search', async () => {
  const { app, a, b, wait, found, pathOf } = await setUp()
  appendUnmarked(pathOf(a), a, 'cherry')
  wait(60 * 60_000)
  expect(await found('cherry')).toEqual(['a'])
  appendUnmarked(pathOf(a), a, 'damson')
  expect(await app.ctx.sessionQuery.findSessions({ query: 'damson', limit: 1, archivedSessionIds: [] })).toHaveLength(1)
  rmSync(pathOf(b))
  expect(await found('banana')).toEqual([])
})

test.each<[string, (marks: string) => void]>([
  [
    'deleted',
    marks => {
      rmSync(marks)
    },
  ],
  [
    'overwritten',
    marks => {
      writeFileSync(marks, 'b\nb\nb\nb\n')
    },
  ],
])('nothing is missed when the marks are %s', async (_, spoil) => {
  const { writer, a, found, root } = await setUp()
  await storeTurn(writer, a, { prompt: 'cherry' })
  spoil(join(root, '.marks'))
  expect(await found('cherry')).toEqual(['a'])
})

test('marks that have grown large start afresh, and marks that cannot be written hold up no writer', async () => {
  const { writer, a, found, root } = await setUp()
  const marks = join(root, '.marks')
  appendFileSync(marks, 'b\n'.repeat(200_000))
  await found('apple')
  await storeTurn(writer, a, { prompt: 'cherry' })
  expect([existsSync(marks), await found('cherry')]).toEqual([false, ['a']])
  mkdirSync(marks)
  await found('apple')
  await storeTurn(writer, a, { prompt: 'damson' })
  expect([statSync(marks).isDirectory(), await found('damson')]).toEqual([true, ['a']])
})

test('a slow indexer that puts an older reading over a newer one does not hide the difference', async () => {
  const { app, writer, a, found } = await setUp()
  await storeTurn(writer, a, { prompt: 'cherry' })
  const { skim } = app.ctx.sessionPersistence
  vi.spyOn(app.ctx.sessionPersistence, 'skim').mockImplementationOnce(async (...args) => {
    const older = await skim(...args)
    await writer.sessionTitle.rename((await writer.agents.open('a')).agent.session, 'Damson')
    await writer.sessionQuery.searchSessions({ query: 'damson' })
    return older
  })
  await found('no such word')
  expect(await found('damson')).toEqual(['a'])
})

test.each(['zstd', 'sqlite'] as const)(
  "with %s logs, results are the list's own lines: visible ones, titles first, then the latest",
  async backend => {
    const { app, writer, results } = await setUp(BACKENDS[backend])
    await storeSession(writer, { id: 'titled' }, 'Cherry pie')
    await storeSession(writer, { id: 'older' }, 'One', { prompt: 'cherry', end: 'open' })
    await storeSession(writer, { id: 'newer' }, 'Two', 'cherry')
    await storeSession(writer, { id: 'child', origin: 'subagent' }, 'cherry')
    await storeSession(writer, { id: 'archived' }, 'cherry')
    await writer.sessionTitle.rename((await writer.agents.open('a')).agent.session, 'Only a cherry title')
    const listed = visibleSessions(await app.ctx.sessionFeed.read())
    const expected = ['titled', 'a', 'newer', 'older'].map(id => ({
      session: listed.find(session => session.id === id),
      hit: id === 'a' ? undefined : expect.objectContaining({ sessionId: id }),
    }))
    for (const query of ['cherry', 'ch']) expect(await results(query, Infinity, ['archived'])).toEqual(expected)
    expect(await results('cherry', 3, ['archived'])).toEqual(expected.slice(0, 3))
  },
)

test('one or two characters are found wherever they stand, be they rare or common', async () => {
  const { writer, found } = await setUp()
  const samples = await fc.sample(
    fc.string({ unit: fc.constantFrom(...'abcdefghijXY"*é😀 '), minLength: 30, maxLength: 40 }),
    {
      numRuns: 12,
      seed: 3,
    },
  )
  const texts = samples.map((text, at) => `${text}${'qrstuvwz{}[]'[at]}`)
  for (const [at, text] of texts.entries()) await storeSession(writer, { id: `s${at}` }, { prompt: '0', reply: text })
  for (const query of [
    ...texts.flatMap(text => [[...text].slice(-2).join('').trim(), text.at(-1)!]),
    'j',
    '"*',
    '😀',
    'xé',
    '~',
  ]) {
    expect(await found(query), query).toEqual(
      texts
        .flatMap((text, at) => (searchable(text).toLowerCase().includes(query.toLowerCase()) ? `s${at}` : []))
        .sort(),
    )
  }
})

test('a log that cannot be read hides no other, and is tried again', async () => {
  const { app, writer, a, b, found } = await setUp()
  for (const session of [a, b]) await storeTurn(writer, session, { prompt: 'cherry' })
  vi.spyOn(app.ctx.sessionPersistence, 'skim').mockRejectedValueOnce(new Error('EACCES: permission denied'))
  expect([await found('cherry'), await found('cherry')]).toEqual([['b'], ['a', 'b']])
})

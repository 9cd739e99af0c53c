import { mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { bootApp, says, type TestApp } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'
import { storeSession } from './logs.ts'

const fileOf = (app: TestApp) => join(app.scratch.home, 'storages', 'workspace.json')
const store = (app: TestApp, version: number, global: object, workspaces = {}) =>
  writeFiles(app.scratch.home, {
    'storages/workspace.json': JSON.stringify({ unit: { name: 'workspace', version }, global, tables: { workspaces } }),
  })
const record = (path: string, sessionIds: string[]) => ({
  path,
  title: path,
  sessionIds,
  createdAt: '2026-01-01T00:00:00.000Z',
  updatedAt: '2026-01-01T00:00:00.000Z',
})

test('archiving twice writes once and raises one event, and the set survives a restart and other writes', async () => {
  const app = await bootApp()
  const registry = app.ctx.workspaceRegistry
  await storeSession(app.ctx, { id: 'a' }, 'One')
  const pushed: unknown[] = []
  app.ctx.on('workspace/archived', ids => pushed.push(ids))
  expect(await registry.archiveSession('a')).toEqual({ archivedSessionIds: ['a'] })
  const written = statSync(fileOf(app))
  expect(await registry.archiveSession('a')).toEqual({ archivedSessionIds: ['a'] })
  expect(statSync(fileOf(app))).toMatchObject({ ino: written.ino, mtimeMs: written.mtimeMs })
  await registry.archiveSession(app.session.id)
  await registry.delete((await registry.create(app.workspace)).id)
  expect(pushed).toEqual([['a'], ['a', app.session.id]])

  const again = await bootApp({ scratch: app.scratch })
  expect(await again.ctx.workspaceRegistry.list()).toEqual({ items: [], archivedSessionIds: ['a', app.session.id] })
  expect(JSON.parse(readFileSync(fileOf(app), 'utf8')).unit).toEqual({ name: 'workspace', version: 2 })
})

test('only a definite miss is an unknown session', async () => {
  const { ctx } = await bootApp()
  const miss = { name: 'WorkspaceUnknownSessionError', code: 'session-not-found', sessionId: 'nope' }
  await expect(ctx.workspaceRegistry.archiveSession('nope')).rejects.toMatchObject(miss)
  await expect(ctx.workspaceRegistry.unarchiveSession('nope')).rejects.toMatchObject(miss)
  vi.spyOn(ctx.sessionPersistence, 'listRevisions').mockRejectedValue(new Error('The disk is gone'))
  await expect(ctx.workspaceRegistry.archiveSession('nope')).rejects.toThrow('The disk is gone')
  expect((await ctx.workspaceRegistry.list()).archivedSessionIds).toEqual([])
})

test('two windows that archive at once lose nothing, and each hears of the other', async () => {
  const one = await bootApp()
  const two = await bootApp({ scratch: one.scratch })
  const ids = ['a', 'b', 'c', 'd', 'e', 'f']
  for (const id of ids) await storeSession(one.ctx, { id }, 'Hello')
  await Promise.all(ids.map((id, at) => [one, two][at % 2].ctx.workspaceRegistry.archiveSession(id)))
  expect((await one.ctx.workspaceRegistry.list()).archivedSessionIds.toSorted()).toEqual(ids)

  let heard: readonly string[] = []
  one.ctx.on('workspace/archived', set => {
    heard = set
  })
  await one.ctx.workspaceRegistry.watch()
  const { archivedSessionIds } = await two.ctx.workspaceRegistry.unarchiveSession('c')
  await expect.poll(() => heard).toEqual(archivedSessionIds)
})

test('one workspace for each real path, new ones first, and a deleted one stays deleted', async () => {
  const { ctx, scratch, workspace } = await bootApp()
  const registry = ctx.workspaceRegistry
  const [link, other] = [join(scratch.dir, 'link'), join(scratch.dir, 'other')]
  symlinkSync(workspace, link, 'junction')
  mkdirSync(other)
  const sessions = [workspace, link, other, join(scratch.dir, 'gone'), undefined].map((cwd, at) => ({
    id: `s${at}`,
    cwd,
    createdAt: at,
  }))
  const shape = async () => (await registry.list()).items.map(({ title, sessionIds }) => [title, ...sessionIds])
  await registry.adopt(sessions)
  await registry.adopt([...sessions, { id: 'late', cwd: workspace, createdAt: 9 }])
  expect(await shape()).toEqual([
    ['other', 's2'],
    ['project', 'late', 's1', 's0'],
  ])

  const project = await registry.create(link)
  expect([await registry.resolveByPath(link), await registry.get(project.id)]).toEqual([project, project])
  await registry.insertBefore(project.id, (await registry.resolveByPath(other))?.id)
  expect((await shape()).map(([title]) => title)).toEqual(['project', 'other'])
  await expect(registry.insertBefore('nope')).rejects.toMatchObject({ code: 'workspace-not-found' })

  expect([await registry.delete(project.id), await registry.delete(project.id)]).toEqual([true, false])
  await registry.adopt(sessions)
  expect(await shape()).toEqual([['other', 's2']])
  await registry.create(workspace, 'Mine')
  await registry.adopt(sessions)
  expect(await shape()).toEqual([
    ['Mine', 's1', 's0'],
    ['other', 's2'],
  ])
})

test('an old file has an empty archive, and a half-done change or a second owner is put right', async () => {
  const app = await bootApp()
  store(
    app,
    2,
    {
      initialized: true,
      workspaceIds: ['w1', 'lost', 'w2'],
      pendingMutation: { operation: 'create', workspaceId: 'half' },
    },
    {
      w1: record('/one', ['a']),
      w2: record('/two', ['a', 'b']),
      half: record('/half', []),
    },
  )
  expect(await app.ctx.workspaceRegistry.list()).toMatchObject({
    items: [
      { id: 'w1', sessionIds: ['a'] },
      { id: 'w2', sessionIds: ['b'] },
    ],
    archivedSessionIds: [],
  })
})

test.each([
  ['newer', 3, {}, /version 3/],
  ['damaged', 2, { archivedSessionIds: 'a' }, /archivedSessionIds/],
])('a %s registry is left untouched, and hides no session', async (_, version, global, reason) => {
  const app = await bootApp()
  await storeSession(app.ctx, { id: 'a' }, 'One')
  store(app, version, global)
  const before = readFileSync(fileOf(app))
  await expect(app.ctx.workspaceRegistry.archiveSession('a')).rejects.toThrow(reason)
  expect(await app.ctx.sessionFeed.recent()).toMatchObject([{ id: 'a' }])
  expect(app.logged.join('\n')).toMatch(reason)
  expect(readFileSync(fileOf(app))).toEqual(before)
})

test('a chat is listed and continued, with all its turns, after its window gets another storage folder', async () => {
  const { scratch } = await bootApp()
  const window = (name: string) => ({ storageDir: join(scratch.dir, name) })
  const first = await bootApp({ scratch, app: window('folder'), model: () => says('Done.') })
  await first.send('One')
  await first.send('Two')
  await first.dispose()
  const second = await bootApp({
    scratch,
    app: window('saved-workspace'),
    resume: first.session.id,
    model: [says('Done.')],
  })
  await second.send('Three')
  const terminal = await bootApp({ scratch })
  expect(await terminal.ctx.sessionFeed.recent({ cwd: scratch.workspace })).toMatchObject([
    { id: first.session.id, turns: 3 },
  ])
})

import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import type { History } from '../../src/history/feed/service.ts'
import { bootApp, calls, FOREVER, says } from '../support/app.ts'
import { storeSession } from './logs.ts'

test('recent leaves out subagents, blank and archived sessions, and marks those that failed', async () => {
  const { ctx, workspace } = await bootApp()
  await storeSession(ctx, { id: 'old', cwd: workspace }, 'Explain the \u001b[1mbuild script to me please', 'More')
  await storeSession(ctx, { id: 'child', origin: 'subagent', parentSession: 'old' }, 'Look')
  await storeSession(ctx, { id: 'hidden' }, 'Hide me')
  await storeSession(
    ctx,
    { id: 'error' },
    { prompt: 'Break', end: { kind: 'error', error: { code: 'X', message: 'No' } } },
  )
  await storeSession(ctx, { id: 'stopped' }, { prompt: 'Stop', end: { kind: 'aborted', reason: { kind: 'user' } } })
  await storeSession(
    ctx,
    { id: 'reloaded' },
    { prompt: 'Reload', end: { kind: 'aborted', reason: { kind: 'disposed' } } },
  )
  await storeSession(ctx, { id: 'killed' }, { prompt: 'Crash', end: 'open' })
  await ctx.workspaceRegistry.archiveSession('hidden')
  expect((await ctx.sessionFeed.recent()).map(({ id, status }) => `${id} ${status}`)).toEqual([
    'killed failed',
    'reloaded failed',
    'stopped idle',
    'error failed',
    'old idle',
  ])
  expect(await ctx.sessionFeed.recent({ cwd: workspace, limit: 5 })).toMatchObject([
    { id: 'old', title: 'Explain the build script to', turns: 2 },
  ])
  expect((await ctx.sessionFeed.read()).sessions).toHaveLength(8)
  expect(await ctx.sessionFeed.read()).toBe(await ctx.sessionFeed.read())
})

test('a session recorded under C:\\proj is listed for c:\\proj', async () => {
  const { ctx } = await bootApp()
  await storeSession(ctx, { id: 'a', cwd: 'C:\\Proj' }, 'One')
  await storeSession(ctx, { id: 'b', cwd: '/Proj' }, 'Two')
  expect(await ctx.sessionFeed.recent({ cwd: 'c:\\proj\\' })).toMatchObject([{ id: 'a' }])
  expect(await ctx.sessionQuery.filterSessions({ cwd: 'c:/proj' })).toMatchObject([{ header: { id: 'a' } }])
  expect(await ctx.sessionFeed.recent({ cwd: '/proj' })).toEqual([])
})

test('the sessions of a folder include those in its worktrees', async () => {
  const { ctx } = await bootApp()
  await storeSession(ctx, { id: 'a', cwd: '/proj.worktrees/reins-0a1b2c' }, 'One')
  await storeSession(ctx, { id: 'b', cwd: '/other.worktrees/reins-0a1b2c' }, 'Two')
  for (const cwd of ['/proj', '/proj.worktrees/reins-0a1b2c'])
    expect(await ctx.sessionFeed.recent({ cwd })).toMatchObject([{ id: 'a' }])
})

test('a damaged log is listed as such, beside the others', async () => {
  const { ctx } = await bootApp()
  for (const [id, at] of [
    ['header', 20],
    ['body', -30],
    ['sound', undefined],
  ] as const) {
    const { header } = await storeSession(ctx, { id }, 'Hello')
    await ctx.sessionPersistence.append(id, [
      { type: 'session/title', seq: 6, time: 1, data: { title: id, messageSeqs: [], source: { kind: 'user' } } },
    ])
    const path = ctx.sessionPersistence.locate(header)!.path
    const bytes = readFileSync(path)
    if (at) bytes[at < 0 ? bytes.length >> 1 : at] ^= 0xff
    writeFileSync(path, bytes)
  }
  expect(Object.fromEntries((await ctx.sessionFeed.recent()).map(({ id, damage }) => [id, Boolean(damage)]))).toEqual({
    header: true,
    body: true,
    sound: false,
  })
})

test('a listener follows a session from running to waiting to done, and its workspace takes it in', async () => {
  const app = await bootApp({
    model: [calls('write', { file_path: '../outside.txt', content: 'x' }), says('Done.', { hold: FOREVER })],
  })
  let latest: History | undefined
  app.ctx.sessionFeed.subscribe(history => {
    latest = history
  })
  const { promise: answered, resolve: answer } = Promise.withResolvers()
  app.ctx.on('approval/request', () => answered)
  await expect.poll(() => latest?.sessions).toMatchObject([{ blank: true, status: 'idle' }])
  await app.start('Write outside')
  await expect.poll(() => latest?.sessions).toMatchObject([{ blank: false, status: 'waiting' }])
  answer({ outcome: 'rejected' })
  await expect.poll(() => latest?.sessions).toMatchObject([{ status: 'running' }])
  app.agent.cancel({ kind: 'user' })
  await expect
    .poll(() => latest)
    .toMatchObject({
      sessions: [{ status: 'idle' }],
      workspaces: [{ path: app.workspace, sessionIds: [app.session.id] }],
    })
})

test('an archive that lands while the list is on its way beats that older list', async () => {
  const { ctx } = await bootApp()
  await storeSession(ctx, { id: 'a' }, 'One')
  const list = ctx.workspaceRegistry.list
  vi.spyOn(ctx.workspaceRegistry, 'list').mockImplementationOnce(async () => {
    const stale = await list()
    await ctx.workspaceRegistry.archiveSession('a')
    return stale
  })
  expect((await ctx.sessionFeed.read()).archivedSessionIds).toEqual(['a'])
})

test.each(['it', 'its subagent'])(
  'a session waits for the user in every process while %s asks a question',
  async asker => {
    const app = await bootApp({ model: () => says('Thinking', { hold: FOREVER }) })
    const other = await bootApp({ scratch: app.scratch })
    const { agent } =
      asker === 'it'
        ? app
        : await app.ctx.agents.create({
            meta: { cwd: app.workspace, origin: 'subagent', parentSession: app.session.id },
          })
    for (const busy of new Set([app.agent, agent])) await app.start('Go', busy)
    const statuses = () =>
      Promise.all(
        [app, other].map(async ({ ctx }) => (await ctx.sessionFeed.recent()).map(({ status }) => status).join()),
      )
    await expect.poll(statuses).toEqual(['running', 'running'])
    const answer = Promise.withResolvers<never[]>()
    app.ctx.userQuestions.registerProvider(() => answer.promise)
    void app.ctx.userQuestions.ask({
      agent,
      questions: [{ id: 'a', question: 'Which?' }],
      signal: new AbortController().signal,
    })
    await expect.poll(statuses).toEqual(['waiting', 'waiting'])
    answer.resolve([])
    await expect.poll(statuses).toEqual(['running', 'running'])
  },
)

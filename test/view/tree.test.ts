import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import type { History, SessionSummary } from '../../src/history/feed/service.ts'
import { deriveArchived, deriveFlat, deriveGroups, type SessionNode } from '../../src/view/tree/derive.ts'
import { ageWriter } from '../../src/view/tree/labels.ts'
import { deriveSearchResults } from '../../src/view/tree/search.ts'

const session = (id: string, more: Partial<SessionSummary> = {}): SessionSummary => ({
  id,
  title: `Task ${id}`,
  createdAt: 0,
  updatedAt: 0,
  turns: 1,
  blank: false,
  status: 'idle',
  ...more,
})
const workspace = (path: string, ...sessionIds: string[]) => ({
  id: path,
  path,
  title: path,
  sessionIds,
  createdAt: '',
  updatedAt: '',
})
const outline = (nodes: readonly SessionNode[]): string =>
  nodes.map(({ session: { id }, forks }) => (forks.length ? `${id}(${outline(forks)})` : id)).join(' ')
const groupsOf = (...args: Parameters<typeof deriveGroups>) =>
  deriveGroups(...args).map(group => `${group.workspace?.path ?? 'Ungrouped'}: ${outline(group.sessions)}`)
const idsIn = (nodes: readonly SessionNode[]): string[] =>
  nodes.flatMap(node => [node.session.id, ...idsIn(node.forks)])

const history: History = {
  sessions: [
    session('other', { cwd: '/other' }),
    session('new', { cwd: 'c:/proj' }),
    session('loose'),
    session('inner', { cwd: 'C:\\proj\\src' }),
    ...[
      session('c'),
      session('b2', { parentSession: 'b1' }),
      session('b1', { parentSession: 'b' }),
      session('b'),
      session('a'),
    ].map(each => ({ ...each, cwd: 'C:\\proj' })),
  ],
  workspaces: [
    workspace('/other', 'other'),
    workspace('C:\\proj\\src', 'inner'),
    workspace('/empty', 'gone'),
    workspace('C:\\proj', 'c', 'b2', 'b1', 'b', 'a'),
  ],
  archivedSessionIds: [],
}

test("this window's folder comes first however Windows spells it, with forks under their parent", () => {
  expect(groupsOf(history, { roots: ['c:\\proj'] })).toEqual([
    'C:\\proj: new c b(b1(b2)) a',
    'C:\\proj\\src: inner',
    '/other: other',
    'Ungrouped: loose',
  ])
  expect(outline(deriveFlat(history, { roots: ['c:\\proj'] }))).toBe('new inner c b(b1(b2)) a other loose')
})

test('archiving a parent keeps its forks in sight', () => {
  const without = (...archivedSessionIds: string[]) => ({ ...history, archivedSessionIds })
  expect(groupsOf(without('b1'))).toContain('C:\\proj: new c b(b2) a')
  expect(groupsOf(without('b', 'c'))).toContain('C:\\proj: new b1(b2) a')
  expect(deriveArchived(without('b', 'gone', 'c')).map(({ id }) => id)).toEqual(['c', 'b'])
})

test('groups, the flat list and search show the same sessions, each once, whatever the parents are', async () => {
  const id = fc.constantFrom(...'abcdefgh')
  const summary = fc.record(
    {
      id,
      blank: fc.boolean(),
      parentSession: id,
      origin: fc.constant('subagent' as const),
      cwd: fc.constantFrom('/x', '/y'),
    },
    { requiredKeys: ['id', 'blank'] },
  )
  await fc.assert(
    fc.property(
      fc.uniqueArray(summary, { selector: each => each.id }),
      fc.array(id),
      fc.array(id),
      fc.array(id),
      id,
      (facts, x, y, archivedSessionIds, currentId) => {
        const sessions = facts.map(each => session(each.id, each))
        const state = { sessions, workspaces: [workspace('/x', ...x), workspace('/y', ...y)], archivedSessionIds }
        const expected = sessions
          .filter(
            each => !each.origin && !archivedSessionIds.includes(each.id) && (!each.blank || each.id === currentId),
          )
          .map(each => each.id)
          .sort()
        const hits = sessions.map(each => ({ sessionId: each.id, seq: 0, type: 'user/message', snippet: '' }))
        expect(
          deriveGroups(state, { currentId })
            .flatMap(group => idsIn(group.sessions))
            .sort(),
        ).toEqual(expected)
        expect(idsIn(deriveFlat(state, { currentId, roots: ['/y'] })).sort()).toEqual(expected)
        expect(
          deriveSearchResults(state, 'task', [], currentId)
            .map(result => result.session.id)
            .sort(),
        ).toEqual(expected)
        expect(
          deriveSearchResults(state, 'content', hits, currentId)
            .map(result => result.session.id)
            .sort(),
        ).toEqual(expected)
      },
    ),
    { numRuns: 300 },
  )
})

test('ages are short', () => {
  const age = ageWriter('en', 1e12)
  expect([-5, 0.5, 5, 90, 3 * 1440].map(minutes => age(1e12 - minutes * 60_000))).toEqual([
    'now',
    'now',
    '5m ago',
    '1h ago',
    '3d ago',
  ])
})

test('a session in a worktree is listed under its project, even if the worktree has a workspace', () => {
  const [old, fresh] = ['/proj.worktrees/reins-0a1b2c', '/proj.worktrees/reins-3d4e5f']
  const sessions = [session('fresh', { cwd: fresh }), session('old', { cwd: old }), session('main', { cwd: '/proj' })]
  const workspaces = [workspace(old, 'old'), workspace('/proj', 'main')]
  expect(groupsOf({ ...history, sessions, workspaces })).toEqual(['/proj: fresh old main'])
})

test("a worktree of this window's folder counts as this window's", () => {
  const sessions = [session('other', { cwd: '/other' }), session('tree', { cwd: '/proj.worktrees/reins-0a1b2c' })]
  expect(outline(deriveFlat({ ...history, sessions }, { roots: ['/proj'] }))).toBe('tree other')
})

/** What the lists of sessions show: groups, the flat list and the archive. */
import { sessionVisible, type History, type SessionSummary } from '../../history/feed/service.ts'
import { folderKey, type Workspace } from '../../history/workspace/service.ts'
import { mainFolderOf, worktreeAt } from '../../orchestration/worktrees/service.ts'

export interface SessionNode {
  readonly session: SessionSummary
  readonly forks: readonly SessionNode[]
}
export interface SessionGroup {
  /** Undefined for the sessions that have none. */
  readonly workspace: Workspace | undefined
  /** It is an open folder, or lies in one. */
  readonly here: boolean
  readonly sessions: readonly SessionNode[]
}

export interface Viewpoint {
  /** The open folders, in every spelling that a session may have recorded. */
  readonly roots?: readonly string[]
  /** The session on screen, which is listed even while it is blank. */
  readonly currentId?: string | undefined
}

export function visibleSessions(history: History, currentId?: string): SessionSummary[] {
  const archived = new Set(history.archivedSessionIds)
  return history.sessions.filter(session => sessionVisible(session, archived, currentId))
}

/** The open folders first, then the registry's order, then Ungrouped. Empty groups are left out. */
export function deriveGroups(history: History, { roots = [], currentId }: Viewpoint = {}): SessionGroup[] {
  const unplaced = new Map(visibleSessions(history, currentId).map(session => [session.id, session]))
  const take = (id: string): SessionSummary[] => {
    const session = unplaced.get(id)
    unplaced.delete(id)
    return session ? [session] : []
  }
  // A worktree that has a workspace of its own is still listed under its project.
  const folders = new Set(history.workspaces.map(({ path }) => folderKey(path)))
  const projects = history.workspaces.filter(
    ({ path }) => !worktreeAt(path) || !folders.has(folderKey(mainFolderOf(path))),
  )
  const members = projects.map(workspace => ({
    workspace,
    owned: workspace.sessionIds.flatMap(take),
    fresh: [] as SessionSummary[],
  }))
  // A session that the registry has not taken in yet is shown where it will go.
  const byFolder = new Map(members.map(member => [folderKey(member.workspace.path), member.fresh]))
  const ungrouped: SessionSummary[] = []
  for (const session of unplaced.values())
    (byFolder.get(folderKey(mainFolderOf(session.cwd ?? ''))) ?? ungrouped).push(session)

  const rank = ranker(roots)
  const nest = nester(history)
  const groups: SessionGroup[] = members
    .sort((a, b) => rank(a.workspace.path) - rank(b.workspace.path))
    .map(({ workspace, owned, fresh }) => ({
      workspace,
      here: rank(workspace.path) < ELSEWHERE,
      sessions: nest([...fresh, ...owned]),
    }))
  return [...groups, { workspace: undefined, here: false, sessions: nest(ungrouped) }].filter(
    ({ sessions }) => sessions.length,
  )
}

/** The sessions of the open folders first; within each part, the most recently active. */
export function deriveFlat(history: History, { roots = [], currentId }: Viewpoint = {}): SessionNode[] {
  const rank = ranker(roots)
  const visible = visibleSessions(history, currentId)
  const here = new Set(visible.filter(({ cwd }) => rank(cwd) < ELSEWHERE))
  return nester(history)([...here, ...visible.filter(session => !here.has(session))])
}

/** The last one archived first. */
export function deriveArchived({ sessions, archivedSessionIds }: History): SessionSummary[] {
  const byId = new Map(sessions.map(session => [session.id, session]))
  return archivedSessionIds.flatMap(id => byId.get(id) ?? []).reverse()
}

const ELSEWHERE = Number.MAX_SAFE_INTEGER

/** Ranks an open folder by its place, a folder inside one after those, and any other as `ELSEWHERE`. */
function ranker(roots: readonly string[]): (path: string | undefined) => number {
  const keys = roots.map(folderKey)
  return path => {
    const key = folderKey(mainFolderOf(path ?? ''))
    if (keys.includes(key)) return keys.indexOf(key)
    return keys.some(root => key.startsWith(`${root}/`)) ? keys.length : ELSEWHERE
  }
}

/** Puts each fork under its nearest ancestor in the list. A family stands where its first member does. */
function nester(history: History): (sessions: readonly SessionSummary[]) => SessionNode[] {
  const parents = new Map(history.sessions.map(({ id, parentSession }) => [id, parentSession]))
  // Logs from elsewhere can name each other as parents. Such a ring is cut where it closes.
  const checked = new Set<string>()
  for (const start of parents.keys()) {
    const path = new Set<string>()
    for (let id: string | undefined = start; id !== undefined && !checked.has(id); id = parents.get(id)) {
      checked.add(id)
      path.add(id)
      if (path.has(parents.get(id) ?? '')) parents.set(id, undefined)
    }
  }
  return sessions => {
    const nodes = new Map(sessions.map(session => [session.id, { session, forks: [] as SessionNode[] }]))
    const top: SessionNode[] = []
    const placed = new Set<SessionNode>()
    for (let node of nodes.values()) {
      while (!placed.has(node)) {
        placed.add(node)
        let id = parents.get(node.session.id)
        while (id !== undefined && !nodes.has(id)) id = parents.get(id)
        const parent = id === undefined ? undefined : nodes.get(id)
        const siblings = parent?.forks ?? top
        siblings.push(node)
        node = parent ?? node
      }
    }
    return top
  }
}

/**
 * `ctx.workspaceRegistry`: the folders that group sessions, and the set of archived sessions. Every window and the CLI
 * share it. Writes run one at a time, across processes, and one that changes nothing writes nothing and raises no
 * event. Throws `session-not-found`, `workspace-not-found`, and what its storage domain throws.
 */
import { ReinsError } from '../../base/errors.ts'

export interface Workspace {
  readonly id: string
  /** A real path. */
  readonly path: string
  readonly title: string
  /** In display order. An archived session keeps its place. */
  readonly sessionIds: readonly string[]
  readonly createdAt: string
  readonly updatedAt: string
}

/** Always the whole set. */
export interface ArchiveState {
  readonly archivedSessionIds: readonly string[]
}
export interface WorkspaceList extends ArchiveState {
  readonly items: readonly Workspace[]
}

export interface WorkspaceRegistry {
  /** The workspace of that folder, made and put first if there is none. */
  create(path: string, title?: string): Promise<Workspace>
  get(id: string): Promise<Workspace | undefined>
  list(): Promise<WorkspaceList>
  /** Its sessions become ungrouped. No file and no log is touched. */
  delete(id: string): Promise<boolean>
  /** Moves a workspace before another, or to the end. */
  insertBefore(id: string, beforeId?: string): Promise<void>
  resolveByPath(path: string): Promise<Workspace | undefined>
  /** Puts each session that has no workspace into that of its folder, which is made unless it was deleted. */
  adopt(
    sessions: readonly { readonly id: string; readonly cwd?: string | undefined; readonly createdAt: number }[],
  ): Promise<void>
  archiveSession(sessionId: string): Promise<ArchiveState>
  unarchiveSession(sessionId: string): Promise<ArchiveState>
  /** Records places that hold logs, so that every window and the CLI list them. */
  addLogRoots(roots: readonly string[]): Promise<void>
  /** From now on, other processes' changes raise events at once. Otherwise they do at the next read. */
  watch(): Promise<void>
}

export class WorkspaceUnknownSessionError extends ReinsError {
  override name = 'WorkspaceUnknownSessionError'
  readonly sessionId: string

  constructor(sessionId: string) {
    super('session-not-found', `No session has the id ${sessionId}.`)
    this.sessionId = sessionId
  }
}

const WINDOWS_PATH = /^(?:[A-Za-z]:(?:[/\\]|$)|\\\\)/

/** Equal for two spellings of one folder. Windows ignores case and takes either slash. */
export function folderKey(path: string): string {
  return (WINDOWS_PATH.test(path) ? path.toLowerCase().replaceAll('\\', '/') : path).replace(/(?<=.)\/+$/, '')
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    workspaceRegistry: WorkspaceRegistry
  }
  interface Events {
    /** The archive set changed, here or in another process. A view that shows one of these goes back to New Session. */
    'workspace/archived'(archivedSessionIds: readonly string[]): void
    /** The workspaces, their order or their sessions changed. */
    'workspace/changed'(items: readonly Workspace[]): void
  }
}

/**
 * `ctx.sessionFeed`: a summary of every session, live or stored, from this process or another. Reads run one at a time.
 * A log or a registry that cannot be read hides no other session, and is reported without a throw.
 */
import type { ArchiveState, Workspace } from '../workspace/service.ts'

/** `waiting` is for the user's answer; `failed` means that the last turn ended in an error or was cut off. */
export type SessionStatus = 'idle' | 'running' | 'waiting' | 'failed'

export interface SessionSummary {
  readonly id: string
  /** Empty until someone has written to the session or named it. */
  readonly title: string
  readonly cwd?: string | undefined
  readonly createdAt: number
  /** When a turn last began or ended. */
  readonly updatedAt: number
  readonly parentSession?: string | undefined
  readonly origin?: 'subagent' | undefined
  readonly turns: number
  /** Nothing was ever said in it. */
  readonly blank: boolean
  readonly status: SessionStatus
  /** Why the log could not be read to its end. */
  readonly damage?: string | undefined
}

/** Whole and unfiltered: apply `sessionVisible` before showing it. */
export interface History extends ArchiveState {
  /** Most recently active first. */
  readonly sessions: readonly SessionSummary[]
  readonly workspaces: readonly Workspace[]
}

export interface SessionFeed {
  /** As it is now. The same object comes back while nothing has changed. */
  read(): Promise<History>
  /** The visible sessions, most recently active first. With `cwd`, only those of that folder. */
  recent(filter?: { readonly cwd?: string | undefined; readonly limit?: number }): Promise<SessionSummary[]>
  /** Gets the history once it is read, and after each change. Storage is polled while anyone listens, so stop when hidden. */
  subscribe(listener: (history: History) => void): () => void
}

/** The one rule for groups, flat lists and search. */
export function sessionVisible(session: SessionSummary, archived: ReadonlySet<string>, currentId?: string): boolean {
  return session.origin !== 'subagent' && !archived.has(session.id) && (!session.blank || session.id === currentId)
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionFeed: SessionFeed
  }
}

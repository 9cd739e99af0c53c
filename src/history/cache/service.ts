/**
 * `ctx.sessionProjectionCache`: projections of stored sessions, kept so that a list need not read every log. Losing it
 * loses nothing. Calls may overlap. A cache that cannot be read or saved only warns; `coldSnapshot` throws
 * `SESSION_NOT_FOUND`.
 */
import type { SessionHeader } from '../../session/header.ts'
import type { ProjectionSnapshot } from '../../session/projections/service.ts'
import type { Session } from '../../session/session.ts'

export interface ColdSnapshot extends ProjectionSnapshot {
  readonly header: SessionHeader
  /** Why the log could not be read to its end. */
  readonly damage?: string | undefined
}

export interface SessionProjectionCache {
  /** What the cache holds, however far behind the log. It reads no log. */
  cachedSnapshot(header: SessionHeader): Promise<ProjectionSnapshot | undefined>
  /** The cache, brought up to the end of the stored log. With `keys`, only those values. */
  coldSnapshot(id: string, keys?: readonly string[]): Promise<ColdSnapshot>
  /** `coldSnapshot` of every stored session that has a readable header. Only logs that changed are read. */
  coldSnapshots(keys?: readonly string[]): Promise<ColdSnapshot[]>
  /** Flushes the log, then saves the session's states. A failure only warns. */
  write(session: Session): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionProjectionCache: SessionProjectionCache
  }
}

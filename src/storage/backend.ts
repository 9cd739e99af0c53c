/** What a storage format has to provide. Batching, locking, checking and repair are the same for all. */
import type { SessionHeader } from '../session/header.ts'
import type { LogEntry } from '../session/entries.ts'
import type { Damage, SessionPersistence, SnapshotFilter } from './service.ts'

/** Where new logs go. It is apart from `LogStore` so that a new session loads no code for reading. */
export interface LogBackend extends Pick<SessionPersistence, 'root' | 'locate'> {
  /** Nothing exists until the writer's first append, which never overwrites. */
  create(header: SessionHeader): LogWriter
}

export interface LogWriter {
  /** Resolves to the new end once durable. A failure leaves the log's events as they were. With `mayBlock`, nothing else needs this thread meanwhile. */
  append(entries: readonly LogEntry[], mayBlock?: boolean): Promise<LogEnd>
  close(): void
}

export interface LogEnd {
  /** Opaque. A later scan starts here, if the log still holds what came before. */
  readonly cursor: string
  /** What an unfinished write left after the cursor, and the whole lines in it, which the scan has given too. */
  readonly torn?: { readonly bytes: number; readonly lines: string }
}

export interface LogHead {
  readonly header: SessionHeader
  readonly damage?: Damage
}

export interface LogScan {
  readonly revision: string
  head(): LogHead
  /** False if the scan starts at the cursor. */
  readonly restarted: boolean
  /** Gives runs of whole JSON lines, and throws where the log is damaged. */
  readonly batches: Iterable<string>
  /** How far `batches` has got. */
  end(): LogEnd
}

export interface LogStat {
  readonly revision: string
  readonly updatedAt: number
}
export interface ListedLog extends LogStat {
  readonly log: StoredLog
}

export interface StoredLog {
  readonly id: string
  readonly root: string
  readonly path: string
  /** Undefined once the log has gone. */
  stat(): LogStat | undefined
  /** A header that cannot be read gives a stand-in. */
  head(): Promise<LogHead>
  /** Why the log must not be continued even if all of it is sound. */
  superseded(): Damage | undefined
  /** A `tolerant` scan is quicker, and may pass over damage that changes no line. Nothing may be written on its word. */
  scan(cursor?: string, tolerant?: boolean): Promise<LogScan>
  /** Its first append saves and cuts a torn tail. It fails with `SESSION_DIVERGED` if the log no longer ends at `end`. */
  writer(end: LogEnd): LogWriter
}

export interface Survey {
  /** JSON, for the next survey. */
  readonly state: unknown
  /** The sessions that have come or gone since the last, or that a writer has taken. Without `sufficient`, every one. */
  readonly ids: readonly string[]
  /** False if there is no telling what happened since. */
  readonly sufficient: boolean
}

export interface ListOptions {
  /** Sessions that were started elsewhere may be left out. */
  readonly cwd?: string | undefined
  /** The caller will open every log anyway, so one may be given unchecked, with no revision or time. It may then not exist. */
  readonly presume?: boolean
  readonly onUnread?: SnapshotFilter['onUnread']
}

/** The logs under one root. */
export interface LogStore {
  find(id: string): StoredLog | undefined
  list(options: ListOptions): Iterable<ListedLog>
  /** For a store that is slow to list. */
  survey?(earlier: unknown): Survey
  close?(): void
}

export function isDatabase(root: string): boolean {
  return root.endsWith('.sqlite')
}

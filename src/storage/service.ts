/**
 * `ctx.sessionPersistence`: the seam that keeps session logs. What was flushed is durable, a log only grows, and a damaged one
 * is never changed. A new session leaves no log until it has had input. Operations on one id run one at a time, and one
 * process writes a session at a time. Throws `SESSION_NOT_FOUND`, `SESSION_ALREADY_EXISTS`, `SESSION_CORRUPT`,
 * `SESSION_FORMAT_UNSUPPORTED` and `SESSION_WRITE_FAILED`; `sessions.hold` and `sessions.write` also throw `SESSION_BUSY`
 * (another process is writing) and `SESSION_DIVERGED`.
 */
import { codeOf } from '../base/errors.ts'
import type { Phrase } from '../base/phrase.ts'
import type { SessionEvent, SessionEventType } from '../session/events.ts'
import type { SessionHeader } from '../session/header.ts'
import type { LogEntry } from '../session/entries.ts'
import type { Session } from '../session/session.ts'

export const DEFAULT_WRITE_BATCH_MAX_DELAY_MS = 200
export const DEFAULT_PREPARED_SESSION_CACHE_SIZE = 5

/** Why a log can be read but not continued. Such a log is never modified. */
export interface Damage {
  /** `unsupported` is a sound log that holds something this version does not know. */
  readonly kind: 'corrupt' | 'unsupported'
  /** A sentence for the user. */
  readonly message: string
  /** What `message` was spelt from. */
  readonly shown?: Phrase
}

/** The live process, other than this one, that is writing a session. */
export interface SessionWriter {
  readonly pid: number
  /** Such as "a terminal (process 4242)". */
  readonly description: Phrase
}

export interface SessionSnapshot {
  readonly header: SessionHeader
  /** Opaque; it changes whenever the log does. */
  readonly revision: string
  readonly updatedAt: number
  /** The file that holds the log. */
  readonly path: string
  readonly writer?: SessionWriter
  /** Set when the header itself is unreadable; `header` is then a stand-in. Only `inspect` finds other damage. */
  readonly damage?: Damage
}

export interface InspectedSession {
  readonly meta: SessionHeader
  /**
   * The live session if there is one. Otherwise a detached copy that must not be appended to, in which a turn that a
   * crash left open is closed as `interrupted`. Either may grow later.
   */
  readonly session: Session
  /** `session` holds the events up to the last sound one. Offer `sessionTransfer.continueInCopy`. */
  readonly damage?: Damage
  /** While this is set the session is read-only here, and an open turn is really running. */
  readonly writer?: SessionWriter
  /** The bytes of an unfinished write at the end of the log. The next writer saves them beside it. */
  readonly tornBytes?: number
}

export interface SkimmedLog {
  readonly header: SessionHeader
  readonly revision: string
  /** The file that holds the log. */
  readonly path: string
  /** Those of the types asked for. Their payloads have not been checked. */
  readonly events: SessionEvent[]
  /** The number of events in the whole log. */
  readonly length: number
  /** Gives the next skim only what was added since. */
  readonly cursor: string
  /** The skim began at the first event, because there was no cursor or it no longer fits. */
  readonly restarted: boolean
  readonly damage?: Damage
}

export interface LogChanges {
  /** By id, the present revision of each log that may have changed; undefined if it has gone. */
  readonly revisions: ReadonlyMap<string, string | undefined>
  /** Every log was looked at, so any that is not named has gone. */
  readonly complete: boolean
  /** For the next call, in any process. */
  readonly cursor: string
}

/** Gets undefined for a log that cannot be read. The next log waits for it. */
export type SkimListener = (id: string, log: SkimmedLog | undefined) => Promise<void>

export interface SnapshotFilter {
  /** Only the sessions started there. */
  readonly cwd?: string
  /** Only this one, which may be any folder of logs. A database that cannot be read then rejects. */
  readonly root?: string
  /** Told of each folder that may hold logs but cannot be looked into. Without it, that is a warning. */
  readonly onUnread?: (folder: string, error: unknown) => void
}

export interface SessionPersistence {
  /** Where new logs go: a folder, or a `.sqlite` file. Other processes find them once `session-persistence/roots` names it. */
  readonly root: string
  /** `root`, the home's, and those that listeners of `session-persistence/roots` add. */
  roots(): Promise<string[]>
  /** No I/O. Undefined for SQLite. */
  locate(header: SessionHeader): { kind: 'jsonl'; path: string } | undefined
  /** Registers the id and writes nothing. */
  create(header: SessionHeader): Promise<void>
  /** For a session that is not live. Resolves once durable. The entries must continue the stored log. */
  append(id: string, entries: readonly LogEntry[]): Promise<void>
  /**
   * A session that continues the stored log and is not yet live. A damaged log is refused. A turn whose process died is closed;
   * one that another process is running is left alone. Nothing else is written: `session/end-seed` follows at the first hold.
   */
  prepare(id: string): Promise<Session>
  /** Strict. Repairs a stored log on disk; flushes a live session, and rejects if a turn is open. */
  load(id: string): Promise<{ meta: SessionHeader; events: readonly SessionEvent[] }>
  /** Tolerant, and never writes. */
  inspect(id: string): Promise<InspectedSession>
  /** Like `inspect`, for a log file anywhere. With `finished`, as for an import, a last line that lacks only its line break is no torn tail. */
  inspectFile(path: string, options?: { readonly finished?: boolean }): Promise<InspectedSession>
  /**
   * Calls `listener` with a first view, and again whenever another process writes the session, takes it or lets it go.
   * `view.session` is the same object, grown, unless the log had to be read anew or the session went live or was disposed here.
   * A live session also announces what it takes in through `session/entries`. Returns the way to stop.
   */
  watch(id: string, listener: (view: InspectedSession) => void): () => void
  /** The sound stored entries from `seq` on, with delta runs packed. No closers, no writes. */
  readFrom(id: string, seq: number): Promise<LogEntry[]>
  /** A fast, tolerant read for indexes: it builds no session, and parses only the events of `types`. */
  skim(
    id: string,
    options: { readonly types: readonly SessionEventType[]; readonly cursor?: string | undefined },
  ): Promise<SkimmedLog | undefined>
  /** `skim` from the start of each of these logs, or of every log, in any order, and sooner than one by one. */
  skimAll(ids: readonly string[] | undefined, types: readonly SessionEventType[], each: SkimListener): Promise<void>
  /** Cheap. Undefined while this process, or none, is writing the session. */
  writerOf(id: string): Promise<SessionWriter | undefined>
  /** The revision of every stored session by id. It opens no log. */
  listRevisions(): Promise<Map<string, string>>
  /** One session's revision. The `path` that a skim gave saves looking for its log. */
  revisionOf(id: string, path?: string): Promise<string | undefined>
  /**
   * What may have changed since `cursor`, at the cost of the change alone: all that Reins wrote, and session folders that came or went.
   * What another program did inside a session's folder shows only in a `complete` answer. One is given without a cursor, and at least hourly.
   */
  changes(cursor?: string): Promise<LogChanges>
  /** The stored text, decompressed. */
  readRaw(id: string): Promise<{ meta: SessionHeader; filename: 'session.jsonl'; content: string } | undefined>
  list(): Promise<SessionHeader[]>
  /** Newest first. */
  listSnapshots(filter?: SnapshotFilter): Promise<SessionSnapshot[]>
  /** The top-level session of a folder that was written last. It reads only the headers it needs. */
  latest(cwd: string): Promise<SessionSnapshot | undefined>
}

/** `SQLITE_FULL`, and `SQLITE_IOERR_SHMSIZE`, which is how opening a database fails when its `-shm` file cannot grow. */
const SQLITE_NO_SPACE = [13, 4874]

/** For the `cause` of a `SESSION_WRITE_FAILED`. */
export function isDiskFull(error: unknown): boolean {
  const { errcode = 0, cause } = (error ?? {}) as { errcode?: number; cause?: unknown }
  return (
    ['ENOSPC', 'EDQUOT'].includes(codeOf(error) ?? '') ||
    SQLITE_NO_SPACE.includes(errcode) ||
    (cause !== undefined && isDiskFull(cause))
  )
}

export function headerLine(header: SessionHeader): string {
  return `${JSON.stringify({ type: 'session', ...header, delegationDepth: header.delegationDepth ?? 0 })}\n`
}

export function entryLine(entry: LogEntry): string {
  return `${JSON.stringify(entry)}\n`
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionPersistence: SessionPersistence
  }
  interface Events {
    /** Parallel. Add the other places where logs are kept. Raised for each listing, and for an id that is not under `root`. */
    'session-persistence/roots'(roots: Set<string>): Promise<void> | void
    /** This process has put a new log under `root`. */
    'session-persistence/created'(header: SessionHeader, root: string): void
  }
}

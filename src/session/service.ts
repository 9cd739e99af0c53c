/**
 * `ctx.sessions`, the sessions that are live in this process, and the events that they raise. An id names one live
 * session. Appends are synchronous, and listeners hear them in order. Any number of holders in this process share one
 * hold, which keeps other processes from writing. Throws `SESSION_ALREADY_EXISTS`, `SESSION_NOT_FOUND`,
 * `SESSION_NOT_LIVE`, `INVALID_BOUNDARY` and `OPEN_TURN`; a flush or a hold rejects with what persistence throws.
 */
import type { SessionEvent } from './events.ts'
import type { SessionHeader } from './header.ts'
import type { LogEntry } from './entries.ts'
import type { Session } from './session.ts'

export interface CreateSessionOptions {
  readonly meta?: Partial<Omit<SessionHeader, 'version' | 'id'>>
  /** Earlier events to start from, checked like a stored log. */
  readonly seed?: readonly LogEntry[]
}

export interface SessionStore {
  /** `prepare`, `enter` and `announce` in one. */
  create(id?: string, options?: CreateSessionOptions): Session
  /** A session that nobody knows of yet. */
  prepare(id?: string, options?: CreateSessionOptions): Session
  /** Makes it live: `get` finds it and its appends are heard. */
  enter(session: Session): void
  announce(session: Session): void
  /** Flushes the session and ends its life in this process. Its stored log stays. */
  dispose(session: Session): Promise<void>
  get(id: string): Session | undefined
  list(): Session[]
  /** A new live session with a copy of the source's events up to and including `boundary`. */
  fork(source: Session | string, boundary?: number, childId?: string): Session
  /** Resolves once all that was appended is durable. */
  flush(session: Session): Promise<void>
  /**
   * Becomes the session's one writer across processes, catching up on what another process wrote meanwhile.
   * Holds nest. Releasing the last one flushes.
   */
  hold(session: Session): Promise<() => Promise<void>>
  /** Runs `change` under a hold. Outside a turn, append through this. */
  write<T>(session: Session, change: () => T | Promise<T>): Promise<T>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessions: SessionStore
  }
  interface Events {
    'session/created'(session: Session): void
    'session/disposed'(session: Session): void
    /** Once for each append, with delta runs packed. `stored` entries were written by another process. */
    'session/entries'(session: Session, entries: readonly LogEntry[], stored: boolean): void
    /** Once for each event, every streamed delta included. `session/entries` costs far less. */
    'session/event'(session: Session, event: SessionEvent): void
    /** Parallel. */
    'session/flush'(session: Session): Promise<void> | void
    /** Serial, when the first hold is taken. A throw refuses the hold. */
    'session/hold'(session: Session): Promise<void> | void
    /** Parallel, after the last hold is released and the flush has been tried. */
    'session/release'(session: Session): Promise<void> | void
  }
}

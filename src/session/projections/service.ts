/**
 * `ctx.sessionProjections`: named values that are folded from a session's log. A value depends on the log alone. Every
 * call is synchronous, and only `register` throws: `PROJECTION_EXISTS` or `PROJECTION_INVALID`.
 */
import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { SessionEvent, SessionEventType } from '../events.ts'
import type { Session } from '../session.ts'

/** The value of each projection, by key. Plugins add their own by declaration merging. */
export interface ProjectionMap {
  /** The last title that was logged. */
  title: string | null
}

/** All three functions are synchronous and pure. State is plain JSON, so that it can be cached. */
export interface ProjectionDefinition<State = unknown, Value = unknown> {
  readonly key: string
  /** Checks what `view` returns. */
  readonly schema: StandardSchemaV1<Value>
  /** Raise it when the state or the fold changes: cached states of another version are folded again. */
  readonly stateVersion: number
  /** The only event types that `apply` needs. Without it, `apply` gets every event, each streamed delta included. */
  readonly events?: readonly SessionEventType[]
  init(): State
  /** Returns `state` itself for an event that changes nothing, and never changes it in place. */
  apply(state: State, event: SessionEvent): State
  view(state: State): Value
}

export type ProjectionValues = Readonly<Partial<ProjectionMap> & Record<string, unknown>>

export interface ProjectionSnapshot {
  /** The last event that every value reflects; -1 for an empty log. */
  readonly asOfSeq: number
  readonly values: ProjectionValues
}

/** A unit's state after the event `seq`. */
export interface ProjectionCheckpoint {
  readonly ver: number
  readonly seq: number
  readonly val: unknown
}

export interface ProjectionChange {
  readonly session: Session
  readonly key: string
  readonly value: unknown
  readonly seq: number
}

export interface SessionProjections {
  /** Throws if the key is taken. */
  register<State, Value>(definition: ProjectionDefinition<State, Value>): () => void
  definitions(): readonly ProjectionDefinition[]
  /** With `keys`, only those values. A unit that throws, or breaks its schema, is logged and left out. */
  snapshot(session: Session, keys?: readonly string[]): ProjectionSnapshot
  /** The states behind the snapshot, by key. */
  checkpoint(session: Session): Record<string, ProjectionCheckpoint>
  /** Hears each append after which a unit's state is a new object. */
  onChanged(listener: (change: ProjectionChange) => void): () => void
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionProjections: SessionProjections
  }
}

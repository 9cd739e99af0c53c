/** The entries of a log. A chunk run is a run of streamed deltas held as one entry, in memory as on disk. */
import type { SessionEvent, StepPosition } from './events.ts'
import { deepFreeze, isRecord, isUint } from '../base/json.ts'
import type { DeltaChunk, StreamChunk } from './messages.ts'

interface RunData extends StepPosition {
  readonly index: number
  readonly dt: readonly number[]
}
interface Run<Type, Data> {
  readonly type: Type
  readonly seq0: number
  readonly time0: number
  readonly data: RunData & Data
}

export type ChunkRun =
  | Run<'text-chunks' | 'reasoning-chunks', { readonly texts: readonly string[] }>
  | Run<'tool-call-chunks', { readonly id: string; readonly name?: string; readonly args: readonly string[] }>

/** What a log is made of: one event, or a run that stands for several `assistant/chunk` events. */
export type LogEntry = SessionEvent | ChunkRun

export function isChunkRun(entry: { readonly type?: unknown }): entry is ChunkRun {
  return entry.type === 'text-chunks' || entry.type === 'reasoning-chunks' || entry.type === 'tool-call-chunks'
}

export function piecesOf(run: ChunkRun): readonly string[] {
  return run.type === 'tool-call-chunks' ? run.data.args : run.data.texts
}

export function firstSeqOf(entry: LogEntry): number {
  return isChunkRun(entry) ? entry.seq0 : entry.seq
}

/** The seq that follows the entry. */
export function endSeqOf(entry: LogEntry): number {
  return isChunkRun(entry) ? entry.seq0 + entry.data.dt.length + 1 : entry.seq + 1
}

export function lastTimeOf(entry: LogEntry): number {
  return isChunkRun(entry) ? entry.data.dt.reduce((time, gap) => time + gap, entry.time0) : entry.time
}

/** The delta that a run would hold at a place whose text is `piece`. */
export function deltaOf(run: ChunkRun, piece: string): DeltaChunk {
  const { index } = run.data
  if (run.type !== 'tool-call-chunks')
    return { type: run.type === 'text-chunks' ? 'text-delta' : 'reasoning-delta', index, text: piece }
  const { id, name } = run.data
  return { type: 'tool-call-delta', index, id, ...(name !== undefined && { name }), argumentsDelta: piece }
}

/** The frozen events that an entry stands for. */
export function expandEntry(entry: LogEntry): SessionEvent[] {
  if (!isChunkRun(entry)) return [entry]
  const { turn, step, dt } = entry.data
  let time = entry.time0
  return piecesOf(entry).map((piece, at) => {
    time += dt[at - 1] ?? 0
    return deepFreeze({
      type: 'assistant/chunk',
      seq: entry.seq0 + at,
      time,
      data: { turn, step, chunk: deltaOf(entry, piece) },
    })
  })
}

/** The text of a delta that a run can hold without loss, else undefined. */
export function packablePiece(chunk: StreamChunk): string | undefined {
  let piece: unknown
  let keys = 3
  if (chunk.type === 'text-delta' || chunk.type === 'reasoning-delta') {
    piece = chunk.text
  } else if (chunk.type === 'tool-call-delta' && typeof chunk.id === 'string') {
    piece = chunk.argumentsDelta
    keys = typeof chunk.name === 'string' ? 5 : 4
  } else {
    return undefined
  }
  return typeof piece === 'string' && isUint(chunk.index) && Object.keys(chunk).length === keys ? piece : undefined
}

export function sameRun(a: DeltaChunk, b: StreamChunk): boolean {
  if (a.type !== b.type || a.index !== b.index) return false
  return a.type !== 'tool-call-delta' || (b.type === 'tool-call-delta' && a.id === b.id && a.name === b.name)
}

/** A frozen run of deltas like `first`. It takes over both arrays. */
export function makeChunkRun(
  first: DeltaChunk,
  at: StepPosition & { seq0: number; time0: number },
  pieces: string[],
  dt: number[],
): ChunkRun {
  const { turn, step, seq0, time0 } = at
  const { index } = first
  Object.freeze(pieces)
  Object.freeze(dt)
  if (first.type === 'tool-call-delta') {
    const data = Object.freeze({
      turn,
      step,
      index,
      id: first.id,
      ...(first.name !== undefined && { name: first.name }),
      dt,
      args: pieces,
    })
    return Object.freeze({ type: 'tool-call-chunks', seq0, time0, data })
  }
  const data = Object.freeze({ turn, step, index, dt, texts: pieces })
  return Object.freeze({ type: first.type === 'text-delta' ? 'text-chunks' : 'reasoning-chunks', seq0, time0, data })
}

/** Whether a value that calls itself a run has exactly a run's shape. */
export function isWellFormedRun(run: ChunkRun): boolean {
  if (Object.keys(run).length !== 4 || !isUint(run.seq0) || !Number.isSafeInteger(run.time0) || !isRecord(run.data))
    return false
  const { turn, step, index, dt, id, name } = run.data as Record<string, unknown>
  const isCall = run.type === 'tool-call-chunks'
  if (isCall && (typeof id !== 'string' || (name !== undefined && typeof name !== 'string'))) return false
  const callKeys = name === undefined ? 6 : 7
  if (Object.keys(run.data).length !== (isCall ? callKeys : 5)) return false
  const pieces: unknown = piecesOf(run)
  return (
    isUint(turn) &&
    isUint(step) &&
    isUint(index) &&
    Array.isArray(dt) &&
    Array.isArray(pieces) &&
    pieces.length === dt.length + 1 &&
    dt.every(Number.isSafeInteger) &&
    pieces.every(piece => typeof piece === 'string')
  )
}

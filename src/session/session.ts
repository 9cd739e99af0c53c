/** A session: an append-only log of frozen events, from which everything else is derived. */
import { getOrCreate } from '../base/lazy.ts'
import { ReinsError } from '../base/errors.ts'
import {
  BASELINE_EVENT_TYPES,
  isSurfaceEvent,
  type SessionEvent,
  type SessionEventMap,
  type SessionEventType,
  type StepPosition,
  type SurfaceEvent,
  type SurfaceEventType,
  type SurfaceFields,
} from './events.ts'
import { parseHeader, type SessionHeader } from './header.ts'
import { deepFreeze, frozenCopy } from '../base/json.ts'
import type { DeltaChunk, Message, StreamChunk } from './messages.ts'
import { Relations, type LogPosition } from './relations.ts'
import {
  endSeqOf,
  expandEntry,
  firstSeqOf,
  isChunkRun,
  isWellFormedRun,
  makeChunkRun,
  packablePiece,
  sameRun,
  type LogEntry,
} from './entries.ts'
import { Surface } from './surface.ts'
import { invalidEvent, validateEvent } from './validate.ts'

export type AppendOptions<T extends SessionEventType> = T extends SurfaceEventType
  ? [options: SurfaceFields]
  : [options?: { readonly ignorable?: true }]

/** `stored` is true for entries that were read from storage, and false for those made here. */
export type EntryListener = (entries: readonly LogEntry[], stored: boolean) => void

const NONE: readonly never[] = Object.freeze([])

export class Session {
  readonly header: SessionHeader
  /** The length of the seed: events from here on were made by this object. */
  readonly firstLiveSeq: number
  /** Sees the data of each new event, and gives what is logged in its place. */
  filter: ((type: string, data: unknown) => unknown) | undefined
  private readonly log: LogEntry[] = []
  private readonly byType = new Map<string, SessionEvent[]>()
  private readonly history = new Surface()
  private readonly relations: Relations
  private nextSeq = 0
  private expanded: readonly SessionEvent[] = NONE
  private listener: EntryListener | undefined
  private announcing = false

  /** A `seed` is checked like a stored log and frozen in place. To only read a log, pass none and `adopt` its entries. */
  constructor(header: SessionHeader, seed?: readonly LogEntry[]) {
    this.header = parseHeader(header)
    this.relations = new Relations(this.header.seedLength ?? 0)
    if (seed) this.adopt(seed)
    this.firstLiveSeq = this.nextSeq
    if (seed && seed.at(-1)?.type !== 'session/end-seed') this.append('session/end-seed', {})
  }

  get id(): string {
    return this.header.id
  }
  /** The number of events, which is also the next seq. */
  get length(): number {
    return this.nextSeq
  }
  /** The log with its delta runs still packed. This array grows. */
  get entries(): readonly LogEntry[] {
    return this.log
  }
  /** The open turn and step, unanswered calls and queued input. This object changes. */
  get position(): LogPosition {
    return this.relations
  }
  /** The events that make up the model's history, in order. This array changes. */
  get surface(): readonly SurfaceEvent[] {
    return this.history.nodes
  }
  /** Goes up with each replacement. While it stays the same, the surface only grows. */
  get surfaceGeneration(): number {
    return this.history.generation
  }

  /** Every event, as a frozen array that never grows. It unpacks all delta runs, so prefer `entries`, `last` or `ofType`. */
  get events(): readonly SessionEvent[] {
    if (this.expanded.length < this.nextSeq)
      this.expanded = Object.freeze(this.expanded.concat(this.entriesFrom(this.expanded.length).flatMap(expandEntry)))
    return this.expanded
  }

  /** The events of one type, oldest first. This array grows. */
  ofType<T extends Exclude<SessionEventType, 'assistant/chunk'>>(type: T): readonly SessionEvent<T>[] {
    return (this.byType.get(type) ?? NONE) as readonly SessionEvent<T>[]
  }

  last<T extends Exclude<SessionEventType, 'assistant/chunk'>>(type: T): SessionEvent<T> | undefined {
    return this.ofType(type).at(-1)
  }

  eventAt(seq: number): SessionEvent | undefined {
    const entry = this.log[this.indexOf(seq)]
    return entry && expandEntry(entry)[seq - firstSeqOf(entry)]
  }

  /** The entries for the events from `from` up to but not including `to`. A run that a bound cuts is unpacked. */
  entriesFrom(from: number, to: number = this.nextSeq): LogEntry[] {
    if (from >= to) return []
    const entries = this.log.slice(this.indexOf(from), to < this.nextSeq ? this.indexOf(to - 1) + 1 : undefined)
    const isWhole = (entry: LogEntry | undefined): boolean =>
      !entry || (firstSeqOf(entry) >= from && endSeqOf(entry) <= to)
    if (isWhole(entries[0]) && isWhole(entries.at(-1))) return entries
    return entries.flatMap(entry =>
      isWhole(entry) ? entry : expandEntry(entry).filter(({ seq }) => seq >= from && seq < to),
    )
  }

  /** What the model sees: a new array of the shared, frozen messages. */
  deriveMessages(): Message[] {
    return this.history.derive()
  }

  /** Copies, checks, freezes and logs one event. A throw leaves the log unchanged. A type of a plugin's own is marked `ignorable`. */
  append<T extends SessionEventType>(
    type: T,
    data: SessionEventMap[T],
    ...[options]: AppendOptions<T>
  ): SessionEvent<T> {
    this.refuseReentry()
    const event = this.add(type, this.filter ? this.filter(type, data) : data, options)
    this.announce([event], false)
    return event as SessionEvent<T>
  }

  /** Logs one `assistant/chunk` event for each chunk. Runs of deltas stay packed, and listeners hear of them all at once. */
  appendChunks(position: StepPosition, chunks: readonly StreamChunk[]): void {
    this.refuseReentry()
    const breach = this.relations.needStep(position)
    if (breach) throw invalidEvent('assistant/chunk', this.nextSeq, breach)
    const { turn, step } = position
    const before = this.log.length
    try {
      for (let at = 0; at < chunks.length;) {
        const chunk = chunks[at] as StreamChunk
        const pieces = runAt(chunks, at)
        if (pieces.length)
          this.push(
            makeChunkRun(
              chunk as DeltaChunk,
              { turn, step, seq0: this.nextSeq, time0: Date.now() },
              pieces,
              pieces.slice(1).map(() => 0),
            ),
          )
        else this.add('assistant/chunk', { turn, step, chunk })
        at += pieces.length || 1
      }
    } finally {
      this.announce(this.log.slice(before), false)
    }
  }

  /** Takes in entries that are already stored, freezing them in place. On a throw, those before the bad one are in the log. */
  adopt(entries: Iterable<LogEntry>): void {
    this.refuseReentry()
    const before = this.log.length
    try {
      for (const entry of entries) {
        if (!isChunkRun(entry)) validateEvent(entry, this.nextSeq)
        else if (!isWellFormedRun(entry) || entry.seq0 !== this.nextSeq)
          throw invalidEvent(entry.type, this.nextSeq, 'it is not a packed run that continues the log')
        this.push(deepFreeze(entry))
      }
    } finally {
      if (this.listener) this.announce(this.log.slice(before), true)
    }
  }

  /** For the session store, which turns appends into events. */
  listen(listener: EntryListener | undefined): void {
    this.listener = listener
  }

  private add(type: string, data: unknown, options?: object): SessionEvent {
    const event: unknown = frozenCopy({
      type,
      seq: this.nextSeq,
      time: Date.now(),
      data,
      ...options,
      ...(!BASELINE_EVENT_TYPES.has(type) && { ignorable: true }),
    })
    validateEvent(event, this.nextSeq)
    const breach = isChunkRun(event) ? 'that name belongs to a packed run' : this.relations.check(event)
    if (breach) throw invalidEvent(type, this.nextSeq, breach)
    this.push(event)
    return event
  }

  private push(entry: LogEntry): void {
    if (!isChunkRun(entry) && entry.type !== 'assistant/chunk') {
      const addToSurface = isSurfaceEvent(entry) ? this.history.plan(entry) : undefined
      this.relations.follow(entry)
      addToSurface?.()
      getOrCreate(this.byType, entry.type, () => []).push(entry)
    }
    this.log.push(entry)
    this.nextSeq = endSeqOf(entry)
  }

  private announce(entries: readonly LogEntry[], stored: boolean): void {
    if (!entries.length) return
    this.announcing = true
    try {
      this.listener?.(entries, stored)
    } finally {
      this.announcing = false
    }
  }

  private refuseReentry(): void {
    if (this.announcing)
      throw new ReinsError(
        'SESSION_REENTRANT_APPEND',
        'A listener cannot append to the session it is hearing from. Append later, for example after an await.',
      )
  }

  /** The index of the entry that holds `seq`, or the log's length if none does. */
  private indexOf(seq: number): number {
    let low = 0
    for (let high = this.log.length; low < high;) {
      const middle = (low + high) >>> 1
      if (endSeqOf(this.log[middle] as LogEntry) <= seq) low = middle + 1
      else high = middle
    }
    return low
  }
}

/** The texts of the deltas from `start` on that can share one run. */
function runAt(chunks: readonly StreamChunk[], start: number): string[] {
  const pieces: string[] = []
  const first = chunks[start] as DeltaChunk
  for (let at = start; at < chunks.length; at++) {
    const chunk = chunks[at] as StreamChunk
    const piece = sameRun(first, chunk) ? packablePiece(chunk) : undefined
    if (piece === undefined) break
    pieces.push(piece)
  }
  return pieces
}

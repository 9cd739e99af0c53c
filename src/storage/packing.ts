/** Packing streamed deltas for storage. */
import {
  deltaOf,
  expandEntry,
  isChunkRun,
  lastTimeOf,
  makeChunkRun,
  piecesOf,
  sameRun,
  type ChunkRun,
  type LogEntry,
} from '../session/entries.ts'

const SHORTEST_RUN = 3
/** Keeps each line, and so what a reader or writer holds at once, small. */
const LONGEST_RUN = 8192

/** The entries as they are stored: adjacent runs of one block joined, and runs too short to be worth it unpacked. */
export function* packed(entries: readonly LogEntry[]): Generator<LogEntry> {
  for (let at = 0; at < entries.length;) {
    const entry = entries[at] as LogEntry
    at++
    if (!isChunkRun(entry)) {
      yield entry
      continue
    }
    const parts = [entry]
    let size = piecesOf(entry).length
    for (; size < LONGEST_RUN; at++) {
      const next = entries[at]
      if (!next || !isChunkRun(next) || !continues(entry, next)) break
      parts.push(next)
      size += piecesOf(next).length
    }
    if (size < SHORTEST_RUN) yield* parts.flatMap(expandEntry)
    else yield parts.length === 1 ? entry : joined(entry, parts)
  }
}

function continues(run: ChunkRun, next: ChunkRun): boolean {
  return (
    run.data.turn === next.data.turn && run.data.step === next.data.step && sameRun(deltaOf(run, ''), deltaOf(next, ''))
  )
}

function joined(first: ChunkRun, parts: readonly ChunkRun[]): ChunkRun {
  const gaps = parts.map((run, at) =>
    at ? [run.time0 - lastTimeOf(parts[at - 1] as ChunkRun)].concat(run.data.dt) : run.data.dt,
  )
  const { seq0, time0 } = first
  const { turn, step } = first.data
  return makeChunkRun(
    deltaOf(first, ''),
    { turn, step, seq0, time0 },
    ([] as string[]).concat(...parts.map(piecesOf)),
    ([] as number[]).concat(...gaps),
  )
}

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

const SHORTEST_ROW = 3
/** Keeps each line, and so what a reader or writer holds at once, small. */
const LONGEST_ROW = 8192

/** The entries as they are stored: adjacent rows of one run joined, and rows too short to be worth it unpacked. */
export function* packed(entries: readonly LogEntry[]): Generator<LogEntry> {
  for (let at = 0, entry; (entry = entries[at++]);) {
    if (!isChunkRun(entry)) {
      yield entry
      continue
    }
    const run = [entry]
    let size = piecesOf(entry).length
    for (let next; size < LONGEST_ROW && (next = entries[at]) && isChunkRun(next) && continues(entry, next); at++) {
      run.push(next)
      size += piecesOf(next).length
    }
    if (size < SHORTEST_ROW) yield* run.flatMap(expandEntry)
    else yield run.length === 1 ? entry : joined(entry, run)
  }
}

function continues(row: ChunkRun, next: ChunkRun): boolean {
  return (
    row.data.turn === next.data.turn && row.data.step === next.data.step && sameRun(deltaOf(row, ''), deltaOf(next, ''))
  )
}

function joined(first: ChunkRun, run: readonly ChunkRun[]): ChunkRun {
  const gaps = run.map((row, at) =>
    at ? [row.time0 - lastTimeOf(run[at - 1] as ChunkRun)].concat(row.data.dt) : row.data.dt,
  )
  const {
    seq0,
    time0,
    data: { turn, step },
  } = first
  return makeChunkRun(
    deltaOf(first, ''),
    { turn, step, seq0, time0 },
    ([] as string[]).concat(...run.map(piecesOf)),
    ([] as number[]).concat(...gaps),
  )
}

/** Reading the lines of a log file, compressed or plain, up to its end, a torn tail, or damage. */
import { attempt, messageOf } from '../../base/errors.ts'
import { parseJson } from '../../base/json.ts'
import type { LogEnd, LogScan } from '../backend.ts'
import { makeCursor } from './cursor.ts'
import { findStored, type Checksum, type Zstd } from './encode.ts'
import { nextSoundFrame, readFrame, readRest, readRun, RUN_BYTES, salvage, type Decoded } from './frames.ts'

const NEWLINE = 10
const PLAIN_BATCH_BYTES = 1 << 20

/** How a file is cut into runs of whole lines. */
export interface Framing {
  /** The first line or frame, or undefined if the bytes run out first. */
  first(bytes: Buffer): Decoded | undefined
  /** Where events can be read again after a header that cannot. */
  afterBadHeader(bytes: Buffer): number | undefined
  /** Undefined at a torn tail. Throws at damage. */
  next(bytes: Buffer, start: number): Decoded | undefined
  salvage(bytes: Buffer, start: number): string
}

export function zstdFraming(zstd: Zstd, tolerant: boolean = false): Framing {
  // Once the rest of a log has failed, it would fail again from each frame before the fault.
  let restTried = !tolerant
  const rest = (bytes: Buffer, start: number): Decoded | undefined => {
    if (restTried || bytes.length - start >= RUN_BYTES) return undefined
    restTried = true
    return readRest(zstd, bytes, start)
  }
  return {
    first: bytes => readFrame(zstd, bytes, 0),
    afterBadHeader: bytes => nextSoundFrame(zstd, bytes, 0),
    next(bytes, start) {
      // A power cut can leave a file longer than what reached the disk, with zeros for the rest.
      if (bytes[start] === 0 && bytes.subarray(start).every(byte => byte === 0)) return undefined
      const frame = rest(bytes, start) ?? readRun(zstd, bytes, start) ?? readFrame(zstd, bytes, start)
      if (!frame && nextSoundFrame(zstd, bytes, start) !== undefined)
        throw new Error('a frame runs into the sound frames after it')
      if (frame?.text && !frame.text.endsWith('\n')) throw new Error('a frame ends inside a line')
      return frame
    },
    salvage: (bytes, start) => salvage(zstd, bytes, start),
  }
}

/** Many logs hold nothing compressed, and are read sooner without the library. Undefined unless every frame that starts before `until` is stored and sound. */
export function storedFraming(checksum: Checksum, bytes: Buffer, until: number): Framing | undefined {
  const frames = new Map<number, NonNullable<ReturnType<typeof findStored>>>()
  for (let at = 0; at < until;) {
    const frame = findStored(checksum, bytes, at)
    if (!frame) return undefined
    frames.set(at, frame)
    at = frame.end
  }
  const next = (_bytes: Buffer, at: number): Decoded | undefined => {
    const frame = frames.get(at)
    return frame && { text: bytes.toString('utf8', frame.from, frame.to), end: frame.end }
  }
  return { first: () => next(bytes, 0), afterBadHeader: () => undefined, next, salvage: () => '' }
}

export const PLAIN_FRAMING: Framing = {
  first(bytes) {
    const end = bytes.indexOf(NEWLINE) + 1
    return end ? { text: new TextDecoder().decode(bytes.subarray(0, end)), end } : undefined
  },
  afterBadHeader: bytes => bytes.indexOf(NEWLINE) + 1 || undefined,
  next(bytes, start) {
    let end = bytes.indexOf(NEWLINE, start + PLAIN_BATCH_BYTES) + 1 || bytes.lastIndexOf(NEWLINE) + 1
    if (end === bytes.length) {
      // Only the very last line may be garbage and still count as torn, and not if it holds the end of a turn.
      const lastStart = bytes.lastIndexOf(NEWLINE, end - 2) + 1
      const last = bytes.toString('utf8', lastStart, end)
      if (parseJson(last) === undefined && !last.includes('"turn/end"')) end = lastStart
    }
    return end > start ? { text: bytes.toString('utf8', start, end), end } : undefined
  },
  salvage: () => '',
}

/** Scans `bytes` from `start` on. They begin at `offset` in the file. */
export function scanBytes(
  framing: Framing,
  bytes: Buffer,
  offset: number,
  start: number,
): Pick<LogScan, 'batches' | 'end'> {
  let at = start
  let torn: LogEnd['torn']
  function* batches(): Generator<string> {
    while (at < bytes.length) {
      const batch = attempt(
        () => framing.next(bytes, at),
        error => {
          throw new Error(`At byte ${offset + at}, ${messageOf(error)}.`)
        },
      )
      if (!batch) {
        torn = { bytes: bytes.length - at, lines: framing.salvage(bytes, at) }
        yield torn.lines
        return
      }
      yield batch.text
      at = batch.end
    }
  }
  return {
    batches: batches(),
    end: () => ({ cursor: makeCursor(offset + at, bytes.subarray(0, at)), ...(torn && { torn }) }),
  }
}

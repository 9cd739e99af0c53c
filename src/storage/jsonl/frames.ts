/** Splitting a file into Zstandard frames, and telling a torn last frame from damage. */
import { attempt } from '../../base/errors.ts'
import { CHECKSUM_FLAG, MAGIC, type Zstd } from './encode.ts'

const BLOCK_BYTES = 128 * 1024
const MAX_FRAME_BYTES = 500 << 20
/** Small frames are decoded together up to this much text, since each call of the library has a cost of its own. */
export const RUN_BYTES = 96 * 1024
const RUN_ROOM = 4 << 20
const MAGIC_BYTES = Buffer.from(Uint32Array.of(MAGIC).buffer)
/** The start of a frame that states no size and has no checksum. */
const BARE_HEADER = Buffer.concat([MAGIC_BYTES, Buffer.of(0, 0x88)])
const LAST_EMPTY_BLOCK = Buffer.of(1, 0, 0)
const EMPTY_FRAME = Buffer.concat([BARE_HEADER, LAST_EMPTY_BLOCK])

export interface Decoded {
  readonly text: string
  readonly end: number
}

interface Frame {
  /** Undefined if the bytes run out first. */
  readonly end: number | undefined
  readonly blocksStart: number
  /** Where the last complete block ends. */
  readonly blocksEnd: number
  readonly statedSize: number | undefined
  /** The most text that it can hold. */
  readonly room: number
}

/** Throws if what lies at `start` is not a frame, or the beginning of one. */
function measure(bytes: Buffer, start: number): Frame {
  const descriptor = bytes[start + 4] ?? 0
  const hasMagic =
    start + 4 <= bytes.length ? bytes.readUInt32LE(start) === MAGIC : MAGIC_BYTES.indexOf(bytes.subarray(start)) === 0
  if (!hasMagic || descriptor & 0x18) throw new Error('no frame starts there')
  const singleSegment = (descriptor >> 5) & 1
  const sizeBytes = descriptor >> 6 ? 1 << (descriptor >> 6) : singleSegment
  const blocksStart = start + 6 - singleSegment + ((1 << (descriptor & 3)) >> 1) + sizeBytes
  let size = 0
  for (let at = 1; at <= sizeBytes; at++) size = size * 256 + (bytes[blocksStart - at] ?? 0)
  const statedSize = sizeBytes ? size + (sizeBytes === 2 ? 256 : 0) : undefined
  let blocksEnd = blocksStart
  let room = 0
  let last = false
  while (!last && blocksEnd + 3 <= bytes.length) {
    const word = bytes.readUIntLE(blocksEnd, 3)
    const type = (word >> 1) & 3
    if (type === 3 || word >> 3 > BLOCK_BYTES) throw new Error('a block is invalid')
    const next = blocksEnd + 3 + (type === 1 ? 1 : word >> 3)
    if (next > bytes.length) break
    last = (word & 1) === 1
    blocksEnd = next
    room += BLOCK_BYTES
  }
  const end = blocksEnd + (descriptor & CHECKSUM_FLAG)
  return {
    end: last && end <= bytes.length ? end : undefined,
    blocksStart,
    blocksEnd,
    statedSize,
    room: Math.min(room, statedSize ?? room, MAX_FRAME_BYTES),
  }
}

/** The library allocates whatever size the first frame states, however absurd, so an empty frame that states none goes first. */
function decode(zstd: Zstd, frames: Uint8Array, room: number): string | undefined {
  const plain = attempt(() => zstd.decompress(Buffer.concat([EMPTY_FRAME, frames]), { defaultHeapSize: room }))
  return plain && Buffer.from(plain.buffer, plain.byteOffset, plain.length).toString()
}

/** The frame at `start`, or undefined if the bytes run out first. Throws if it is damaged. */
export function readFrame(zstd: Zstd, bytes: Buffer, start: number): Decoded | undefined {
  const { end, room } = measure(bytes, start)
  if (end === undefined) return undefined
  const text = decode(zstd, bytes.subarray(start, end), room)
  if (text === undefined) throw new Error('a frame does not match its checksum')
  return { text, end }
}

/** All from `start` on in one call, if it is sound and ends a line. The library passes a few things that `measure` does not, none of which changes the text. */
export function readRest(zstd: Zstd, bytes: Buffer, start: number): Decoded | undefined {
  const text = decode(zstd, bytes.subarray(start), RUN_ROOM)
  return text?.endsWith('\n') ? { text, end: bytes.length } : undefined
}

/** Some frames from `start` on, or undefined unless they are all sound and end a line. */
export function readRun(zstd: Zstd, bytes: Buffer, start: number): Decoded | undefined {
  let end = start
  let room = 0
  for (let size = 0; end < bytes.length && size < RUN_BYTES && room < RUN_ROOM;) {
    const frame = attempt(() => measure(bytes, end))
    if (frame?.end === undefined) break
    size += frame.statedSize ?? (frame.end - end) * 4
    room += frame.room
    end = frame.end
  }
  const text = end > start ? decode(zstd, bytes.subarray(start, end), room) : undefined
  return text?.endsWith('\n') ? { text, end } : undefined
}

/** Where the first sound frame after `start` begins. */
export function nextSoundFrame(zstd: Zstd, bytes: Buffer, start: number): number | undefined {
  for (let at = bytes.indexOf(MAGIC_BYTES, start + 1); at >= 0; at = bytes.indexOf(MAGIC_BYTES, at + 1)) {
    if (attempt(() => readFrame(zstd, bytes, at))) return at
  }
  return undefined
}

/** The whole lines in the complete blocks of a torn frame. */
export function salvage(zstd: Zstd, bytes: Buffer, start: number): string {
  const text =
    attempt(() => {
      const { blocksStart, blocksEnd } = measure(bytes, start)
      return readFrame(zstd, Buffer.concat([BARE_HEADER, bytes.subarray(blocksStart, blocksEnd), LAST_EMPTY_BLOCK]), 0)
        ?.text
    }) ?? ''
  return text.slice(0, text.lastIndexOf('\n') + 1)
}

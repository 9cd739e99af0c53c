/** Text as Zstandard frames with content checksums. */
import xxhash from 'xxhash-wasm'
import { once } from '../../base/lazy.ts'
import type * as Library from './zstd.ts'

export const MAGIC = 0xfd2fb528
export const CHECKSUM_FLAG = 4
const SINGLE_SEGMENT_WITH_SIZE = 0xa0
/** Compressing a smaller frame saves a disk block or so, and slows the step that waits for it and every later reading. */
const SMALL_BYTES = 8192

/** Starting the compressor takes longer than the rest of a short run's storage, so a process's first text is stored as it is. */
let storedAllowance = 48 * 1024

export type Zstd = typeof Library
export type Checksum = (plain: Uint8Array) => number

export const loadChecksum = once(async (): Promise<Checksum> => {
  const hasher = await xxhash()
  return plain => Number(BigInt.asUintN(32, hasher.h64Raw(plain)))
})

export const loadZstd = once(async (): Promise<Zstd> => {
  const zstd = await import('./zstd.ts')
  await zstd.init()
  return zstd
})

export async function encodeFrame(text: string): Promise<Buffer> {
  const plain = Buffer.from(text)
  const checksum = await loadChecksum()
  const isSmall = plain.length < SMALL_BYTES
  if (!isSmall) storedAllowance -= plain.length
  const body = isSmall || storedAllowance >= 0 ? stored(plain) : (await loadZstd()).compress(plain, 1)
  // The library verifies checksums but cannot write them.
  const frame = Buffer.allocUnsafe(body.length + 4)
  frame.set(body)
  frame.writeUInt8(frame.readUInt8(4) | CHECKSUM_FLAG, 4)
  frame.writeUInt32LE(checksum(plain), body.length)
  return frame
}

/** A frame of one raw block. */
function stored(plain: Buffer): Buffer {
  const frame = Buffer.allocUnsafe(12 + plain.length)
  frame.writeUInt32LE(MAGIC, 0)
  frame.writeUInt8(SINGLE_SEGMENT_WITH_SIZE, 4)
  frame.writeUInt32LE(plain.length, 5)
  frame.writeUIntLE((plain.length << 3) | 1, 9, 3)
  frame.set(plain, 12)
  return frame
}

export function looksStored(bytes: Buffer, start: number): boolean {
  return (
    start + 12 <= bytes.length &&
    bytes.readUInt32LE(start) === MAGIC &&
    bytes[start + 4] === (SINGLE_SEGMENT_WITH_SIZE | CHECKSUM_FLAG)
  )
}

/** Where the text of the frame at `start` lies, if it is a whole and sound frame of whole lines as `stored` makes them. */
export function findStored(
  checksum: Checksum,
  bytes: Buffer,
  start: number,
): { from: number; to: number; end: number } | undefined {
  const from = start + 12
  if (!looksStored(bytes, start)) return undefined
  const size = bytes.readUInt32LE(start + 5)
  const to = from + size
  if (to + 4 > bytes.length || bytes.readUIntLE(start + 9, 3) !== size * 8 + 1 || bytes[to - 1] !== 10) return undefined
  return checksum(bytes.subarray(from, to)) === bytes.readUInt32LE(to) ? { from, to, end: to + 4 } : undefined
}

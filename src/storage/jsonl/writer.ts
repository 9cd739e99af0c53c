/** Appends batches to one log file, durably. A writer lasts no longer than the lock under which it was made. */
import { closeSync, fdatasync, fdatasyncSync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { attempt, ReinsError } from '../../base/errors.ts'
import type { SessionHeader } from '../../session/header.ts'
import type { LogEntry } from '../../session/entries.ts'
import type { LogEnd, LogWriter } from '../backend.ts'
import { synced, uniqueName, writeWhole } from '../files.ts'
import { packed } from '../packing.ts'
import { entryLine, headerLine } from '../service.ts'
import { makeCursor, parseCursor } from './cursor.ts'
import { encodeFrame } from './encode.ts'
import { leaveMark } from './marks.ts'
import type { Compression } from './paths.ts'

/** A larger batch, such as a fork's seed, is split. */
const FRAME_CHARS = 256 * 1024

export class JsonlWriter implements LogWriter {
  private readonly path: string
  private readonly encode: (text: string) => Promise<Buffer> | Buffer
  /** Set until the file exists. */
  private header: SessionHeader | undefined
  /** The bytes of the log that are sound. */
  private size = 0
  private torn: LogEnd['torn']
  /** What lies beyond `size` is ours to cut: a write that failed, or a torn tail that has been saved. */
  private mustCut = false
  private fd: number | undefined

  constructor(path: string, compression: Compression, from: SessionHeader | LogEnd) {
    this.path = path
    this.encode = compression === 'zstd' ? encodeFrame : text => Buffer.from(text)
    if ('cursor' in from) {
      this.size = parseCursor(from.cursor).offset
      this.torn = from.torn
    } else {
      this.header = from
    }
    leaveMark(path)
  }

  async append(entries: readonly LogEntry[], mayBlock = false): Promise<LogEnd> {
    const frames = this.header ? [await this.encode(headerLine(this.header))] : []
    let text = this.torn?.lines ?? ''
    for (const entry of packed(entries)) {
      if (text.length >= FRAME_CHARS) {
        frames.push(await this.encode(text))
        text = ''
      }
      text += entryLine(entry)
    }
    if (text) frames.push(await this.encode(text))
    const bytes = frames.length === 1 ? (frames[0] as Buffer) : Buffer.concat(frames)
    if (this.header) await writeWhole(this.path, bytes, { exclusive: true })
    else await this.extend(bytes, mayBlock)
    this.header = undefined
    this.torn = undefined
    this.size += bytes.length
    return { cursor: makeCursor(this.size, bytes) }
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd)
    this.fd = undefined
  }

  private async extend(bytes: Buffer, mayBlock: boolean): Promise<void> {
    this.fd ??= openSync(this.path, 'r+')
    const { fd } = this
    if (!this.mustCut && fstatSync(fd).size !== this.size + (this.torn?.bytes ?? 0))
      throw new ReinsError('SESSION_DIVERGED', 'another program has written to the log')
    if (this.torn && !this.mustCut) await this.saveTail(fd, this.torn.bytes)
    try {
      if (this.mustCut) ftruncateSync(fd, this.size)
      // Writing only fills the page cache, so it is never worth a trip to the thread pool. On a fast disk, that trip takes as long as the sync.
      for (let done = 0; done < bytes.length;) done += writeSync(fd, bytes, done, bytes.length - done, this.size + done)
      if (mayBlock) fdatasyncSync(fd)
      else await synced(fdatasync, fd)
      this.mustCut = false
    } catch (error) {
      // After a failed sync the system may count the pages as written, so the next try writes them again.
      this.mustCut = true
      attempt(() => {
        ftruncateSync(fd, this.size)
      })
      throw error
    }
  }

  private async saveTail(fd: number, length: number): Promise<void> {
    const tail = Buffer.alloc(length)
    readSync(fd, tail, 0, length, this.size)
    await writeWhole(join(dirname(this.path), `torn-${this.size}-${uniqueName()}.bin`), tail)
    this.mustCut = true
  }
}

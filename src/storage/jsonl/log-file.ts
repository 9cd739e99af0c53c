/** One log file, to read and to continue. */
import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { attempt, ignoreMissing } from '../../base/errors.ts'
import { parseJson } from '../../base/json.ts'
import type { LogEnd, LogHead, LogScan, LogStat, LogWriter, StoredLog } from '../backend.ts'
import { namesIn, revisionOf } from '../files.ts'
import { readHead, standIn } from '../reading/head.ts'
import type { Damage } from '../service.ts'
import { parseCursor } from './cursor.ts'
import { loadChecksum, loadZstd, looksStored } from './encode.ts'
import { LOG_FILES, type Compression } from './paths.ts'
import { PLAIN_FRAMING, scanBytes, storedFraming, zstdFraming, type Framing } from './scan.ts'
import { JsonlWriter } from './writer.ts'

const HEAD_BYTES = 1024
const NEWER_FILE = /^session\.v([1-9]\d*)\.jsonl(?:\.zstd)?$/

/** The log that a later dsh keeps in a session's folder. */
export function newerFile(folder: string): string | undefined {
  return namesIn(folder)
    .filter(name => NEWER_FILE.test(name))
    .sort()
    .at(-1)
}

export class LogFile implements StoredLog {
  readonly id: string
  readonly root: string
  readonly path: string
  protected readonly compression: Compression

  /** With no `filed`, the file lies anywhere, and its folder's name says nothing. */
  constructor(path: string, filed?: { root: string; id: string }) {
    this.id = filed?.id ?? basename(path)
    this.root = filed?.root ?? ''
    this.path = path
    this.compression = /\.zstd?$/i.test(path) ? 'zstd' : 'none'
  }

  stat(): LogStat | undefined {
    const stats = attempt(() => statSync(this.path, { throwIfNoEntry: false }), ignoreMissing)
    return stats?.size ? { revision: revisionOf(stats), updatedAt: stats.mtimeMs } : undefined
  }

  async head(): Promise<LogHead> {
    const { bytes } = this.read(0, HEAD_BYTES)
    const framing = await this.framingFor(bytes, 1)
    return this.headIn(framing, attempt(() => framing.first(bytes))?.text)
  }

  superseded(): Damage | undefined {
    const newer = Object.values<string>(LOG_FILES).includes(basename(this.path)) && newerFile(dirname(this.path))
    if (!newer) return undefined
    return {
      kind: 'unsupported',
      message: `A newer dsh keeps this session in ${newer}, in log format ${NEWER_FILE.exec(newer)?.[1] ?? ''}. Reins reads format 0.`,
    }
  }

  async scan(cursor?: string, tolerant?: boolean): Promise<LogScan> {
    const { offset, before } = parseCursor(cursor ?? '')
    if (offset > 0 && offset >= before.length) {
      const { bytes, revision } = this.read(offset - before.length)
      // If nothing was added, as when a session has just been resumed, only the header is left to read.
      const framing = await (bytes.length === before.length ? this.headFraming() : this.framing(tolerant))
      const fits = bytes.subarray(0, before.length).equals(before)
      if (fits)
        return {
          revision,
          restarted: false,
          head: () => this.headIn(framing),
          ...scanBytes(framing, bytes, offset - before.length, before.length),
        }
    }
    const { bytes, revision } = this.read(0)
    const framing = await this.framingFor(bytes, bytes.length, tolerant)
    const first = attempt(() => framing.first(bytes))
    const start = first?.end ?? framing.afterBadHeader(bytes) ?? bytes.length
    return {
      revision,
      restarted: true,
      head: () => this.headIn(framing, first?.text),
      ...scanBytes(framing, bytes, 0, start),
    }
  }

  writer(end: LogEnd): LogWriter {
    return new JsonlWriter(this.path, this.compression, end)
  }

  private headIn(framing: Framing, line?: string): LogHead {
    const createdAt = (): number => this.stat()?.updatedAt ?? 0
    const head = readHead(
      this.id,
      createdAt,
      () => line ?? (framing.first(this.read(0, HEAD_BYTES).bytes) ?? framing.first(this.read(0).bytes))?.text,
    )
    if (head.damage || !this.root || head.header.id.toLowerCase() === this.id.toLowerCase()) return head
    return standIn(this.id, createdAt(), {
      kind: 'corrupt',
      message: `The log belongs to session ${head.header.id}, but lies in the folder of ${this.id}.`,
    })
  }

  private async framing(tolerant?: boolean): Promise<Framing> {
    return this.compression === 'zstd' ? zstdFraming(await loadZstd(), tolerant) : PLAIN_FRAMING
  }

  private headFraming(): Promise<Framing> {
    return this.framingFor(this.read(0, HEAD_BYTES).bytes, 1)
  }

  /** One that need only serve for these bytes, up to `until`. */
  private async framingFor(bytes: Buffer, until: number, tolerant?: boolean): Promise<Framing> {
    if (this.compression !== 'zstd' || !looksStored(bytes, 0)) return this.framing(tolerant)
    return storedFraming(await loadChecksum(), bytes, until) ?? this.framing(tolerant)
  }

  protected read(start: number, limit: number = Infinity): { bytes: Buffer; revision: string } {
    const fd = openSync(this.path, 'r')
    try {
      const stats = fstatSync(fd)
      const bytes = Buffer.allocUnsafe(Math.min(limit, Math.max(0, stats.size - start)))
      return { bytes: bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, start)), revision: revisionOf(stats) }
    } finally {
      closeSync(fd)
    }
  }
}

/** A file that nobody is appending to, and that an editor or a shell may have saved without its last line break. Only to be scanned whole. */
export class FinishedLogFile extends LogFile {
  protected override read(start: number, limit?: number): { bytes: Buffer; revision: string } {
    const { bytes, revision } = super.read(start, limit)
    const isWhole =
      this.compression === 'none' && parseJson(bytes.toString('utf8', bytes.lastIndexOf('\n') + 1)) !== undefined
    return { bytes: isWhole ? Buffer.concat([bytes, Buffer.from('\n')]) : bytes, revision }
  }
}

/** Copies of files, one after another in a file with no name, which the system frees when the process ends. */
import { randomUUID } from 'node:crypto'
import { closeSync, constants, mkdirSync, openSync, readFileSync, readSync, unlinkSync, writeSync } from 'node:fs'
import { join } from 'node:path'

const MAX_BYTES = 2 * 2 ** 30
/** Something else may have taken the file's place since it was looked at. */
const PLAIN_FILE = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK

export interface Copy {
  readonly offset: number
  readonly length: number
}

export class Copies {
  private readonly fd: number
  private size = 0

  constructor(folder: string) {
    const path = join(folder, randomUUID())
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    this.fd = openSync(path, 'wx+', 0o600)
    unlinkSync(path)
  }

  /** Undefined if the file cannot be read, or there is no room for it. */
  add(path: string): Copy | undefined {
    if (this.size > MAX_BYTES) return undefined
    let source: number | undefined
    try {
      source = openSync(path, PLAIN_FILE)
      const bytes = readFileSync(source)
      const copy = { offset: this.size, length: bytes.length }
      for (let done = 0; done < bytes.length;) done += writeSync(this.fd, bytes, done, undefined, this.size + done)
      this.size += bytes.length
      return copy
    } catch {
      return undefined
    } finally {
      if (source !== undefined) closeSync(source)
    }
  }

  read({ offset, length }: Copy): Buffer {
    const bytes = Buffer.alloc(length)
    readSync(this.fd, bytes, 0, length, offset)
    return bytes
  }

  close(): void {
    closeSync(this.fd)
  }
}

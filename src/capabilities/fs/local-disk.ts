/** The local disk. Look-ups and small reads are synchronous, as a trip through the thread pool costs more than they do. */
import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  promises as files,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
  type Stats,
} from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import { ToolError } from '../../agent/tools/service.ts'
import { expandHome } from '../../boot/service.ts'
import { ignoreMissing } from '../../base/errors.ts'
import type { Disk, FileStat } from './service.ts'

const SMALL_BYTES = 256 << 10

export const localDisk = {
  resolve(path, cwd) {
    const expanded = expandHome(path, homedir())
    if (cwd === undefined && !isAbsolute(expanded)) {
      throw new ToolError(
        'FS_NO_WORKSPACE',
        'No folder is open, so a relative path leads nowhere. Ask the user to open a folder and start a session there, or give an absolute path.',
      )
    }
    return resolve(cwd ?? '', expanded)
  },
  realPath: async path => realPath(path),
  stat: async path => unlessMissing(() => describe(statSync(path))),
  listDir: async path =>
    readdirSync(path, { withFileTypes: true }).map(entry => ({ name: entry.name, kind: kindOf(entry) })),
  readBytes: path => files.readFile(path),
  writeBytes: async (path, bytes, mode) => (await import('./local-write.ts')).replaceFile(realPath(path), bytes, mode),
  remove: path => files.rm(path, { force: true }),

  async load(path, maxBytes) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const fd = unlessMissing(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK))
    if (fd === undefined) return undefined
    try {
      const stat = describe(fstatSync(fd))
      if (stat.kind !== 'file' || stat.size > maxBytes) return { stat }
      if (stat.size <= SMALL_BYTES) {
        // Asking for one byte more shows whether the size was true.
        const bytes = Buffer.allocUnsafe(stat.size + 1)
        if (readSync(fd, bytes) === stat.size) return { stat, bytes: bytes.subarray(0, stat.size) }
      }
      return { stat, bytes: await files.readFile(path) }
    } finally {
      closeSync(fd)
    }
  },
} satisfies Disk

function realPath(path: string): string {
  const real = unlessMissing(() => realpathSync.native(path))
  if (real !== undefined || dirname(path) === path) return real ?? path
  const parent = realPath(dirname(path))
  const target = unlessMissing(() => readlinkSync(path))
  return target === undefined ? join(parent, basename(path)) : realPath(resolve(parent, target))
}

function unlessMissing<T>(call: () => T): T | undefined {
  try {
    return call()
  } catch (error) {
    return ignoreMissing(error)
  }
}

function kindOf(entry: Pick<Stats, 'isFile' | 'isDirectory'>): FileStat['kind'] {
  if (entry.isFile()) return 'file'
  return entry.isDirectory() ? 'directory' : 'other'
}

function describe(info: Stats): FileStat {
  return { kind: kindOf(info), size: info.size, mtimeMs: info.mtimeMs, mode: info.mode & 0o7777 }
}

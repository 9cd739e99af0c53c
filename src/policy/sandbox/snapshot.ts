/** The contents of guarded files at one moment, and putting them back. */
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
  type Stats,
} from 'node:fs'
import { dirname, join } from 'node:path/posix'
import { statOf } from '../../base/disk.ts'
import { attempt } from '../../base/errors.ts'
import { DEPENDENCY_NAMES } from '../paths.ts'
import { entriesOf, realOf } from './scan.ts'

export interface Entry {
  readonly stats: Stats
  /** A link's target, or a file's content. Undefined for a file that is too large to keep, or cannot be read. */
  readonly bytes: Buffer | undefined
  /** It was read so soon after it changed that its times may not show the next change. */
  readonly recent: boolean
}

export type Snapshot = Map<string, Entry>

const MAX_BYTES = 8 << 20
const CLOCK_TICK_MS = 20

/** The files and links at and below the paths. Those that have not changed since `last` are not read again. */
export function snapshot(paths: Iterable<string>, last: Snapshot): Snapshot {
  const entries: Snapshot = new Map()
  const visit = (path: string): void => {
    const stats = statOf(path)
    if (stats?.isFile() || stats?.isSymbolicLink()) entries.set(path, entryOf(path, stats, last.get(path)))
    if (!stats?.isDirectory()) return
    const names = namesIn(path, stats)
    // A checkout, such as a worktree that another agent keeps among its settings, is guarded as a repository.
    if (names.includes('.git') && path.includes('/worktrees/')) return
    for (const name of names) if (!name.endsWith('.sample') && !DEPENDENCY_NAMES.includes(name)) visit(join(path, name))
  }
  for (const path of paths) visit(path)
  return entries
}

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  if (!a || !b || a === b) return a === b
  if (a.stats.mode !== b.stats.mode) return false
  return a.bytes && b.bytes ? a.bytes.equals(b.bytes) : a.stats.ctimeMs === b.stats.ctimeMs
}

function entryOf(path: string, stats: Stats, last: Entry | undefined): Entry {
  if (last && !last.recent && last.stats.ctimeMs === stats.ctimeMs && last.stats.ino === stats.ino) return last
  const read = (): Buffer => (stats.isFile() ? readFileSync(path) : readlinkSync(path, 'buffer'))
  const bytes = stats.size > MAX_BYTES ? undefined : attempt(read)
  return { stats, bytes, recent: Date.now() - stats.ctimeMs < CLOCK_TICK_MS }
}

/** Git runs a hook from a folder that can be entered but not listed, so such a folder is opened for a moment. */
function namesIn(folder: string, { mode }: Stats): string[] {
  if (mode & 0o400) return entriesOf(folder).map(({ name }) => name)
  attempt(() => chmodSync(folder, mode | 0o400))
  const names = attempt(() => readdirSync(folder)) ?? []
  attempt(() => chmodSync(folder, mode))
  return names
}

/** Makes each path hold its entry, or nothing. It never writes through a link. */
export function restore(entries: ReadonlyMap<string, Entry | undefined>): void {
  const paths = [...entries.keys()].sort()
  for (const path of paths.toReversed()) {
    const folder = dirname(path)
    if (realOf(folder) !== folder) continue
    attempt(() => chmodSync(folder, (statOf(folder)?.mode ?? 0o755) | 0o700))
    if (statOf(path)?.isDirectory()) attempt(() => rmdirSync(path))
    else rmSync(path, { force: true })
    if (!entries.get(path) && !folder.endsWith('/hooks')) removeEmptyDotFolders(folder)
  }
  for (const path of paths) {
    const { stats, bytes } = entries.get(path) ?? {}
    if (!stats || !bytes || leadsElsewhere(dirname(path))) continue
    mkdirSync(dirname(path), { recursive: true })
    if (stats.isSymbolicLink()) symlinkSync(bytes, path)
    else {
      writeFileSync(path, bytes, { flag: 'wx' })
      chmodSync(path, stats.mode)
    }
  }
}

function leadsElsewhere(folder: string): boolean {
  return statOf(folder) ? realOf(folder) !== folder : leadsElsewhere(dirname(folder))
}

function removeEmptyDotFolders(folder: string): void {
  for (let at = folder; at.includes('/.') && !entriesOf(at).length; at = dirname(at)) attempt(() => rmdirSync(at))
}

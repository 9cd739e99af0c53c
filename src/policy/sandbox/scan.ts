/** Reading this machine's disk for the sandbox. What is missing or out of reach counts as empty. */
import { createHash } from 'node:crypto'
import { readdirSync, realpathSync, statSync, type Dirent, type Stats } from 'node:fs'
import { basename, join } from 'node:path/posix'
import { attempt } from '../../base/errors.ts'
import { Pacer } from '../../base/pacer.ts'
import { DEPENDENCY_NAMES, isSecretName } from '../paths.ts'

export const targetAt = (path: string): Stats | undefined => attempt(() => statSync(path, { throwIfNoEntry: false }))
export const realOf = (path: string): string | undefined =>
  targetAt(path) ? attempt(() => realpathSync.native(path)) : undefined
export const entriesOf = (folder: string): Dirent[] => attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []

/** A name that stands for a path. */
export function nameFor(path: string): string {
  return `${basename(path).replace(/\W/g, '')}-${createHash('sha256').update(path).digest('hex').slice(0, 12)}`
}

export interface Scan {
  /** The entries that were wanted. */
  readonly matches: string[]
  readonly links: string[]
  /** Those that are not entered: repositories, and folders of dependencies. */
  readonly skipped: string[]
  /** Files and links that are named like secrets. */
  readonly secrets: string[]
  /** False if it ran out of `maxFolders`. */
  complete: boolean
}

export interface ScanLimits {
  readonly maxFolders: number
  readonly depth?: number
  /** The names of further folders that are not entered. */
  readonly skip?: readonly string[]
  readonly wanted?: (name: string) => boolean
}

/** Breadth first, so that a scan that is cut short has the top levels. */
export async function scan(
  root: string,
  { maxFolders, depth = Infinity, skip = [], wanted }: ScanLimits,
): Promise<Scan> {
  const found: Scan = { matches: [], links: [], skipped: [], secrets: [], complete: true }
  const folders = [{ path: root, level: 1 }]
  const pacer = new Pacer()
  for (const { path: folder, level } of folders) {
    if (pacer.due) await pacer.pause()
    for (const entry of entriesOf(folder)) {
      const { name } = entry
      const path = (): string => join(folder, name)
      if (wanted?.(name)) found.matches.push(path())
      if (entry.isSymbolicLink()) found.links.push(path())
      if (name === '.git' || DEPENDENCY_NAMES.includes(name)) found.skipped.push(path())
      else if (!entry.isDirectory()) {
        if (isSecretName(name)) found.secrets.push(path())
      } else if (level < depth && !skip.includes(name)) {
        if (folders.length < maxFolders) folders.push({ path: path(), level: level + 1 })
        else found.complete = false
      }
    }
  }
  return found
}

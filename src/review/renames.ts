/**
 * The renames that the user made in the editor, by which a rewind finds a file that a log knows under an older name.
 * They belong to no session, and are noted even while Reins is not loaded, so they are kept in one list in the home.
 */
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { textAt } from '../base/disk.ts'
import { attempt, ignoreMissing } from '../base/errors.ts'
import { contains } from '../capabilities/fs/service.ts'

/** Of a file or a folder. */
export interface Rename {
  readonly from: string
  readonly to: string
}
export interface PastRename extends Rename {
  readonly time: number
}

const listIn = (home: string): string => join(home, 'renames.jsonl')

/** Where there is no home yet, there is no session to rewind. */
export function noteRenames(home: string, renames: readonly Rename[]): void {
  const time = Date.now()
  // Each starts its own line, so one that a crash tore spoils no other.
  const text = renames.map(({ from, to }) => `\n${JSON.stringify({ time, from, to })}`).join('')
  attempt(() => {
    appendFileSync(listIn(home), text, { mode: 0o600 })
  }, ignoreMissing)
}

/** Oldest first. */
export function renamesSince(home: string, time: number): PastRename[] {
  const lines = textAt(listIn(home)).split('\n').filter(Boolean)
  const renames = lines.flatMap(line => attempt(() => JSON.parse(line) as PastRename) ?? [])
  return renames.filter(rename => rename.time >= time)
}

export function renamed(path: string, { from, to }: Rename): string {
  return contains(from, path) ? to + path.slice(from.length) : path
}

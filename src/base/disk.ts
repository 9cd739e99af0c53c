/** Quick looks at this machine's disk, for code to which a missing file and an unreadable one are the same. */
import { lstatSync, readFileSync, statSync, type Stats } from 'node:fs'
import { attempt } from './errors.ts'

/** A link is not followed. */
export function statOf(path: string): Stats | undefined {
  return attempt(() => lstatSync(path, { throwIfNoEntry: false }))
}

/** Empty unless a plain file is there, since reading a pipe would never end. */
export function textAt(path: string): string {
  return attempt(() => (statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : '')) ?? ''
}

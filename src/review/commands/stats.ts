/** What a snapshot needs to know of files, in a form that passes between threads at no cost. */
import { lstatSync } from 'node:fs'
import { codeOf } from '../../base/errors.ts'

export interface FileStats {
  readonly ino: number
  readonly size: number
  readonly mode: number
  readonly ctimeMs: number
  readonly nlink: number
}

/** Undefined stands for no file. */
export type Found = FileStats | 'denied' | undefined

const FIELDS = 5
const DENIED = -1

export function statFile(path: string): Found {
  try {
    return lstatSync(path, { throwIfNoEntry: false })
  } catch (error) {
    return codeOf(error) === 'ENOTDIR' || codeOf(error) === 'ELOOP' ? undefined : 'denied'
  }
}

export function packStats(root: string, names: readonly string[]): Float64Array<ArrayBuffer> {
  const packed = new Float64Array(names.length * FIELDS)
  for (const [at, name] of names.entries()) {
    const found = statFile(`${root}/${name}`)
    if (found === 'denied') packed[at * FIELDS] = DENIED
    else if (found) packed.set([found.mode, found.ino, found.size, found.ctimeMs, found.nlink], at * FIELDS)
  }
  return packed
}

export function unpackStats(packed: Float64Array, at: number): Found {
  const field = (offset: number): number => packed[at * FIELDS + offset] ?? 0
  const mode = field(0)
  if (mode === DENIED) return 'denied'
  return mode ? { mode, ino: field(1), size: field(2), ctimeMs: field(3), nlink: field(4) } : undefined
}

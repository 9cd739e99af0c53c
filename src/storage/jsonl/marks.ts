/**
 * The file in a root where a writer names its session, once it has the lock and before it writes. An index reads it to learn
 * which logs have grown. It is only a hint, and whatever goes wrong with it must make the reader look at every log.
 */
import { closeSync, fstatSync, openSync, readFileSync, unlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { attempt, ignoreMissing } from '../../base/errors.ts'
import { makeCursor, parseCursor } from './cursor.ts'

const FILE = '.marks'
const MAX_BYTES = 256 * 1024

/** Never throws. Removing the file or touching the root changes the root's revision, and needs no space. */
export function leaveMark(logPath: string): void {
  const root = dirname(dirname(dirname(logPath)))
  const path = join(root, FILE)
  const size = attempt(() => {
    const fd = openSync(path, 'a', 0o600)
    try {
      writeFileSync(fd, `${basename(dirname(logPath))}\n`)
      return fstatSync(fd).size
    } finally {
      closeSync(fd)
    }
  })
  if (size !== undefined && size <= MAX_BYTES) return
  attempt(() => {
    unlinkSync(path)
  })
  attempt(() => {
    utimesSync(root, new Date(), new Date())
  })
}

/** The session folders that were named since `cursor`. Undefined if that cannot be known. */
export function readMarks(root: string, cursor: string = ''): { cursor: string; folders: string[] | undefined } {
  const { offset, before } = parseCursor(cursor)
  const bytes = attempt(() => attempt(() => readFileSync(join(root, FILE)), ignoreMissing) ?? Buffer.alloc(0))
  if (!bytes) return { cursor: '', folders: undefined }
  const end = bytes.lastIndexOf('\n') + 1
  const fits = offset <= end && bytes.subarray(offset - before.length, offset).equals(before)
  return {
    cursor: makeCursor(end, bytes.subarray(0, end)),
    folders: fits ? bytes.toString('latin1', offset, end).split('\n').filter(Boolean) : undefined,
  }
}

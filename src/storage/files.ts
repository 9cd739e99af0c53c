/** Writing files so that a crash leaves either all of the new content or none of it. */
import {
  closeSync,
  fsync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  statSync,
  unlinkSync,
  writeFileSync,
  type NoParamCallback,
  type Stats,
} from 'node:fs'
import { dirname } from 'node:path'
import { attempt, codeOf } from '../base/errors.ts'

/**
 * As many as Node's thread pool runs at once. More would only queue there, ahead of everyone else's file work, and
 * would finish in bursts, so that all their sessions went on in one long turn of the event loop.
 */
const MAX_SYNCS = 4
const waiting: (() => void)[] = []
let syncing = 0

export async function synced(sync: (fd: number, done: NoParamCallback) => void, fd: number): Promise<void> {
  if (++syncing > MAX_SYNCS)
    await new Promise<void>(resolve => {
      waiting.push(resolve)
    })
  try {
    await new Promise<void>((resolve, reject) => {
      sync(fd, error => {
        if (error) reject(error)
        else resolve()
      })
    })
  } finally {
    syncing--
    waiting.shift()?.()
  }
}

/** A folder that cannot be read is empty, so that it hides no other. */
export function namesIn(folder: string, onError?: (error: unknown) => unknown): string[] {
  return attempt(() => readdirSync(folder), onError) ?? []
}

export function uniqueName(): string {
  return Math.random().toString(36).slice(2).padEnd(1, '0')
}

export function revisionOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}:${ctimeMs}`
}

/** Creates the file and its folders, for their owner alone. With `exclusive`, an existing file is an `EEXIST` error. */
export async function writeWhole(
  path: string,
  content: Uint8Array | string,
  { exclusive = false, durable = true } = {},
): Promise<void> {
  const folder = dirname(path)
  const firstMade = mkdirSync(folder, { recursive: true, mode: 0o700 })
  const temporary = `${path}.${uniqueName()}.tmp`
  try {
    const fd = openSync(temporary, 'wx', 0o600)
    try {
      writeFileSync(fd, content)
      if (durable) await synced(fsync, fd)
    } finally {
      closeSync(fd)
    }
    if (exclusive) publish(temporary, path)
    else renameSync(temporary, path)
  } finally {
    attempt(() => {
      unlinkSync(temporary)
    })
  }
  if (!durable || process.platform === 'win32') return
  // A new name lasts only once the folder that holds it is synced, and that goes for each new folder too.
  const folders = [folder]
  for (let made = folder; firstMade && made.length >= firstMade.length; made = dirname(made))
    folders.push(dirname(made))
  await Promise.all(folders.map(syncFolder)).catch((error: unknown) => {
    if (exclusive) unlinkSync(path)
    throw error
  })
}

function publish(temporary: string, path: string): void {
  try {
    linkSync(temporary, path)
  } catch (error) {
    // Some file systems, such as exFAT and shared folders of virtual machines, have no hard links.
    if (!['EPERM', 'ENOTSUP', 'ENOSYS'].includes(codeOf(error) ?? '') || statSync(path, { throwIfNoEntry: false }))
      throw error
    renameSync(temporary, path)
  }
}

async function syncFolder(path: string): Promise<void> {
  const fd = openSync(path, 'r')
  await synced(fsync, fd).finally(() => {
    closeSync(fd)
  })
}

/** Deletes the snapshots, spill files and blobs that nothing needs any more. */
import { mkdir, readdir, readFile, rm, rmdir, stat, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../boot/service.ts'
import { ignoreMissing } from '../base/errors.ts'
import type {} from '../storage/blobs/service.ts'
import type {} from '../storage/service.ts'
import type {} from './events.ts'
import { cachePaths, isOwnerAlive } from './paths.ts'

const DAY_MS = 24 * 60 * 60_000
const SPILL_DAYS = 14
const BLOB_DAYS = 7
const BLOB_ID = /sha256:[0-9a-f]{64}/g

/** Spill files are looked at once a day. */
export async function dropOldFiles(home: string, now = Date.now()): Promise<void> {
  const paths = cachePaths(home)
  for (const path of [...(await childrenOf(paths.stores)), ...(await childrenOf(paths.journals))]) {
    if (!isOwnerAlive(basename(path))) await rm(path, { recursive: true, force: true })
  }
  if (!(await isDue(join(paths.root, 'files-cleaned'), now - DAY_MS))) return
  for (const folder of await childrenOf(join(home, 'spill'))) {
    // A folder that still holds a file stays.
    if (await dropOlder(folder, now - SPILL_DAYS * DAY_MS)) await rmdir(folder).catch(() => undefined)
  }
}

/** At most once a week, since it reads every log. If any cannot be read whole, nothing is deleted. */
export async function dropUnusedBlobs(ctx: Context, now = Date.now()): Promise<void> {
  const { app, blobs, sessionPersistence } = ctx
  const paths = cachePaths(app.home)
  const cutOff = now - BLOB_DAYS * DAY_MS
  if (!(await isDue(join(paths.root, 'blobs-cleaned'), cutOff))) return
  const listed = (await readFile(paths.ownBlobs, 'utf8').catch(ignoreMissing)) ?? ''
  const unused = new Set(listed.match(BLOB_ID))
  const spare = (text: string): void => {
    for (const id of text.match(BLOB_ID) ?? []) unused.delete(id)
  }

  // Root by root, since a listing of all passes over a database that cannot be opened.
  const unread: string[] = []
  const listings = await Promise.all(
    (unused.size ? await sessionPersistence.roots() : []).map(root =>
      sessionPersistence.listSnapshots({ root, onUnread: folder => unread.push(folder) }),
    ),
  )
  if (unread.length) return
  for (const { header } of listings.flat()) {
    const { session, damage } = await sessionPersistence.inspect(header.id)
    if (damage) return
    const states = new Set<unknown>(session.ofType('reins/review-state'))
    for (const entry of session.entries) if (!states.has(entry)) spare(JSON.stringify(entry))
    const newest = new Map(session.ofType('reins/review-state').flatMap(({ data }) => Object.entries(data.files)))
    for (const id of newest.values()) if (id) spare(`${id} ${(await blobs.get(id))?.toString() ?? ''}`)
  }
  for (const id of unused) await blobs.delete(id, cutOff)

  const left = new Set((await blobs.list()).map(({ id }) => id))
  const owned = new Set((await readFile(paths.ownBlobs, 'utf8').catch(ignoreMissing))?.match(BLOB_ID))
  const lines = [...owned].filter(id => left.has(id)).map(id => `${id}\n`)
  await writeFile(paths.ownBlobs, lines.join(''))
}

/** Claims the work for this process, by touching its stamp. */
async function isDue(stamp: string, cutOff: number): Promise<boolean> {
  if (((await stat(stamp).catch(ignoreMissing))?.mtimeMs ?? 0) > cutOff) return false
  await mkdir(dirname(stamp), { recursive: true, mode: 0o700 })
  await writeFile(stamp, '')
  return true
}

async function childrenOf(folder: string): Promise<string[]> {
  return ((await readdir(folder).catch(ignoreMissing)) ?? []).map(name => join(folder, name))
}

/** Returns whether it deleted anything. */
async function dropOlder(folder: string, cutOff: number): Promise<boolean> {
  let dropped = false
  for (const path of await childrenOf(folder)) {
    if (((await stat(path).catch(ignoreMissing))?.mtimeMs ?? Infinity) >= cutOff) continue
    await rm(path, { recursive: true, force: true })
    dropped = true
  }
  return dropped
}

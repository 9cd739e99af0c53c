/**
 * Keeps review across restarts: as a blob for each file, named by a log event. One cache for all windows saves reading
 * the logs to find them, and is how a window learns what another has decided.
 */
import { createHash } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import { messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { splitLines } from '../../base/line-diff.ts'
import { contains } from '../../capabilities/fs/service.ts'
import { mainFolderOf } from '../../orchestration/worktrees/service.ts'
import type { Domain } from '../../storage/domains/service.ts'
import { logOrQueue, resumeBacklog } from '../backlog.ts'
import { mapInBatches, type Contents } from '../contents.ts'
import type { Author, FileVersion } from '../events.ts'
import { isOwn, readLog, sessionsOfWorkspace } from '../logs.ts'
import type { PendingHunk } from '../service.ts'
import { sameLines, type Lines } from '../text/lines.ts'
import type { Entry } from './entry.ts'
import { hasPending, type TrackedFile } from './tracked-file.ts'

/** How long a file with nothing pending is watched for its changes to come back. */
const PAST_MS = 7 * 24 * 60 * 60_000

/** The lines that a hunk added are in `latest` already, so only their number is kept. */
interface StoredHunk extends Omit<PendingHunk, 'added' | 'written'> {
  readonly length: number
  readonly written?: Lines
}
interface StoredEntry {
  readonly original: FileVersion | null
  readonly latest: FileVersion | null
  readonly hunks: readonly StoredHunk[] | undefined
  readonly authors: readonly Author[]
  readonly movedFrom: string | undefined
}
/** Its own fields are the disk's entry. */
interface StoredFile extends StoredEntry {
  readonly buffer?: StoredEntry | undefined
  readonly past?: readonly StoredEntry[]
}

/** `window` last wrote it, and shows it even if it lies outside that window's folders. */
interface IndexedFile {
  readonly blob: string
  readonly window: string
  readonly expiresAt?: number
}
type IndexedFiles = Readonly<Record<string, IndexedFile>>
/** `windows` are those whose logs have been read. */
type Index = {
  readonly global: null
  readonly tables: { readonly files: IndexedFiles; readonly windows: Readonly<Record<string, true>> }
}

/** Undefined for a file that is no longer tracked. */
export type Updates = Map<string, TrackedFile | undefined>

export class ReviewStore {
  private readonly ctx: Context
  private readonly contents: Contents
  private readonly index: Domain<Index>
  private readonly window: string
  /** The blob of each file as this window last read or wrote it. */
  private readonly known = new Map<string, string>()

  constructor(ctx: Context, contents: Contents) {
    this.ctx = ctx
    this.contents = contents
    this.window = createHash('sha256').update(ctx.app.storageDir).digest('hex').slice(0, 16)
    this.index = ctx.storageDomain.open<Index>({
      name: 'review-files',
      version: 1,
      cache: true,
      initial: { global: null, tables: { files: {}, windows: {} } },
    })
  }

  async open(): Promise<void> {
    await resumeBacklog(this.ctx).catch((error: unknown) => {
      this.ctx.logger.warn(error)
    })
    if ((await this.index.read()).tables.windows[this.window]) return
    const found = await this.findInLogs()
    await this.index.update(({ tables }) => ({
      global: null,
      tables: { files: { ...found, ...tables.files }, windows: { ...tables.windows, [this.window]: true } },
    }))
  }

  watch(listener: () => void): () => void {
    return this.index.watch(listener)
  }

  /** What others have stored since this was last called. */
  async load(): Promise<Updates> {
    const { files, windows } = (await this.index.read()).tables
    const updates: Updates = new Map()
    // A cache that was deleted meanwhile says nothing of what is pending.
    const gone = windows[this.window] ? [...this.known.keys()].filter(path => !files[path]) : []
    for (const path of gone) {
      this.known.delete(path)
      updates.set(path, undefined)
    }
    const changed = Object.entries(files).filter(
      ([path, file]) => this.known.get(path) !== file.blob && this.isShown(path, file),
    )
    await mapInBatches(changed, async ([path, { blob }]) => {
      this.known.set(path, blob)
      try {
        updates.set(path, await this.read(path, blob))
      } catch (error) {
        this.ctx.logger.warn('The pending changes of %s cannot be shown. %s', path, messageOf(error))
      }
    })
    return updates
  }

  /**
   * Logged in each of the sessions. One that cannot be written does not hold up review.
   * With `unlessOvertaken`, a file is left out if another window has stored it since `load`.
   */
  async save(updates: Updates, sessionIds: readonly string[], unlessOvertaken = false): Promise<void> {
    const now = Date.now()
    const written = await mapInBatches([...updates], async ([path, file]) => ({
      path,
      blob: file && (await this.write(file)),
      isPending: hasPending(file),
    }))
    let accepted = written
    await this.index.update(({ tables }) => {
      if (unlessOvertaken) accepted = written.filter(({ path }) => tables.files[path]?.blob === this.known.get(path))
      const files = new Map(Object.entries(tables.files).filter(([, { expiresAt = Infinity }]) => expiresAt > now))
      for (const { path, blob, isPending } of accepted) {
        const expiresAt = isPending ? undefined : now + PAST_MS
        if (blob) files.set(path, defined({ blob, window: this.window, expiresAt }))
        else files.delete(path)
      }
      return { global: null, tables: { ...tables, files: Object.fromEntries(files) } }
    })
    for (const { path, blob } of accepted) {
      if (blob) this.known.set(path, blob)
      else this.known.delete(path)
    }
    if (!accepted.length) return

    const files = Object.fromEntries(
      accepted.map(({ path, blob, isPending }) => [path, isPending && blob ? blob : null]),
    )
    for (const id of sessionIds) {
      await logOrQueue(this.ctx, id, { type: 'reins/review-state', data: { files } }).catch((error: unknown) => {
        this.ctx.logger.warn('Review could not be logged in session %s. %s', id, messageOf(error))
      })
    }
  }

  private isShown(path: string, { window, expiresAt = Infinity }: IndexedFile): boolean {
    if (expiresAt < Date.now()) return false
    if (window === this.window || this.known.has(path)) return true
    return this.ctx.app.roots().some(root => contains(root, path) || contains(root, mainFolderOf(path)))
  }

  private async write({ disk, buffer, past }: TrackedFile): Promise<string> {
    const [own, unsaved, ...earlier] = await Promise.all([
      this.writeEntry(disk),
      buffer && this.writeEntry(buffer),
      ...past.map(entry => this.writeEntry(entry)),
    ])
    return this.contents.put(JSON.stringify({ ...own, buffer: unsaved, past: earlier } satisfies StoredFile))
  }

  private async writeEntry({ original, latest, diff, authors, movedFrom }: Entry): Promise<StoredEntry> {
    const hunks = diff?.hunks.map(({ added, written, ...hunk }) => ({
      ...hunk,
      length: added.length,
      ...(!sameLines(added, written) && { written }),
    }))
    const [old, now] = await Promise.all([this.contents.store(original), this.contents.store(latest)])
    return { original: old, latest: now, hunks, authors, movedFrom }
  }

  private async read(path: string, id: string): Promise<TrackedFile> {
    const { buffer, past = [], ...disk } = JSON.parse((await this.contents.get(id)).toString()) as StoredFile
    return {
      disk: await this.readEntry(path, disk),
      buffer: buffer && (await this.readEntry(path, buffer)),
      past: await Promise.all(past.map(entry => this.readEntry(path, entry))),
    }
  }

  private async readEntry(path: string, { hunks, authors, movedFrom, ...versions }: StoredEntry): Promise<Entry> {
    const [original, latest] = await Promise.all([
      this.contents.load(path, versions.original),
      this.contents.load(path, versions.latest),
    ])
    const lines = splitLines(latest?.file?.text ?? '')
    const restore = ({ length, ...hunk }: StoredHunk): PendingHunk => {
      const added = lines.slice(hunk.start, hunk.start + length)
      return { written: added, ...hunk, added }
    }
    return { path, original, latest, authors, movedFrom, diff: hunks && { lines, hunks: hunks.map(restore) } }
  }

  private async findInLogs(): Promise<IndexedFiles> {
    const states: { time: number; data: { files: Readonly<Record<string, string | null>> } }[] = []
    for (const { header } of await sessionsOfWorkspace(this.ctx)) {
      const session = await readLog(this.ctx, header.id).catch(() => undefined)
      for (const event of session?.ofType('reins/review-state') ?? [])
        if (session && isOwn(session, event)) states.push(event)
    }
    const newest = new Map(states.sort((a, b) => a.time - b.time).flatMap(({ data }) => Object.entries(data.files)))
    const files: Record<string, IndexedFile> = {}
    for (const [path, blob] of newest) if (blob) files[path] = { blob, window: this.window }
    return files
  }
}

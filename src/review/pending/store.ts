/** Keeps pending review across restarts: as a blob for each file, named by a log event. A cache saves reading the logs to find them. */
import { createHash } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import { messageOf } from '../../base/errors.ts'
import { splitLines } from '../../base/line-diff.ts'
import type { Domain } from '../../storage/domains/service.ts'
import { logOrQueue, resumeBacklog } from '../backlog.ts'
import { mapInBatches, type Contents } from '../contents.ts'
import type { Author, FileVersion } from '../events.ts'
import { isOwn, readLog, sessionsOfWorkspace } from '../logs.ts'
import type { PendingHunk } from '../service.ts'
import { sameLines, type Lines } from '../text/lines.ts'
import type { Entry } from './entry.ts'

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

type Blobs = Readonly<Record<string, string>>
type Index = { readonly global: 'built' | null; readonly tables: { readonly files: Blobs } }

export class EntryStore {
  private readonly ctx: Context
  private readonly contents: Contents
  private readonly index: Domain<Index>

  constructor(ctx: Context, contents: Contents) {
    this.ctx = ctx
    this.contents = contents
    const name = `review-${createHash('sha256').update(ctx.app.storageDir).digest('hex').slice(0, 16)}`
    this.index = ctx.storageDomain.open<Index>({
      name,
      version: 1,
      cache: true,
      initial: { global: null, tables: { files: {} } },
    })
  }

  async load(): Promise<Entry[]> {
    await resumeBacklog(this.ctx).catch((error: unknown) => {
      this.ctx.logger.warn(error)
    })
    let index = await this.index.read()
    if (!index.global) {
      const files = await this.findInLogs()
      index = await this.index.update(() => ({ global: 'built', tables: { files } }))
    }
    const entries = await mapInBatches(Object.entries(index.tables.files), ([path, id]) =>
      this.read(path, id).catch((error: unknown) => {
        this.ctx.logger.warn('The pending changes of %s cannot be shown. %s', path, messageOf(error))
      }),
    )
    return entries.filter(entry => entry !== undefined)
  }

  /** Logged in each of the sessions. One that cannot be written does not hold up review. */
  async save(entries: ReadonlyMap<string, Entry | undefined>, sessionIds: readonly string[]): Promise<void> {
    const files = Object.fromEntries(
      await mapInBatches(
        [...entries],
        async ([path, entry]) => [path, entry ? await this.write(entry) : null] as const,
      ),
    )
    await this.index.update(({ global, tables }) => ({
      global,
      tables: { files: pendingOnly({ ...tables.files, ...files }) },
    }))
    for (const id of sessionIds) {
      await logOrQueue(this.ctx, id, { type: 'reins/review-state', data: { files } }).catch((error: unknown) => {
        this.ctx.logger.warn('Review could not be logged in session %s. %s', id, messageOf(error))
      })
    }
  }

  private async write({ original, latest, diff, authors, movedFrom }: Entry): Promise<string> {
    const hunks = diff?.hunks.map(({ added, written, ...hunk }) => ({
      ...hunk,
      length: added.length,
      ...(!sameLines(added, written) && { written }),
    }))
    const [old, now] = await Promise.all([this.contents.store(original), this.contents.store(latest)])
    return this.contents.put(
      JSON.stringify({ original: old, latest: now, hunks, authors, movedFrom } satisfies StoredEntry),
    )
  }

  private async read(path: string, id: string): Promise<Entry> {
    const { hunks, authors, movedFrom, ...versions } = JSON.parse(
      (await this.contents.get(id)).toString(),
    ) as StoredEntry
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

  private async findInLogs(): Promise<Blobs> {
    const states: { time: number; data: { files: Readonly<Record<string, string | null>> } }[] = []
    for (const { header } of await sessionsOfWorkspace(this.ctx)) {
      const session = await readLog(this.ctx, header.id).catch(() => undefined)
      for (const event of session?.ofType('reins/review-state') ?? [])
        if (session && isOwn(session, event)) states.push(event)
    }
    return pendingOnly(
      Object.fromEntries(states.sort((a, b) => a.time - b.time).flatMap(({ data }) => Object.entries(data.files))),
    )
  }
}

function pendingOnly(files: Readonly<Record<string, string | null>>): Blobs {
  return Object.fromEntries(Object.entries(files).filter((pair): pair is [string, string] => pair[1] !== null))
}

/**
 * The provider of `ctx.review`. It saves each file as of its last change or decision. What is pending now is derived from
 * that and the file's present versions, so typing needs no record, and Undo and Redo in the editor cost no hunk.
 */
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import { Dispatcher } from '../../base/dispatch.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import type { SessionHeader } from '../../session/header.ts'
import { newId } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { Contents, involvesLink, mapInBatches, sameVersions } from '../contents.ts'
import type { Verdict } from '../events.ts'
import { readLog } from '../logs.ts'
import { renamed } from '../renames.ts'
import type {
  Change,
  ChangeCause,
  ChangedFile,
  PendingFile,
  PendingHunk,
  Review,
  ReviewTarget,
  UndoOutcome,
} from '../service.ts'
import { unsavedText } from '../versions.ts'
import { changedFilesOf } from './changed-files.ts'
import { logDecision, logRedo } from './decisions.ts'
import { baselineOf, hunksOf, isBy, isPending, type Entry } from './entry.ts'
import { sharedWithFork } from './forks.ts'
import { ReviewStore, type Updates } from './store.ts'
import {
  advance,
  afterFileChange,
  entriesFor,
  entryFor,
  hasPending,
  hunkIdsOnlyIn,
  listOf,
  mapEntries,
  selectIn,
  versionsIn,
  viewOf,
  visibleIn,
  withReturned,
  type Entries,
  type FileView,
  type TrackedFile,
} from './tracked-file.ts'
import { afterKeep, redoIn, undoIn } from './verdicts.ts'

const UNDOS_REMEMBERED = 20

/** `part` is what was undone of a file. */
interface Undone {
  readonly part: PendingFile
  readonly before: Entries
  readonly after: Entries
}

export class PendingReview implements Review {
  readonly ready: Promise<void>
  private readonly ctx: Context
  private readonly events: Dispatcher
  private readonly contents: Contents
  private readonly store: ReviewStore
  private readonly saved = new Map<string, TrackedFile>()
  private readonly shown = new Map<string, FileView>()
  private readonly queue = pLimit(1)
  private commandsRunning = 0
  /** Oldest first. */
  private undos: { readonly id: string; readonly files: readonly Undone[] }[] = []

  constructor(ctx: Context) {
    this.ctx = ctx
    this.events = new Dispatcher(ctx)
    this.contents = new Contents(ctx)
    this.store = new ReviewStore(ctx, this.contents)
    this.ready = this.queue(async () => {
      await this.store.open()
      await this.catchUp()
    }).catch((error: unknown) => {
      ctx.logger.error('Pending changes could not be restored: %s', messageOf(error))
    })
  }

  pending(target: ReviewTarget = {}): PendingFile[] {
    return among(this.shown, target).flatMap(view => selectIn(view, target) ?? [])
  }

  tracked(): string[] {
    return [...this.saved.keys()]
  }

  hunksIn(path: string, text: () => string): readonly PendingHunk[] {
    const file = this.saved.get(path)
    return file ? hunksOf(entryFor(file, unsavedText(text()))) : []
  }

  baseline(path: string): string | undefined {
    const view = this.shown.get(path)
    if (!view || !hasPending(view)) return undefined
    return baselineOf(isPending(visibleIn(view)) || view.disk.diff ? visibleIn(view) : view.disk)
  }

  changedFiles(session: Session): Promise<ChangedFile[]> {
    const pending = session.header.origin === 'subagent' ? [] : this.pending({ sessionId: session.id })
    return changedFilesOf(session, pending, this.ctx.fs, this.contents)
  }

  async keep(target: ReviewTarget): Promise<void> {
    await this.inOrder(() => this.decide('keep', target, undefined))
  }

  undo(target: ReviewTarget, reason?: string): Promise<UndoOutcome> {
    return this.inOrder(() => this.decide('undo', target, reason))
  }

  redo(id?: string): Promise<void> {
    return this.inOrder(async () => {
      const undo = this.undos.findLast(each => each.id === (id ?? each.id))
      if (!undo) throw new ReinsError('REVIEW_FAILED', 'There is no undone change to bring back.')
      const files = await mapInBatches(undo.files, async undone => {
        const { path } = undone.part
        const file = await this.current(this.saved.get(path) ?? { ...undone.after, past: [] })
        if (sameVersions(versionsIn(file), versionsIn(undone.after))) return { ...undone, file }
        throw new ReinsError('REVIEW_FAILED', `${path} has changed since the undo, so nothing was brought back.`)
      })
      this.undos = this.undos.filter(each => each !== undo)
      const updates: Updates = new Map()
      try {
        for (const { part, file, before, after } of files.toReversed())
          updates.set(part.path, await redoIn(file, before, after, this.contents))
      } finally {
        const redone = files.map(({ part }) => part).filter(({ path }) => updates.has(path))
        await logRedo(this.ctx, redone)
        await this.commit(updates)
      }
    })
  }

  refresh(path: string): Promise<void> {
    return this.inOrder(async () => {
      const saved = this.saved.get(path)
      if (!saved) return
      const file = await this.current(saved)
      const returned = hunkIdsOnlyIn(file, saved)
      const wasSavedOrReverted = saved.buffer && this.shown.get(path)?.buffer && !file.buffer
      const isNews = returned.size > 0 || wasSavedOrReverted || !samePending(saved.disk, file.disk)
      // A running command may be the one that is changing the file.
      if (!isNews || this.commandsRunning) return this.show(new Map([[path, file]]))
      const undone = this.undos.flatMap(({ files }) => files.map(({ part }) => part))
      const redone = undone.findLast(part => part.path === path && part.hunks.some(({ id }) => returned.has(id)))
      if (redone) await logRedo(this.ctx, [redone])
      await this.commit(new Map([[path, file]]), true)
    })
  }

  moved(from: string, to: string): Promise<void> {
    return this.inOrder(() => this.move(path => renamed(path, { from, to })))
  }

  movedFiles(newPaths: ReadonlyMap<string, string>): Promise<void> {
    return this.inOrder(() => this.move(path => newPaths.get(path) ?? path))
  }

  /** From now on the fork can decide, and is told of, what is pending of the calls that it inherited. */
  async forked({ id }: SessionHeader): Promise<void> {
    await this.ready
    if (!this.saved.size) return
    const fork = await readLog(this.ctx, id)
    await this.inOrder(async () => {
      const updates = sharedWithFork(this.saved, fork)
      await this.commit(updates)
      await this.showCurrent(updates)
    })
  }

  /** A command may run for minutes, so only its outcome waits its turn. */
  async around(cause: ChangeCause, make: () => Promise<readonly Change[]>): Promise<readonly Change[]> {
    if (cause.kind !== 'command') return this.inOrder(async () => this.record(cause, await make()))
    this.commandsRunning++
    try {
      const changes = await make()
      return changes.length ? await this.inOrder(() => this.record(cause, changes)) : changes
    } finally {
      this.commandsRunning--
    }
  }

  /** Shows what other windows change and decide. Gives the way to stop. */
  followOtherWindows(): () => void {
    return this.store.watch(() => void this.idle())
  }

  async idle(): Promise<void> {
    await this.inOrder(() => Promise.resolve())
  }

  /** Each piece of work starts from what all windows have stored. */
  private inOrder<T>(work: () => Promise<T>): Promise<T> {
    return this.queue(async () => {
      await this.catchUp().catch((error: unknown) => {
        this.ctx.logger.warn(error)
      })
      return work()
    })
  }

  private async catchUp(): Promise<void> {
    const updates = await this.store.load()
    for (const [path, file] of updates) setOrDelete(this.saved, path, file)
    await this.showCurrent(updates)
  }

  /** The file with all that the user has done to it since it was saved. */
  private async current(saved: TrackedFile): Promise<TrackedFile> {
    const { path } = saved.disk
    return advance(saved, entriesFor(saved, await this.contents.versions(path)), this.shown.get(path))
  }

  private async move(rename: (path: string) => string): Promise<void> {
    const updates: Updates = new Map()
    for (const [path, saved] of this.saved) {
      const newPath = rename(path)
      const { movedFrom = path } = saved.disk
      if (newPath === path && rename(movedFrom) === movedFrom) continue
      const file = mapEntries(saved, entry => ({
        ...entry,
        path: newPath,
        movedFrom: entry.movedFrom && rename(entry.movedFrom),
      }))
      if (!updates.has(path)) updates.set(path, undefined)
      updates.set(newPath, newPath === path ? file : await this.joined(file, this.saved.get(newPath)))
    }
    await this.commit(updates)
    await this.showCurrent(updates)
  }

  /** A file that lands where changes were pending takes over those that are still there. */
  private async joined(arriving: TrackedFile, replaced: TrackedFile | undefined): Promise<TrackedFile> {
    if (!replaced || !hasPending(replaced)) return arriving
    const file = await this.current(arriving)
    return { ...file, disk: withReturned(file.disk, null, [replaced.disk]) }
  }

  private async record(cause: ChangeCause, changes: readonly Change[]): Promise<readonly Change[]> {
    try {
      const updates: Updates = new Map()
      const authors = 'author' in cause ? [cause.author] : []
      for (const change of changes.filter(each => !involvesLink(each))) {
        updates.set(change.path, await afterFileChange(this.saved.get(change.path), change, authors, this.contents))
      }
      await this.commit(updates)
    } catch (error) {
      this.ctx.logger.error('Pending changes could not be saved: %s', messageOf(error))
    }
    return changes
  }

  private async decide(verdict: Verdict, target: ReviewTarget, reason: string | undefined): Promise<UndoOutcome> {
    const updates: Updates = new Map()
    const decided: PendingFile[] = []
    const undone: Undone[] = []
    const keptTyping: string[] = []
    const failures: string[] = []
    const decideFile = async (saved: TrackedFile, wanted: ReviewTarget): Promise<void> => {
      const { path } = saved.disk
      try {
        const before = await this.current(saved)
        const part = selectIn(viewOf(before), wanted)
        if (!part) {
          // The change went away while nobody was watching, as when its folder was removed.
          if (hasPending(saved) && !hasPending(before) && !this.commandsRunning) updates.set(path, before)
          return
        }
        if (verdict === 'keep') {
          updates.set(path, afterKeep(before, wanted))
        } else {
          const { file, clean } = await undoIn(before, wanted, this.contents)
          updates.set(path, file)
          undone.push({ part, before, after: file })
          if (!clean) keptTyping.push(path)
        }
        decided.push(part)
      } catch (error) {
        failures.push(`${path}: ${messageOf(error)}`)
      }
    }
    const files = among(this.saved, target).filter(file =>
      [...listOf(file), ...file.past].some(({ authors }) => isBy(authors, target)),
    )
    // New files go first, since one may stand where a deleted folder was.
    files.sort((a, b) => Number(!a.disk.latest) - Number(!b.disk.latest))
    for (const saved of files) await decideFile(saved, target)
    for (const saved of this.otherHalves(decided, updates)) await decideFile(saved, {})

    const id = newId()
    if (undone.length) this.undos = [...this.undos, { id, files: undone }].slice(-UNDOS_REMEMBERED)
    await logDecision(this.ctx, verdict, decided, reason)
    await this.commit(updates)
    if (failures.length) throw new ReinsError('REVIEW_FAILED', `Some changes are still pending. ${failures.join(' ')}`)
    return { id, paths: decided.map(({ path }) => path), keptTyping }
  }

  /** A move is a created file and a deleted one. These are the halves still open of the moves that have just been decided. */
  private otherHalves(decided: readonly PendingFile[], updates: Updates): TrackedFile[] {
    const done = decided.filter(({ path }) => !hasPending(updates.get(path)))
    const paths = new Set<string | undefined>(done.map(({ path }) => path))
    const sources = new Set(done.map(({ movedFrom }) => movedFrom))
    return [...this.saved.values()].filter(({ disk: { path, latest, movedFrom } }) => {
      if (updates.has(path)) return false
      return paths.has(movedFrom) || (!latest && sources.has(path))
    })
  }

  private async commit(files: Updates, unlessOvertaken = false): Promise<void> {
    const updates: Updates = new Map()
    for (const [path, file] of files) {
      if (hasPending(file) || file?.past.length) updates.set(path, file)
      else if (this.saved.has(path)) updates.set(path, undefined)
    }
    if (!updates.size) return
    const sessionIds = sessionsOf([...updates].flatMap(([path, file]) => [file, this.saved.get(path)]))
    for (const [path, file] of updates) setOrDelete(this.saved, path, file)
    this.show(updates)
    await this.store.save(updates, sessionIds, unlessOvertaken)
  }

  /** A file that cannot be read is shown as it was saved. */
  private async showCurrent(updates: Updates): Promise<void> {
    const files = await mapInBatches([...updates], async ([path, file]) => {
      const current = file && (await this.current(file).catch(() => file))
      return [path, current] as const
    })
    this.show(new Map(files))
  }

  private show(updates: Updates): void {
    const sessionIds = sessionsOf([...updates].flatMap(([path, file]) => [file, this.shown.get(path)]))
    for (const [path, file] of updates) setOrDelete(this.shown, path, file && viewOf(file))
    if (updates.size) this.events.emit('review/changed', [...updates.keys()], sessionIds)
  }
}

function among<T>(files: ReadonlyMap<string, T>, { path }: ReviewTarget): T[] {
  if (path === undefined) return [...files.values()]
  const file = files.get(path)
  return file ? [file] : []
}

function setOrDelete<T>(files: Map<string, T>, path: string, file: T | undefined): void {
  if (file) files.set(path, file)
  else files.delete(path)
}

function samePending(a: Entry, b: Entry): boolean {
  return isPending(a) === isPending(b) && hunksOf(a).length === hunksOf(b).length
}

function sessionsOf(files: readonly (Entries | undefined)[]): string[] {
  const authors = files.flatMap(listOf).flatMap(entry => entry.authors)
  return [...new Set(authors.map(({ sessionId }) => sessionId))]
}

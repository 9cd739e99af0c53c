/**
 * The provider of `ctx.review`. For each file it saves the entry as of the last change or decision. What is pending now is
 * derived from that and the file's present text, so typing needs no record, and Undo and Redo in the editor cost no hunk.
 */
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import { contains } from '../../capabilities/fs/service.ts'
import { Dispatcher } from '../../base/dispatch.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import { splitLines } from '../../base/line-diff.ts'
import type { Session } from '../../session/session.ts'
import { Contents, involvesLink, mapInBatches, sameContent } from '../contents.ts'
import type { Verdict } from '../events.ts'
import type {
  Change,
  ChangeCause,
  ChangedFile,
  Content,
  PendingFile,
  PendingHunk,
  Review,
  ReviewTarget,
  UndoOutcome,
} from '../service.ts'
import { afterTyping, afterUndo } from '../text/hunks.ts'
import { logDecision, logRedo } from './decisions.ts'
import {
  afterChange,
  baselineOf,
  contentAfterUndo,
  isBy,
  afterUserEdit,
  select,
  withHunks,
  type Entry,
} from './entry.ts'
import { changedFilesOf } from './changed-files.ts'
import { EntryStore } from './store.ts'

type Updates = Map<string, Entry | undefined>
/** `file` is the part of `entry` that was undone, and `content` what that left. */
interface Undone {
  readonly entry: Entry
  readonly file: PendingFile
  readonly content: Content | null
}

export class PendingReview implements Review {
  readonly ready: Promise<void>
  private readonly ctx: Context
  private readonly events: Dispatcher
  private readonly contents: Contents
  private readonly store: EntryStore
  private readonly saved = new Map<string, Entry>()
  private readonly shown = new Map<string, Entry>()
  private readonly inOrder = pLimit(1)
  private commandsRunning = 0
  private lastUndo: readonly Undone[] = []

  constructor(ctx: Context) {
    this.ctx = ctx
    this.events = new Dispatcher(ctx)
    this.contents = new Contents(ctx)
    this.store = new EntryStore(ctx, this.contents)
    this.ready = this.inOrder(() => this.restore()).catch((error: unknown) => {
      ctx.logger.error('Pending changes could not be restored: %s', messageOf(error))
    })
  }

  pending(target: ReviewTarget = {}): PendingFile[] {
    return this.entries(this.shown, target).flatMap(entry => select(entry, target) ?? [])
  }

  tracked(): string[] {
    return [...this.saved.keys()]
  }

  hunksIn(path: string, text: () => string): readonly PendingHunk[] {
    const diff = this.saved.get(path)?.diff
    return diff ? afterTyping(diff, splitLines(text())).hunks : []
  }

  baseline(path: string): string | undefined {
    const entry = this.shown.get(path)
    return entry && baselineOf(entry)
  }

  changedFiles(session: Session): Promise<ChangedFile[]> {
    const pending = session.header.origin === 'subagent' ? [] : this.pending({ sessionId: session.id })
    return changedFilesOf(session, pending, this.ctx.fs, this.contents)
  }

  async keep(target: ReviewTarget): Promise<void> {
    await this.decide('keep', target, undefined)
  }

  undo(target: ReviewTarget, reason?: string): Promise<UndoOutcome> {
    return this.decide('undo', target, reason)
  }

  redo(): Promise<void> {
    return this.inOrder(async () => {
      if (!this.lastUndo.length) throw new ReinsError('REVIEW_FAILED', 'There is no undone change to bring back.')
      const files = await mapInBatches(this.lastUndo, async undone => ({
        ...undone,
        current: await this.contents.read(undone.entry.path),
      }))
      const changed = files.find(({ content, current }) => !sameContent(content, current))
      if (changed)
        throw new ReinsError(
          'REVIEW_FAILED',
          `${changed.entry.path} has changed since the undo, so nothing was brought back.`,
        )
      this.lastUndo = []
      const updates: Updates = new Map()
      try {
        for (const { entry, current } of files.toReversed()) {
          await this.contents.write(entry.path, current, entry.latest)
          updates.set(entry.path, entry)
        }
      } finally {
        const redone = files.map(({ file }) => file).filter(({ path }) => updates.has(path))
        await logRedo(this.ctx, redone)
        await this.commit(updates)
      }
    })
  }

  refresh(path: string): Promise<void> {
    return this.inOrder(async () => {
      const saved = this.saved.get(path)
      if (!saved) return
      const current = await this.contents.read(path)
      const entry = afterUserEdit(saved, current)
      // Hunks that are gone from a saved file are gone for good, unless a command may be the one changing it.
      const ended = entry?.diff?.hunks.length !== saved.diff?.hunks.length || !entry
      const updates = new Map([[path, entry]])
      if (ended && !current?.file?.unsaved && !this.commandsRunning) await this.commit(updates)
      else this.show(updates)
    })
  }

  moved(from: string, to: string): Promise<void> {
    return this.inOrder(async () => {
      const updates: Updates = new Map()
      for (const saved of [...this.saved.values()].filter(({ path }) => contains(from, path))) {
        const path = to + saved.path.slice(from.length)
        updates.set(saved.path, undefined).set(path, afterUserEdit({ ...saved, path }, await this.contents.read(path)))
      }
      await this.commit(updates)
    })
  }

  /** A command may run for minutes, so only its outcome waits its turn. */
  async around(cause: ChangeCause, make: () => Promise<readonly Change[]>): Promise<readonly Change[]> {
    if (cause.kind !== 'command') return this.inOrder(async () => this.record(cause, await make()))
    this.commandsRunning++
    try {
      const changes = await make()
      return await this.inOrder(() => this.record(cause, changes))
    } finally {
      this.commandsRunning--
    }
  }

  async idle(): Promise<void> {
    await this.inOrder(() => undefined)
  }

  private async restore(): Promise<void> {
    const entries = await this.store.load()
    for (const entry of entries) this.saved.set(entry.path, entry)
    const updates = await mapInBatches(entries, async entry => {
      const current = await this.contents.read(entry.path).catch(() => undefined)
      return [entry.path, current === undefined ? entry : afterUserEdit(entry, current)] as const
    })
    this.show(new Map(updates))
  }

  private async record(cause: ChangeCause, changes: readonly Change[]): Promise<readonly Change[]> {
    try {
      // What a command did on disk is not what the user sees of a file that has unsaved text.
      const hidden = new Set(cause.kind === 'command' ? this.ctx.fs.unsavedPaths() : [])
      const updates: Updates = new Map()
      const authors = 'author' in cause ? [cause.author] : []
      for (const change of changes.filter(each => !hidden.has(each.path) && !involvesLink(each))) {
        updates.set(change.path, await afterChange(this.saved.get(change.path), change, authors, this.contents))
      }
      await this.commit(updates)
    } catch (error) {
      this.ctx.logger.error('Pending changes could not be saved: %s', messageOf(error))
    }
    return changes
  }

  private decide(verdict: Verdict, target: ReviewTarget, reason: string | undefined): Promise<UndoOutcome> {
    return this.inOrder(async () => {
      const updates: Updates = new Map()
      const decided: PendingFile[] = []
      const undone: Undone[] = []
      const keptTyping: string[] = []
      const failures: string[] = []
      const decideFile = async (saved: Entry, part: ReviewTarget): Promise<void> => {
        const { path } = saved
        try {
          const current = await this.contents.read(path)
          const entry = afterUserEdit(saved, current)
          // The change went away while nobody was watching, as when its folder was removed.
          if (!entry && !current?.file?.unsaved && !this.commandsRunning) updates.set(path, undefined)
          const file = entry && select(entry, part)
          if (!entry || !file) return
          const result = verdict === 'undo' ? await this.undoIn(entry, file) : undefined
          updates.set(path, result ? result.left : afterKeep(entry, file))
          decided.push(file)
          if (result) undone.push({ entry, file, content: result.content })
          if (result?.clean === false) keptTyping.push(path)
        } catch (error) {
          failures.push(`${path}: ${messageOf(error)}`)
        }
      }
      // New files go first, since one may stand where a deleted folder was.
      for (const saved of this.entries(this.saved, target).sort((a, b) => Number(!a.latest) - Number(!b.latest))) {
        if (isBy(saved.authors, target)) await decideFile(saved, target)
      }
      for (const saved of this.otherHalves(updates)) await decideFile(saved, {})
      if (undone.length) this.lastUndo = undone
      await logDecision(this.ctx, verdict, decided, reason)
      await this.commit(updates)
      if (failures.length)
        throw new ReinsError('REVIEW_FAILED', `Some changes are still pending. ${failures.join(' ')}`)
      return { paths: [...updates.keys()], keptTyping }
    })
  }

  private async undoIn(
    entry: Entry,
    { hunks }: PendingFile,
  ): Promise<{ left: Entry | undefined; content: Content | null; clean: boolean }> {
    const { path, diff, latest, original } = entry
    if (!diff) {
      await this.contents.write(path, latest, original)
      return { left: undefined, content: original, clean: true }
    }
    const chosen = new Set(hunks)
    const undone = afterUndo(diff, hunk => chosen.has(hunk))
    const content = await contentAfterUndo(entry, undone.lines.join(''), !undone.hunks.length, this.contents)
    await this.contents.write(path, latest, content)
    return { left: withHunks(entry, content, undone), content, clean: undone.clean }
  }

  /** A move is a created file and a deleted one. These are the halves still open of the moves that have just been decided. */
  private otherHalves(updates: Updates): Entry[] {
    const done = (path: string | undefined): boolean => path !== undefined && updates.has(path) && !updates.get(path)
    const sources = new Set([...updates.keys()].filter(done).map(path => this.saved.get(path)?.movedFrom))
    return [...this.saved.values()].filter(
      ({ path, latest, movedFrom }) => !updates.has(path) && (done(movedFrom) || (!latest && sources.has(path))),
    )
  }

  private async commit(updates: Updates): Promise<void> {
    for (const [path, entry] of updates) if (!entry && !this.saved.has(path)) updates.delete(path)
    if (!updates.size) return
    const sessionIds = sessionsOf([...updates].flatMap(([path, entry]) => [entry, this.saved.get(path)]))
    assign(this.saved, updates)
    this.show(updates)
    await this.store.save(updates, sessionIds)
  }

  private show(updates: Updates): void {
    const sessionIds = sessionsOf([...updates].flatMap(([path, entry]) => [entry, this.shown.get(path)]))
    assign(this.shown, updates)
    if (updates.size) this.events.emit('review/changed', [...updates.keys()], sessionIds)
  }

  private entries(among: ReadonlyMap<string, Entry>, { path }: ReviewTarget): Entry[] {
    return path === undefined ? [...among.values()] : [among.get(path) ?? []].flat()
  }
}

function afterKeep(entry: Entry, { hunks }: PendingFile): Entry | undefined {
  if (!entry.diff) return undefined
  const chosen = new Set(hunks)
  return withHunks(entry, entry.latest, { ...entry.diff, hunks: entry.diff.hunks.filter(hunk => !chosen.has(hunk)) })
}

function assign(entries: Map<string, Entry>, updates: Updates): void {
  for (const [path, entry] of updates) {
    if (entry) entries.set(path, entry)
    else entries.delete(path)
  }
}

function sessionsOf(entries: readonly (Entry | undefined)[]): string[] {
  return [...new Set(entries.flatMap(entry => entry?.authors.map(({ sessionId }) => sessionId) ?? []))]
}

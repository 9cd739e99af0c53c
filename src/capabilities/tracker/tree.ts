/** The names below one root, kept up to date from events. A folder that cannot be watched is scanned at each update. */
import { lstatSync, readdirSync, type Dirent, type FSWatcher, type Stats } from 'node:fs'
import { basename, join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { ReinsError } from '../../base/errors.ts'
import { drainEvents, isWatchable, unwatch, watchFolder } from './inotify.ts'
import type { ChangeFeed, NameTest } from './service.ts'

const NOT_ENTERED = new Set(['.git', 'node_modules', '.venv', 'site-packages', '__pycache__', '.tox'])
const MAX_ENTRIES = 3_000_000
/** Past this many unread events, a scan is no dearer than looking at each. */
const MAX_PENDING = 100_000
/** The coarsest file times. What changed more lately can change again and keep its time. */
const SETTLE_MS = 2000
const BLOCK_MS = 15

interface Folder {
  /** Relative to the root, with a final slash. Empty for the root. */
  readonly prefix: string
  readonly parent: Folder | undefined
  /** Null for an entry that is not entered. */
  readonly entries: Map<string, Folder | null>
  watcher?: FSWatcher | undefined
  stats?: Stats | undefined
  /** Whether any change since `stats` would show in the folder's change time. */
  settled?: boolean
}

/** `changed` is undefined when the reader is to get every name. */
interface Reader {
  changed: Set<string> | undefined
}

export class WatchedTree {
  private readonly root: string
  private readonly top: Folder = { prefix: '', parent: undefined, entries: new Map() }
  /** The outermost folders that have no watcher. Nothing below them has one. */
  private readonly unwatched = new Set<Folder>()
  private readonly found = new Map<NameTest, Set<string>>()
  private readonly readers = new Set<Reader>()
  private readonly inOrder = pLimit(1)
  private pending = new Map<Folder, Set<string>>()
  private pendingCount = 0
  private needsScan = true
  private overflows = 0
  private size = 0
  private yieldAt = 0
  private closed = false

  constructor(root: string) {
    this.root = root
  }

  find(test: NameTest): Promise<string[]> {
    return this.inOrder(async () => {
      await this.update()
      const names = this.found.get(test) ?? new Set(namesIn(this.top, test))
      this.found.set(test, names)
      return [...names].map(name => join(this.root, name))
    })
  }

  follow(): ChangeFeed {
    const reader: Reader = { changed: undefined }
    this.readers.add(reader)
    return {
      next: () =>
        this.inOrder(async () => {
          await this.update()
          const names = reader.changed ?? namesIn(this.top)
          reader.changed = new Set()
          return names
        }),
      reset: () => {
        reader.changed = undefined
      },
      close: () => this.readers.delete(reader),
    }
  }

  close(): Promise<void> {
    this.closed = true
    return this.inOrder(() => {
      this.readers.clear()
      this.drop(this.top)
    })
  }

  private async update(): Promise<void> {
    if (this.size > MAX_ENTRIES) throw this.tooLarge()
    const overflows = await drainEvents()
    const { pending } = this
    const needsScan = this.needsScan || overflows !== this.overflows || this.rootWasReplaced()
    this.pending = new Map()
    this.pendingCount = 0
    this.needsScan = false
    this.overflows = overflows
    this.yieldAt = performance.now() + BLOCK_MS
    if (needsScan) return this.scan(this.top)

    for (const [folder, names] of pending) {
      for (const name of names) {
        // The folder may have been dropped since its event.
        if (folder.watcher) await this.setEntry(folder, name, statOf(join(this.root, folder.prefix, name)))
      }
    }
    for (const folder of [...this.unwatched]) await this.scan(folder)
  }

  /** A root that is deleted or moved sends an event with its own name. One that moves with its parent sends none. */
  private rootWasReplaced(): boolean {
    if (this.pending.get(this.top)?.has(basename(this.root))) return true
    return statOf(join(this.root, '/'))?.ino !== this.top.stats?.ino
  }

  /** Watches before it reads, so that nothing written in between is missed. */
  private async scan(folder: Folder): Promise<void> {
    if (this.size > MAX_ENTRIES) throw this.tooLarge()
    if (performance.now() > this.yieldAt) {
      await nextTurn()
      this.yieldAt = performance.now() + BLOCK_MS
    }
    if (this.closed) return
    // With the slash, a root that is a link is followed.
    const path = `${this.root}/${folder.prefix}`
    const stats = statOf(path)
    this.watch(folder, path, stats)
    const unchanged = folder.settled && stats?.ino === folder.stats?.ino && stats?.ctimeMs === folder.stats?.ctimeMs
    folder.stats = stats
    folder.settled = !folder.watcher && stats !== undefined && Date.now() - stats.ctimeMs > SETTLE_MS

    if (unchanged && !folder.watcher) {
      for (const [name, child] of folder.entries) {
        this.report(folder, name)
        if (child) await this.scan(child)
      }
      return
    }
    const gone = new Set(folder.entries.keys())
    for (const entry of listingOf(path)) {
      gone.delete(entry.name)
      const scanning = this.setEntry(folder, entry.name, entry)
      if (scanning) await scanning
    }
    for (const name of gone) this.remove(folder, name)
  }

  private watch(folder: Folder, path: string, stats: Stats | undefined): void {
    const { parent } = folder
    const parentIsWatched = !parent || parent.watcher !== undefined
    const isMountPoint = stats?.dev !== parent?.stats?.dev
    if (stats && parentIsWatched && (!isMountPoint || isWatchable(path))) {
      folder.watcher = watchFolder(path, folder.watcher, name => {
        this.onEvent(folder, name)
      })
    } else {
      unwatch(folder.watcher)
      folder.watcher = undefined
    }
    if (parentIsWatched && !folder.watcher) this.unwatched.add(folder)
    else this.unwatched.delete(folder)
  }

  private onEvent(folder: Folder, name: string): void {
    if (this.needsScan) return
    const names = this.pending.get(folder) ?? new Set()
    if (names.has(name)) return
    this.pending.set(folder, names.add(name))
    this.pendingCount++
    if (this.pendingCount > MAX_PENDING) this.needsScan = true
  }

  /** A folder is scanned again even if it is known, since it may be another one with the same name and inode. */
  private setEntry(folder: Folder, name: string, kind: Stats | Dirent | undefined): Promise<void> | undefined {
    const isEntered = kind !== undefined && kind.isDirectory() && !NOT_ENTERED.has(name)
    if (!kind || (!isEntered && folder.entries.get(name))) this.remove(folder, name)
    if (!kind) return undefined

    if (!folder.entries.has(name)) {
      this.size++
      for (const [test, names] of this.found) if (test(name)) names.add(folder.prefix + name)
    }
    this.report(folder, name)
    if (!isEntered) {
      folder.entries.set(name, null)
      return undefined
    }
    const child = folder.entries.get(name) ?? { prefix: `${folder.prefix}${name}/`, parent: folder, entries: new Map() }
    folder.entries.set(name, child)
    return this.scan(child)
  }

  private remove(folder: Folder, name: string): void {
    const child = folder.entries.get(name)
    if (child === undefined) return
    if (child) this.drop(child)
    folder.entries.delete(name)
    this.size--
    for (const names of this.found.values()) names.delete(folder.prefix + name)
    this.report(folder, name)
  }

  private drop(folder: Folder): void {
    for (const name of folder.entries.keys()) this.remove(folder, name)
    unwatch(folder.watcher)
    folder.watcher = undefined
    this.unwatched.delete(folder)
  }

  private report(folder: Folder, name: string): void {
    for (const { changed } of this.readers) changed?.add(folder.prefix + name)
  }

  private tooLarge(): ReinsError {
    const limit = MAX_ENTRIES.toLocaleString('en-US')
    return new ReinsError('TRACKER_TOO_LARGE', `${this.root} holds more than ${limit} files. Open a smaller folder.`)
  }
}

function namesIn(folder: Folder, test?: NameTest, names: string[] = []): string[] {
  for (const [name, child] of folder.entries) {
    if (!test || test(name)) names.push(folder.prefix + name)
    if (child) namesIn(child, test, names)
  }
  return names
}

function listingOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
  } catch {
    return []
  }
}

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

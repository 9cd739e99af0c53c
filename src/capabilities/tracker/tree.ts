/** The names below one root, kept up to date from events. A folder that cannot be watched is scanned at each update. */
import { readdirSync, type Dirent, type FSWatcher, type Stats } from 'node:fs'
import { basename, join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { statOf } from '../../base/disk.ts'
import { attempt, ReinsError } from '../../base/errors.ts'
import { drainEvents, isWatchable, unwatch, watchFolder } from './inotify.ts'
import { NOT_ENTERED, type ChangeFeed, type NameTest, type TreeChanges } from './service.ts'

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

/** What a feed has yet to give. */
interface Unread {
  /** Whether each is present. */
  readonly files: Map<string, boolean>
  readonly folders: Map<string, number>
}

export class WatchedTree {
  private readonly root: string
  private readonly top: Folder = { prefix: '', parent: undefined, entries: new Map() }
  /** The outermost folders that have no watcher. Nothing below them has one. */
  private readonly unwatched = new Set<Folder>()
  private readonly found = new Map<NameTest, Set<string>>()
  private readonly feeds = new Set<Unread>()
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
      const names = this.found.get(test) ?? namesIn(this.top, test)
      this.found.set(test, names)
      return [...names].map(name => join(this.root, name))
    })
  }

  follow(): ChangeFeed {
    const unread: Unread = { files: new Map(), folders: new Map() }
    const repeated = new Set([''])
    const next = async (): Promise<TreeChanges> => {
      await this.update()
      this.feeds.add(unread)
      const changes = { present: [] as string[], gone: [] as string[], folders: new Map(unread.folders) }
      for (const [name, isPresent] of unread.files) changes[isPresent ? 'present' : 'gone'].push(name)
      for (const prefix of repeated) {
        for (const folder of foldersIn(this.folderAt(prefix))) {
          changes.folders.set(folder.prefix, folder.stats?.mode ?? 0)
          for (const [name, child] of folder.entries) if (!child) changes.present.push(folder.prefix + name)
        }
      }
      unread.files.clear()
      unread.folders.clear()
      repeated.clear()
      return changes
    }
    return {
      next: () => this.inOrder(next),
      repeat: prefix => repeated.add(prefix),
      close: () => this.feeds.delete(unread),
    }
  }

  close(): Promise<void> {
    this.closed = true
    return this.inOrder(() => {
      for (const folder of foldersIn(this.top)) unwatch(folder.watcher)
      this.top.watcher = undefined
      this.top.entries.clear()
    })
  }

  private folderAt(prefix: string): Folder | undefined {
    let folder: Folder | undefined = this.top
    for (const name of prefix.split('/').slice(0, -1)) folder = folder?.entries.get(name) ?? undefined
    return folder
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

  /** A root that moves with its parent sends no event. If others watch it too, its own events come under its name. */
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
    for (const { folders } of this.feeds) folders.set(folder.prefix, stats?.mode ?? 0)

    if (unchanged && !folder.watcher) {
      for (const [name, child] of folder.entries) {
        if (child) await this.scan(child)
        else this.report(folder, name, true)
      }
      return
    }
    const gone = new Set(folder.entries.keys())
    for (const entry of attempt(() => readdirSync(path, { withFileTypes: true })) ?? []) {
      if (gone.size) gone.delete(entry.name)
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
    // An event on the folder itself has no name. Its parent has one too, unless it is the root.
    if (!name && folder === this.top) this.needsScan = true
    if (!name || this.needsScan) return
    const names = this.pending.get(folder) ?? new Set()
    if (names.has(name)) return
    this.pending.set(folder, names.add(name))
    this.pendingCount++
    if (this.pendingCount > MAX_PENDING) this.needsScan = true
  }

  /** A folder is scanned again even if it is known, since it may be another one with the same name and inode. */
  private setEntry(folder: Folder, name: string, kind: Stats | Dirent | undefined): Promise<void> | undefined {
    const isEntered = kind !== undefined && kind.isDirectory() && !NOT_ENTERED.has(name)
    const known = folder.entries.get(name)
    const isSameKind = known !== undefined && isEntered === (known !== null)
    if (known !== undefined && (!kind || !isSameKind)) this.remove(folder, name)
    if (!kind) return undefined

    if (!isSameKind) {
      this.size++
      for (const [test, names] of this.found) if (test(name)) names.add(folder.prefix + name)
    }
    if (!isEntered) {
      this.report(folder, name, true)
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
    else this.report(folder, name, false)
    folder.entries.delete(name)
    this.size--
    for (const names of this.found.values()) names.delete(folder.prefix + name)
  }

  private drop(folder: Folder): void {
    for (const name of folder.entries.keys()) this.remove(folder, name)
    unwatch(folder.watcher)
    folder.watcher = undefined
    this.unwatched.delete(folder)
  }

  private report(folder: Folder, name: string, isPresent: boolean): void {
    for (const { files } of this.feeds) files.set(folder.prefix + name, isPresent)
  }

  private tooLarge(): ReinsError {
    const limit = MAX_ENTRIES.toLocaleString('en-US')
    return new ReinsError('TRACKER_TOO_LARGE', `${this.root} holds more than ${limit} files. Open a smaller folder.`)
  }
}

/** The folder and all below it. */
function foldersIn(top: Folder | undefined): Folder[] {
  const folders = top ? [top] : []
  for (const { entries } of folders) for (const child of entries.values()) if (child) folders.push(child)
  return folders
}

function namesIn(top: Folder, test: NameTest): Set<string> {
  const names = new Set<string>()
  for (const { prefix, entries } of foldersIn(top)) {
    for (const name of entries.keys()) if (test(name)) names.add(prefix + name)
  }
  return names
}

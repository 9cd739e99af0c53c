/**
 * What each file below a root holds, kept up to date from the tracker, so that its old content is at hand once a command
 * has changed it. Files that Git holds unchanged are left with Git, and the rest are copied.
 */
import { once } from 'node:events'
import { constants, readlinkSync } from 'node:fs'
import { relative, resolve, sep } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import pLimit from 'p-limit'
import statWorker from 'worker:./stat-worker.ts'
import { attempt } from '../../base/errors.ts'
import { escapedForPattern } from '../../base/text.ts'
import { contains } from '../../capabilities/fs/service.ts'
import { NOT_ENTERED, type ChangeFeed, type TreeChanges } from '../../capabilities/tracker/service.ts'
import { Copies, type Copy } from './copies.ts'
import { folderOf, IgnoreRules } from './ignore-rules.ts'
import { checkoutOf, Repository, type GitBlob, type GitOptions } from './repository.ts'
import { statFile, unpackStats, type FileStats, type Found } from './stats.ts'

const MAX_FILE_BYTES = 16 << 20
const MAX_GARBAGE_BYTES = 512 << 20
const FILES_PER_TURN = 2000
/** From here on a thread pays for its start. Among 20,000 files it takes about 70 ms off the first command. */
const FILES_FOR_A_THREAD = 5000
const REPOSITORIES_AT_ONCE = 4
/** File times come from a coarser clock than ours. Some file systems keep only every other second. */
export const CLOCK_SLACK_MS = 20
const COARSE_CLOCK_SLACK_MS = 2000
/** All files are looked at after a command if that takes under a millisecond, or a twentieth of the command's time. */
const SCAN_FILES = 200
const SCAN_FILES_PER_MS = 10
const MAY_DELETE_OBJECTS = /\.git\b|\b(?:gc|prune|filter-repo)\b/
const IN_DEPENDENCIES = new RegExp(`(?:^|/)(?:${[...NOT_ENTERED].map(escapedForPattern).join('|')})/`)
const NEVER_COVERED = /(?:^|\/)(?:\.git|\.reins-[^/]*\.tmp)$/

export interface FileState {
  readonly ino: number
  readonly size: number
  readonly mode: number
  readonly ctimeMs: number
  /** False if it had changed so lately that it could change again and keep its time. */
  readonly isSettled: boolean
  /** A link's is its target. Undefined if the file is too large or unreadable. */
  content: Copy | GitBlob | Buffer | undefined
}

/** Undefined stands for no file, or an ignored one. */
export interface Difference {
  readonly before: FileState | undefined
  readonly after: FileState | undefined
}

/** What changes while one command runs. */
export interface Recording {
  readonly startedAt: number
  readonly differences: Map<string, Difference>
  /** The files that had changed before it began, with no event to say so. */
  readonly missed: string[]
  /** The folders whose ignore rules changed. */
  readonly newRulesIn: string[]
}

export interface SnapshotOptions {
  /** With no links in it. */
  readonly root: string
  readonly feed: ChangeFeed
  /** Reins' own, which is never covered. */
  readonly home: string
  readonly stores: string
  readonly signal: AbortSignal
  /** Without Git, every file is copied. */
  readonly git: GitOptions | undefined
}

const UNREADABLE: FileState = { ino: 0, size: 0, mode: 0, ctimeMs: 0, isSettled: true, content: undefined }

export class Snapshot {
  /** The last known mode of each folder, also of deleted ones. */
  readonly folderModes = new Map<string, number>()
  private readonly options: SnapshotOptions
  private readonly homePrefix: string | undefined
  private readonly copies: Copies
  private readonly files = new Map<string, FileState>()
  private readonly repositories: Repository[] = []
  /** These are covered whatever the ignore rules say. */
  private tracked = new Map<string, GitBlob | undefined>()
  /** The files with several names, which can change with no event under this one. */
  private readonly hardLinked = new Set<string>()
  /** The tracked files in folders that the tracker does not enter. */
  private readonly unwatched: string[] = []
  private readonly recordings = new Set<Recording>()
  private readonly inOrder = pLimit(1)
  private rules: IgnoreRules | undefined
  private garbageBytes = 0
  private hasLostBlobs = false

  constructor(options: SnapshotOptions) {
    const { root, home, stores } = options
    this.options = options
    this.homePrefix = contains(root, home) ? `${relative(root, home).split(sep).join('/')}/` : undefined
    this.copies = new Copies(stores)
  }

  /** Whether a new snapshot should take this one's place. */
  isStale(): boolean {
    if (this.recordings.size) return false
    if (this.hasLostBlobs || this.garbageBytes > MAX_GARBAGE_BYTES) return true
    return this.repositories.some(repository => !repository.isPinned && !repository.exists())
  }

  /** Changes are added to the recording until `release`. */
  begin(command: string, recording: Recording): Promise<void> {
    return this.inOrder(async () => {
      await this.update()
      if (MAY_DELETE_OBJECTS.test(command)) await this.copyUnpinned()
      this.recordings.add(recording)
    })
  }

  /** Brings the recording up to this moment. */
  finish(recording: Recording, commandMs: number): Promise<void> {
    return this.inOrder(async () => {
      await this.update()
      if (this.files.size <= SCAN_FILES + commandMs * SCAN_FILES_PER_MS) await this.scanForSilentWrites(recording)
    })
  }

  /** Call it when the recording's contents have been read. */
  release(recording: Recording): Promise<void> {
    return this.inOrder(() => {
      this.recordings.delete(recording)
      // There, Git cannot delete a pack that another process has open.
      if (process.platform === 'win32') for (const repository of this.repositories) repository.release()
    })
  }

  /** Undefined if its bytes are not to be had. */
  async read({ content, size }: FileState): Promise<Buffer | undefined> {
    if (!content || Buffer.isBuffer(content)) return content
    if ('offset' in content) return this.copies.read(content)
    const bytes = await content.repository.read(content.id)
    if (bytes?.length === size) return bytes
    // The file may have been checked out under a `core.autocrlf` that is no longer set.
    const converted = bytes && Buffer.from(bytes.toString('latin1').replace(/(?<!\r)\n/g, '\r\n'), 'latin1')
    if (converted?.length === size) return converted
    this.hasLostBlobs = true
    return undefined
  }

  close(): Promise<void> {
    return this.inOrder(() => {
      this.options.feed.close()
      this.copies.close()
      for (const repository of this.repositories) repository.close()
    })
  }

  private async update(): Promise<void> {
    if (!this.rules) return this.takeFirst()
    const { feed } = this.options
    const changes = await feed.next()
    const newRulesIn = this.rules.reload([...changes.present, ...changes.gone])
    await this.apply(changes)
    if (!newRulesIn.length) return
    for (const recording of this.recordings) recording.newRulesIn.push(...newRulesIn)
    for (const folder of newRulesIn) feed.repeat(folder)
    return this.update()
  }

  private async takeFirst(): Promise<void> {
    const { root, feed } = this.options
    const top = checkoutOf(root)
    const reading = top ? this.readRepository(top, '') : undefined
    const changes = await feed.next()
    const lookedAt = Date.now()
    const statting = changes.present.length < FILES_FOR_A_THREAD ? undefined : statInThread(root, changes.present)
    const outer = await reading
    this.rules = new IgnoreRules(root, { top: top ?? root, excludeFiles: outer ? outer.excludeFiles : [] })
    const nested = changes.present.filter(name => name.endsWith('/.git') && !this.rules?.ignores(folderOf(name)))
    await pLimit(REPOSITORIES_AT_ONCE).map(nested.map(folderOf), prefix =>
      this.readRepository(resolve(root, prefix), prefix),
    )
    for (const [folder, mode] of changes.folders) this.folderModes.set(folder, mode)
    for (const name of this.tracked.keys()) if (IN_DEPENDENCIES.test(name)) this.unwatched.push(name)
    const packed = await statting
    await this.forEach(changes.present.entries(), ([at, name]) => {
      if (!this.covers(name)) return
      const found = packed ? unpackStats(packed, at) : statFile(this.pathOf(name))
      this.record(name, found, lookedAt, this.tracked.get(name))
    })
    await this.forEach(this.unwatched, name => {
      this.record(name, statFile(this.pathOf(name)), lookedAt, this.tracked.get(name))
    })
  }

  /** The files of a repository that cannot be read are copied, like those of a plain folder. */
  private async readRepository(top: string, prefix: string): Promise<Repository | undefined> {
    const { root, git } = this.options
    if (!git) return undefined
    const repository = new Repository(top, git)
    this.repositories.push(repository)
    const files = await repository.readIndex(resolve(root, prefix)).catch(() => undefined)
    if (files && !prefix) this.tracked = files
    // Any command may delete an inner folder, with its objects.
    else for (const [name, blob] of files ?? []) this.tracked.set(prefix + name, repository.isPinned ? blob : undefined)
    return repository
  }

  private async apply({ present, gone, folders }: TreeChanges): Promise<void> {
    for (const [folder, mode] of folders) this.folderModes.set(folder, mode)
    for (const name of gone) {
      // The tracker takes a folder that it may not read for an empty one.
      if (this.files.has(name)) this.set(name, statFile(this.pathOf(name)) === 'denied' ? UNREADABLE : undefined)
    }
    const linkedBefore = new Set(this.hardLinked)
    await this.forEach(present, name => {
      const isCovered = this.covers(name)
      if (isCovered || this.files.has(name)) this.refresh(name)
      if (!isCovered) this.forget(name)
    })

    const newLinks = [...this.hardLinked].filter(name => !linkedBefore.has(name))
    const inodes = new Set(newLinks.map(name => this.files.get(name)?.ino))
    if (inodes.size) for (const [name, { ino }] of this.files) if (inodes.has(ino)) this.hardLinked.add(name)
    await this.forEach([...this.hardLinked, ...this.unwatched], name => {
      this.refresh(name)
    })
  }

  /** A write through a memory map sends no event, and nor does one through a new hard link outside the root. */
  private async scanForSilentWrites(recording: Recording): Promise<void> {
    const unreported = [...this.files.keys()].filter(name => !recording.differences.has(name))
    await this.forEach(unreported, name => {
      this.refresh(name)
      const { before, after } = recording.differences.get(name) ?? {}
      if (!after || after.ctimeMs === before?.ctimeMs || after.ctimeMs >= recording.startedAt) return
      recording.missed.push(name)
    })
  }

  private async copyUnpinned(): Promise<void> {
    if (this.repositories.every(({ isPinned }) => isPinned)) return
    await this.forEach(this.files, ([name, file]) => {
      if (!file.content || !('repository' in file.content) || file.content.repository.isPinned) return
      file.content = this.copies.add(this.pathOf(name)) ?? file.content
    })
  }

  private covers(name: string): boolean {
    if (this.homePrefix && name.startsWith(this.homePrefix)) return false
    return this.tracked.has(name) || !(NEVER_COVERED.test(name) || this.rules?.ignores(name))
  }

  private refresh(name: string): void {
    this.record(name, statFile(this.pathOf(name)), Date.now())
  }

  /** `stats` are no older than `lookedAt`. `blob` is what the index holds for the file. */
  private record(name: string, stats: Found, lookedAt: number, blob?: GitBlob): void {
    const known = this.files.get(name)
    if (stats === 'denied') {
      this.set(name, UNREADABLE)
      return
    }
    if (!stats || (kindOf(stats) !== constants.S_IFREG && kindOf(stats) !== constants.S_IFLNK)) {
      this.set(name, undefined)
      return
    }
    const { ino, size, mode, ctimeMs, nlink } = stats
    if (nlink > 1) this.hardLinked.add(name)
    else if (known) this.hardLinked.delete(name)
    if (known?.isSettled && known.ctimeMs === ctimeMs && known.ino === ino && known.size === size) return

    const settlesAt = ctimeMs + (ctimeMs % 1000 === 0 ? COARSE_CLOCK_SLACK_MS : CLOCK_SLACK_MS)
    const isSettled = settlesAt < lookedAt
    const isInGit = blob && settlesAt < blob.repository.openedAt && (blob.size ?? size) === size
    this.set(name, {
      ino,
      size,
      mode,
      ctimeMs,
      isSettled,
      content: this.contentOf(name, stats, isInGit ? blob : undefined),
    })
  }

  private contentOf(name: string, stats: FileStats, blob: GitBlob | undefined): FileState['content'] {
    if (kindOf(stats) === constants.S_IFLNK) return attempt(() => readlinkSync(this.pathOf(name), 'buffer'))
    if (stats.size > MAX_FILE_BYTES) return undefined
    return blob ?? this.copies.add(this.pathOf(name))
  }

  private set(name: string, after: FileState | undefined): void {
    const before = this.files.get(name)
    if (before === after) return
    for (const { differences } of this.recordings) {
      differences.set(name, { before: differences.has(name) ? differences.get(name)?.before : before, after })
    }
    if (before?.content && 'offset' in before.content) this.garbageBytes += before.size
    if (after) this.files.set(name, after)
    else this.forget(name)
  }

  private forget(name: string): void {
    this.files.delete(name)
    this.hardLinked.delete(name)
  }

  private pathOf(name: string): string {
    return `${this.options.root}/${name}`
  }

  /** Lets other work run in between, since `visit` blocks. */
  private async forEach<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
    let count = 0
    for (const item of items) {
      visit(item)
      count++
      if (count % FILES_PER_TURN) continue
      await nextTurn()
      this.options.signal.throwIfAborted()
    }
  }
}

const kindOf = ({ mode }: FileStats): number => mode & constants.S_IFMT

/** Undefined if the thread fails. */
async function statInThread(root: string, names: readonly string[]): Promise<Float64Array | undefined> {
  const worker = new Worker(statWorker, { execArgv: [] })
  worker.postMessage({ root, names: names.join('\0') })
  const [packed] = (await once(worker, 'message').catch(() => [])) as Float64Array[]
  return packed
}

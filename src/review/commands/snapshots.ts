/**
 * Snapshots of one folder, in a private Git store under the home. Git is told which files to take, so it never looks for
 * repositories in the folder, and reads no `.git` and no configuration of the user's. The store is a cache.
 */
import { execFile } from 'node:child_process'
import { createHash, randomUUID } from 'node:crypto'
import { accessSync, constants, lstatSync } from 'node:fs'
import { link, mkdir, rename, rm, stat, utimes, writeFile } from 'node:fs/promises'
import { availableParallelism, devNull } from 'node:os'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { ignoreMissing, ReinsError } from '../../base/errors.ts'
import { cachePaths } from '../paths.ts'
import { lookAtEach, modeIn, modeOfDeleted, namesWithOtherMode, statOf, Survey, type Permissions } from './survey.ts'

export const MAX_FILES = 200_000
const MAX_FILE_BYTES = 16 << 20
const MAX_ADDED_BYTES = 2 * 2 ** 30
const MAX_READ_BYTES = 512 << 20
const PACK_FROM_FILES = 200
const SHARE_FROM_FILES = 2000
/** Git compares each object with all that are in the pack so far. */
const MAX_PACK_FILES = 8000
const MAX_PACKERS = 4
const LINK = '120000'
/** Without the padding, glibc gives zlib's memory back to the system after each file, which doubles the time. */
const GIT_ENV = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1', MALLOC_TOP_PAD_: String(4 << 20) }

export interface Snapshot {
  readonly tree: string
  readonly permissions: Permissions
  /** The files that are too large or unreadable, each with a stamp that changes when it does. */
  readonly skipped: ReadonlyMap<string, string>
}
/** A link has no mode, and its content is its target. */
export interface StoredFile {
  readonly id: string
  readonly mode: number | undefined
}
/** Names are relative to the folder. A move is a deleted file and a new one. */
export interface Difference {
  readonly name: string
  readonly before: StoredFile | null
  readonly after: StoredFile | null
  readonly movedFrom?: string
}

export interface SnapshotOptions {
  readonly folder: string
  readonly home: string
  readonly git: string
  readonly signal: AbortSignal
  /** The names of the files that are not ignored. */
  list(): Promise<string[]>
  covers(name: string): boolean
}

const tooLarge = (why: string): ReinsError => new ReinsError('SNAPSHOT_TOO_LARGE', why)

export class Snapshots {
  private readonly options: SnapshotOptions
  private readonly store: string
  /** Each process has its own index, so none waits for another or is stopped by a lock that a killed one left. */
  private readonly index: string
  private readonly survey: Survey
  private known: Set<string> | undefined
  private tree: string | undefined
  private readonly inOrder = pLimit(1)

  constructor(options: SnapshotOptions) {
    this.options = options
    this.survey = new Survey(options.folder)
    // A new store each month lets clean-up drop the old one, with all the objects that have piled up in it.
    this.store = join(
      cachePaths(options.home).stores,
      `${createHash('sha256').update(options.folder).digest('hex').slice(0, 16)}-${new Date().toISOString().slice(0, 7)}`,
    )
    this.index = join(this.store, `index-${randomUUID()}`)
  }

  take(): Promise<Snapshot> {
    // A file that vanishes while Git reads it fails one attempt, and so does a store that has lost objects.
    return this.inOrder(() =>
      this.update(true).catch((error: unknown) => {
        if (error instanceof ReinsError || this.options.signal.aborted) throw error
        this.known = undefined
        return this.update(false)
      }),
    )
  }

  async compare(before: Snapshot, after: Snapshot): Promise<Difference[]> {
    const side = (kind = '', id = '', mode: number): StoredFile | null =>
      kind === LINK ? { id, mode: undefined } : kind.startsWith('100') ? { id, mode } : null
    const exists = (name: string): boolean => statOf(join(this.options.folder, name)) !== undefined
    const report =
      before.tree === after.tree
        ? ''
        : (await this.git(['diff-tree', '-r', '-z', '--find-renames', before.tree, after.tree])).toString()
    const differences = [...report.matchAll(/:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0/g)].flatMap(
      ([, oldMode, newMode, oldId, newId, movedFrom, name = '']): Difference[] => {
        const [old, now] = [
          side(oldMode, oldId, modeOfDeleted(before.permissions, movedFrom ?? name, exists)),
          side(newMode, newId, modeIn(after.permissions, name)),
        ]
        return movedFrom === undefined
          ? [{ name, before: old, after: now }]
          : [
              { name: movedFrom, before: old, after: null },
              { name, before: null, after: now, movedFrom },
            ]
      },
    )
    const remoded = new Set(namesWithOtherMode(before.permissions, after.permissions))
    for (const { name } of differences) remoded.delete(name)
    const listing = remoded.size ? (await this.git(['ls-tree', '-r', '-z', after.tree])).toString() : ''
    for (const [, id = '', name = ''] of listing.matchAll(/ blob (\w+)\t([^\0]+)\0/g)) {
      if (remoded.has(name))
        differences.push({
          name,
          before: { id, mode: modeIn(before.permissions, name) },
          after: { id, mode: modeIn(after.permissions, name) },
        })
    }
    return differences
  }

  async read(ids: readonly string[]): Promise<Map<string, Buffer>> {
    const files = new Map<string, Buffer>()
    const output = ids.length ? await this.git(['cat-file', '--batch'], `${ids.join('\n')}\n`) : Buffer.alloc(0)
    for (let at = 0; at < output.length;) {
      const start = output.indexOf('\n', at) + 1
      const [id = '', kind, size] = output.toString('latin1', at, start - 1).split(' ')
      if (kind !== 'blob') throw new Error('The snapshot has lost a file.')
      at = start + Number(size) + 1
      files.set(id, Buffer.from(output.subarray(start, at - 1)))
    }
    return files
  }

  async close(): Promise<void> {
    await this.inOrder(() => rm(this.index, { force: true }))
  }

  private async update(reuse: boolean): Promise<Snapshot> {
    const first = !this.known
    const known = (this.known ??= await this.open(reuse))
    const [{ added, removed }, stale] = await Promise.all([
      this.listBeside(known),
      this.names(['diff-files', '--name-only']),
    ])
    const { fit, skipped } = await this.sort([...added, ...stale.filter(name => !removed.has(name) && known.has(name))])
    const gone = [...removed, ...[...skipped.keys()].filter(name => known.has(name))]
    if (gone.length) await this.git(['update-index', '--force-remove', '-z', '--stdin'], `${gone.join('\0')}\0`)
    const many = fit.length >= SHARE_FROM_FILES
    if (fit.length) await (many ? this.addMany(fit) : this.add(fit, this.index))
    for (const name of gone) known.delete(name)
    for (const name of fit) known.add(name)
    if (gone.length || fit.length || !this.tree) {
      this.tree = (await this.git(['write-tree'])).toString().trim()
      await this.share()
    }
    await utimes(this.store, new Date(), new Date())
    return {
      tree: this.tree,
      skipped,
      permissions: await this.survey.permissions([...(first || many ? known : fit), ...gone]),
    }
  }

  /** How the covered files and links differ from the known ones. It runs twice for each command, so a known name costs one look-up. */
  private async listBeside(known: ReadonlySet<string>): Promise<{ added: string[]; removed: Set<string> }> {
    const added: string[] = []
    const covered = (name: string): boolean => known.has(name) || (this.options.covers(name) && added.push(name) > 0)
    const files = (await this.options.list()).filter(covered)
    if (files.length > MAX_FILES) throw tooLarge(`It has more than ${MAX_FILES.toLocaleString('en-US')} files.`)
    const names = files.concat((await this.survey.linksAmong(files)).filter(covered))
    const removed = new Set(names.length - added.length === known.size ? [] : known)
    if (removed.size) for (const name of names) removed.delete(name)
    return { added, removed }
  }

  private async add(names: readonly string[], index: string): Promise<void> {
    // Many files go into one pack, which is several times faster than an object file each.
    const packing = names.length < PACK_FROM_FILES ? [] : ['-c', 'core.bigFileThreshold=1']
    await this.git(
      [...packing, 'update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
      `${names.join('\0')}\0`,
      index,
    )
  }

  /** Shares the work between cores. Afterwards Git no longer reports any file whose permissions alone have changed. */
  private async addMany(names: string[]): Promise<void> {
    // In the order of the index, so that each entry goes at its end.
    names.sort()
    const packers = Math.min(MAX_PACKERS, availableParallelism())
    const size = Math.ceil(names.length / packers / Math.ceil(names.length / packers / MAX_PACK_FILES))
    const entries: string[] = []
    for (let from = 0; from < names.length; from += size * packers) {
      const parts = Array.from({ length: packers }, (_, at) => names.slice(from + at * size, from + (at + 1) * size))
      entries.push(...(await Promise.all(parts.filter(part => part.length).map(part => this.pack(part)))))
    }
    await this.git(['update-index', '-z', '--index-info'], entries.join(''))
    // The entries came without their files' times. A file that has changed meanwhile stays stale, for the next snapshot.
    await this.git(['update-index', '-q', '--refresh'])
  }

  /** Stores the files, and gives their entries for the index. */
  private async pack(names: readonly string[]): Promise<string> {
    const index = `${this.index}.${randomUUID()}`
    try {
      await this.add(names, index)
      return (await this.git(['ls-files', '--stage', '-z'], '', index)).toString()
    } finally {
      await rm(index, { force: true })
    }
  }

  /** Gives the names in the index, which with `reuse` starts as the last one that any process shared. */
  private async open(reuse: boolean): Promise<Set<string>> {
    const attributes = join(this.store, 'info', 'attributes')
    if (!(await stat(attributes).catch(ignoreMissing))) {
      await mkdir(join(this.store, 'info'), { recursive: true, mode: 0o700 })
      await this.git(['init', '--quiet', '--template='])
      await writeFile(attributes, '* -text -filter -ident -working-tree-encoding\n')
    }
    this.tree = undefined
    await rm(this.index, { force: true })
    const reused =
      reuse &&
      (await link(join(this.store, 'index'), this.index).then(
        () => true,
        () => false,
      ))
    return new Set(reused ? await this.names(['ls-files']) : [])
  }

  /** Git replaces an index and never rewrites it, so a hard link is a copy. Without one the next process only starts slower. */
  private async share(): Promise<void> {
    const copy = `${this.index}.shared`
    await link(this.index, copy)
      .then(() => rename(copy, join(this.store, 'index')))
      .catch(() => undefined)
    await rm(copy, { force: true })
  }

  private async sort(names: readonly string[]): Promise<{ fit: string[]; skipped: Map<string, string> }> {
    const [fit, skipped] = [[] as string[], new Map<string, string>()]
    let bytes = 0
    await lookAtEach(names, name => {
      const path = join(this.options.folder, name)
      try {
        const stats = lstatSync(path)
        if (stats.isFile()) accessSync(path, constants.R_OK)
        if (stats.isSymbolicLink() || (stats.isFile() && stats.size <= MAX_FILE_BYTES)) {
          fit.push(name)
          bytes += stats.size
        } else {
          skipped.set(name, `${stats.size} ${stats.mtimeMs}`)
        }
      } catch {
        skipped.set(name, '')
      }
    })
    if (bytes > MAX_ADDED_BYTES) throw tooLarge('It holds more than 2 GB of files that are not ignored.')
    return { fit, skipped }
  }

  private async names(args: string[]): Promise<string[]> {
    return (await this.git([...args, '-z'])).toString().split('\0').slice(0, -1)
  }

  private git(args: string[], input = '', index: string = this.index): Promise<Buffer> {
    const { folder, git, signal } = this.options
    const env = { GIT_DIR: this.store, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index, ...GIT_ENV }
    const settings = ['core.compression=1', 'core.fsync=none', 'core.longpaths=true'].flatMap(setting => [
      '-c',
      setting,
    ])
    return new Promise((resolve, reject) => {
      const child = execFile(
        git,
        [...settings, ...args],
        { cwd: folder, env, signal, encoding: 'buffer', maxBuffer: MAX_READ_BYTES, windowsHide: true },
        (error, stdout, stderr) => {
          if (error) reject(new Error(stderr.toString().trim() || error.message))
          else resolve(stdout)
        },
      )
      // If Git stops reading, its exit says why.
      child.stdin?.on('error', () => undefined).end(input)
    })
  }
}

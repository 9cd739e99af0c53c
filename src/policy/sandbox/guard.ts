/** Knows what the guarded files of some folders last held with the user's consent, and what has changed since. */
import { createHash } from 'node:crypto'
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path/posix'
import { statOf } from '../../base/disk.ts'
import { attempt } from '../../base/errors.ts'
import { isGuardedName, under } from '../paths.ts'
import type { Git } from '../repository.ts'
import { withoutHarm, type History } from './git-content.ts'
import { entriesOf, realOf } from './scan.ts'
import { isSame, restore, snapshot, type Entry, type Snapshot } from './snapshot.ts'

export interface Change {
  readonly path: string
  readonly before: Entry | undefined
  readonly after: Entry | undefined
  /** It lies in a repository that was not there before. */
  readonly inNewRepository: boolean
  /** What taking it back leaves, if not `before`: a git config keeps its harmless changes. */
  readonly kept?: Entry
}

export interface GuardScope {
  readonly roots: readonly string[]
  /** Gives what is guarded by its name, and the `.git` or `HEAD` of each repository that commands can write. */
  find(): Promise<string[]>
  /** What is guarded because a setting or a link leads to it. Only accepted files are followed. */
  derived(): Promise<readonly string[]>
  histories(): readonly History[]
  readonly git: Git
  /** A folder that commands cannot write. */
  readonly scratch: string
}

const IN_REPOSITORY = ['config', 'config.worktree', 'commondir', 'hooks']
const POINTERS = ['.git', 'commondir']
/** Deleting these would switch off a hook that holds the agent back. */
const AGENT_SETTINGS = /\/\.(?:claude|reins)\//

export class Guard {
  private readonly scope: GuardScope
  private readonly baseline: Snapshot = new Map()
  private latest: Snapshot = new Map()
  /** All content that has been accepted, by its file's name. Moving it, or stashing and bringing it back, is no change. */
  private readonly accepted = new Map<string, Set<string>>()
  private readonly versions = new Map<string, Buffer[]>()
  private derived: readonly string[] = []
  private repositories: readonly string[] = []

  constructor(scope: GuardScope) {
    this.scope = scope
  }

  /** The folders of the repositories that the last call of `changes` found. */
  gitFolders(): readonly string[] {
    return this.repositories
  }

  async changes(): Promise<Change[]> {
    const found = await this.scope.find()
    // One that has lost its HEAD is still guarded, since it can get one again.
    const remaining = this.repositories.filter(folder => statOf(folder)?.isDirectory())
    this.repositories = [...new Set([...found.flatMap(gitFolderAt).flatMap(withSubmodules), ...remaining])]
    const named = found.filter(path => basename(path) !== 'HEAD' && !this.repositories.includes(path))
    this.latest = snapshot(
      [
        ...named,
        ...this.repositories.flatMap(folder =>
          statOf(folder)?.isDirectory() ? IN_REPOSITORY.map(name => join(folder, name)) : folder,
        ),
        ...this.derived,
      ],
      this.latest,
    )
    const fresh = this.repositories.filter(folder => !IN_REPOSITORY.some(name => this.baseline.has(join(folder, name))))
    return [...new Set([...this.baseline.keys(), ...this.latest.keys()])]
      .filter(path => !isSame(this.baseline.get(path), this.latest.get(path)))
      .map(path => ({
        path,
        before: this.baseline.get(path),
        after: this.latest.get(path),
        inNewRepository: under(fresh, path) && !this.scope.roots.some(root => under([join(root, '.git')], path)),
      }))
  }

  accept(changes: readonly Pick<Change, 'path' | 'after'>[]): void {
    for (const { path, after } of changes) {
      if (after) this.baseline.set(path, after)
      else this.baseline.delete(path)
      if (after?.bytes) this.remember(path, after)
    }
  }

  /** Lets a content pass wherever a file of that name gets it. */
  remember(path: string, entry: Entry): void {
    const digests = this.accepted.get(basename(path)) ?? new Set()
    if (entry.bytes && !digests.has(digestOf(entry)))
      this.versions.set(path, [...(this.versions.get(path) ?? []).slice(-4), entry.bytes])
    this.accepted.set(basename(path), digests.add(digestOf(entry)))
  }

  /** Starts to guard what the accepted files now lead to, as it is. */
  async follow(): Promise<void> {
    const earlier = this.derived
    this.derived = await this.scope.derived()
    const added = snapshot(
      this.derived.filter(path => !under(earlier, path)),
      this.latest,
    )
    this.accept([...added].filter(([path]) => !this.latest.has(path)).map(([path, after]) => ({ path, after })))
    const dropped = [...this.baseline.keys()].filter(path => under(earlier, path) && !under(this.derived, path))
    const roots = this.scope.roots
    for (const path of dropped)
      if (!roots.some(root => isGuardedName(path.slice(root.length + 1)))) this.baseline.delete(path)
  }

  /** Accepts the changes that can run nothing new, and gives the rest. */
  async unexplained(changes: readonly Change[]): Promise<Change[]> {
    const open: Change[] = []
    for (const change of changes) {
      const harmful = await this.harmIn(change)
      if (harmful) open.push(harmful)
    }
    const files = open.flatMap(({ path, before, after = before }) =>
      after?.bytes ? { path, bytes: after.bytes, own: this.versions.get(path) ?? [] } : [],
    )
    const held = (await Promise.all(this.scope.histories().map(history => history.held(files)))).flat()
    const left = open.filter(({ path }) => !held.includes(path))
    this.accept(changes.filter(({ path }) => !left.some(change => change.path === path)))
    return left
  }

  /** Saves what was put there below `folder`, by its whole path, and puts back what was there before. */
  takeBack(changes: readonly Change[], folder: string): void {
    for (const { path, after } of changes.filter(change => change.after)) {
      const copy = join(folder, path)
      mkdirSync(dirname(copy), { recursive: true, mode: 0o700 })
      if (after?.bytes) writeFileSync(copy, after.bytes)
      else attempt(() => copyFileSync(path, copy))
    }
    this.write(new Map(changes.map(({ path, before, kept }) => [path, kept ?? before])))
  }

  /** After approval. A file that somebody has changed since it was taken back is left alone; gives those. */
  putBack(changes: readonly Change[]): string[] {
    const now = snapshot(
      changes.map(({ path }) => path),
      new Map(),
    )
    const moved = changes.filter(
      ({ path, before, kept }) => !isSame(now.get(path), kept ?? before) || !isKept(changes, path),
    )
    this.write(new Map(changes.filter(change => !moved.includes(change)).map(({ path, after }) => [path, after])))
    return moved.map(({ path }) => path)
  }

  private write(entries: ReadonlyMap<string, Entry | undefined>): void {
    restore(entries)
    const written = snapshot(entries.keys(), new Map())
    this.accept([...entries.keys()].map(path => ({ path, after: written.get(path) })))
  }

  private async harmIn(change: Change): Promise<Change | undefined> {
    const { path, before, after } = change
    const name = basename(path)
    const repository = dirname(path.replace(/\/hooks\/.*/, '/hooks'))
    if (!after) return this.repositories.includes(repository) || AGENT_SETTINGS.test(path) ? change : undefined
    if (!after.bytes) return change
    if (POINTERS.includes(name)) {
      const target = realOf(resolve(dirname(path), after.bytes.toString().replace(/^gitdir: |\r?\n$/g, '')))
      return target && this.repositories.includes(target) ? undefined : change
    }
    if (this.accepted.get(name)?.has(digestOf(after))) return undefined
    if (!this.repositories.includes(dirname(path)) || !name.startsWith('config') || !after.stats.isFile()) return change
    const { git, roots, scratch } = this.scope
    const texts = { path, before: before?.bytes ?? Buffer.alloc(0), after: after.bytes }
    const bytes = await withoutHarm(git, texts, roots, scratch)
    return bytes && { ...change, kept: { ...after, bytes } }
  }
}

/** A file that was too large to keep cannot be put back. */
function isKept(changes: readonly Change[], path: string): boolean {
  const after = changes.find(change => change.path === path)?.after
  return !after || after.bytes !== undefined
}

function digestOf({ stats, bytes = Buffer.alloc(0) }: Entry): string {
  return `${stats.isFile()} ${stats.mode & 0o100} ${createHash('sha256').update(bytes).digest('hex')}`
}

/** The repository's own folder that a `.git` is, or that a `HEAD` marks. */
function gitFolderAt(path: string): string[] {
  if (basename(path) === '.git') return statOf(path)?.isDirectory() ? [path] : []
  const isRepository =
    basename(path) === 'HEAD' && ['objects', 'commondir'].some(name => statOf(join(dirname(path), name)))
  return isRepository ? [dirname(path)] : []
}

function withSubmodules(folder: string): string[] {
  const below = (parent: string): string[] =>
    entriesOf(parent).flatMap(entry => {
      const path = join(parent, entry.name)
      if (entry.isSymbolicLink()) return [path]
      if (!entry.isDirectory()) return []
      return statOf(join(path, 'HEAD')) ? withSubmodules(path) : below(path)
    })
  const parents = ['modules', 'worktrees'].map(name => join(folder, name)).filter(path => statOf(path))
  return [folder, ...parents.flatMap(path => (statOf(path)?.isDirectory() ? below(path) : path))]
}

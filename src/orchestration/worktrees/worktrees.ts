/** Makes worktrees, and merges their work back. A private ref marks what each has in common with the main checkout. */
import { join, relative, resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { contains } from '../../capabilities/fs/service.ts'
import type {} from '../../history/feed/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { newId } from '../../session/messages.ts'
import { forgetSnapshots, runGit, withSnapshot, type Git, type Snapshot } from './git.ts'
import { runSetup } from './setup.ts'
import { worktreeAt, type NewWorktree, type Worktree, type Worktrees, type WorktreeStatus } from './service.ts'

const BASES = 'refs/reins/worktrees/'
const REMOVED = 'refs/reins/removed/'
const fields = (output: string): string[] => output.split('\0').filter(Boolean)

/** A merge of the worktree's files into the main checkout's. `changed` are the files in which its tree differs from those. */
interface MergedTree {
  readonly tree: string
  readonly changed: readonly string[]
  readonly conflicts: readonly string[]
}

interface Merge {
  readonly status: WorktreeStatus
  readonly main: Snapshot
  /** A commit of the worktree's files. */
  readonly theirs: string
  /** Of the work since the last apply. */
  readonly fresh: MergedTree
  /** Of all the work since the worktree was made. */
  readonly whole: MergedTree
}

export class GitWorktrees implements Worktrees {
  private readonly ctx: Context

  constructor(ctx: Context) {
    this.ctx = ctx
  }

  async create(cwd: string, signal?: AbortSignal): Promise<NewWorktree> {
    const repository = await this.repositoryOf(cwd)
    const name = `reins-${newId().slice(0, 6)}`
    const path = join(`${repository}.worktrees`, name)
    const setupProblem = await this.restore({ name, path, repository }, signal)
    const inside = join(path, relative(worktreeAt(cwd)?.path ?? repository, await this.ctx.fs.realPath(cwd)))
    return { name, path, repository, setupProblem, cwd: (await this.ctx.fs.stat(inside)) ? inside : path }
  }

  async restore(worktree: Worktree, signal?: AbortSignal): Promise<string | undefined> {
    const { name, path, repository } = worktree
    const git = this.git(repository)
    const head = await git('rev-parse', '--verify', 'HEAD').catch(() => {
      throw new ReinsError('NO_COMMIT', 'A worktree needs a commit to start from. Make the first commit.')
    })
    const base = await withSnapshot(this.ctx, repository, repository, head, async ({ tree }) =>
      tree === (await git('rev-parse', `${head}^{tree}`))
        ? head
        : git('commit-tree', '--no-gpg-sign', '-p', head, '-m', 'Uncommitted work', tree),
    )
    // Forced, because git still lists a worktree whose folder was deleted by hand. It refuses a folder that holds anything.
    await git('worktree', 'add', '--force', '--detach', path, base)
    await git('update-ref', BASES + name, base)
    return runSetup(this.ctx, worktree, signal)
  }

  async list(cwd: string): Promise<Worktree[]> {
    const repository = await this.repositoryOf(cwd)
    const names = (await this.git(repository)('for-each-ref', '--format=%(refname:lstrip=3)', BASES)).split('\n')
    const found = names.flatMap(name => worktreeAt(join(`${repository}.worktrees`, name)) ?? [])
    const present = await Promise.all(found.map(({ path }) => this.ctx.fs.stat(path)))
    return found.filter((_worktree, at) => present[at])
  }

  status(worktree: Worktree): Promise<WorktreeStatus> {
    return this.merge(worktree, false, ({ status }) => Promise.resolve(status))
  }

  apply(worktree: Worktree, { markConflicts = false } = {}): Promise<WorktreeStatus & { written: boolean }> {
    const { name, repository } = worktree
    return this.merge(worktree, markConflicts, async ({ status, main, theirs, fresh, whole }) => {
      const { conflicts } = status
      if (conflicts.length && !markConflicts) return { ...status, written: false }
      const isAgain = !status.unapplied.length && status.discarded.length > 0
      const files = isAgain ? status.discarded : status.unapplied
      const merged = isAgain ? await withoutConflicts(main, whole) : fresh.tree
      this.refuseUnsaved(files.map(file => join(repository, file)))
      const blocked = await blockedByIgnored(main, merged)
      if (blocked.length)
        throw new ReinsError(
          'WORKTREE_BLOCKED',
          `${name} adds ${blocked.join(', ')}, where the main checkout has an ignored file or folder. Move one of the two away first.`,
        )
      await main.git('read-tree', '-m', '-u', main.tree, merged)
      // A conflict that has no markers, as in a binary file, leaves the worktree's side in the worktree alone: that is still unapplied.
      const texts = await Promise.all(
        conflicts.map(file => this.ctx.fs.readText(join(repository, file)).catch(() => undefined)),
      )
      if (texts.every(file => /^<{7} /m.test(file?.text ?? '')))
        await this.git(repository)('update-ref', BASES + name, theirs)
      const clean = files.filter(file => !conflicts.includes(file))
      await this.ctx.parallel('worktree/applied', worktree, clean, conflicts)
      return { ...status, unapplied: files, discarded: isAgain ? [] : status.discarded, written: true }
    })
  }

  async remove(worktree: Worktree, { withLeftovers = false } = {}): Promise<string | undefined> {
    const { name, path, repository } = worktree
    const here = this.ctx.agents.list().filter(({ status }) => status === 'running')
    const feed = await this.ctx.get('sessionFeed')?.read()
    const elsewhere = feed?.sessions.filter(({ status }) => status === 'running' || status === 'waiting') ?? []
    const working = [...here.map(({ session }) => session.header), ...elsewhere]
    if (working.some(({ cwd }) => worktreeAt(cwd)?.path === path))
      throw new ReinsError('WORKTREE_BUSY', `A session is working in ${name}. Stop it first.`)
    const { status, theirs, whole } = await this.merge(worktree, false, merge => Promise.resolve(merge))
    const { unapplied, leftovers } = status
    if (unapplied.length)
      throw new ReinsError(
        'WORKTREE_UNAPPLIED',
        `${name} has work that is not applied, so it stays: ${unapplied.join(', ')}. Apply it, or undo it there.`,
      )
    if (leftovers.length && !withLeftovers)
      throw new ReinsError(
        'WORKTREE_LEFTOVERS',
        `${name} holds files that git ignores, which removing it would delete: ${leftovers.join(', ')}.`,
      )
    const isOnlyCopy = whole.changed.length > 0 || whole.conflicts.length > 0
    const savedAs = isOnlyCopy ? `${REMOVED}${name}-${theirs.slice(0, 7)}` : undefined
    if (savedAs) await this.git(repository)('update-ref', savedAs, theirs)
    await this.git(repository)('worktree', 'remove', '--force', path)
    await this.git(repository)('update-ref', '-d', BASES + name)
    await forgetSnapshots(this.ctx, repository, (await this.list(repository)).length ? [path] : [path, repository])
    return savedAs
  }

  private async merge<T>(worktree: Worktree, namesSides: boolean, use: (merge: Merge) => Promise<T>): Promise<T> {
    const { name, path, repository } = worktree
    const git = this.git(repository)
    const base = await git('rev-parse', '--verify', BASES + name).catch(() => {
      throw new ReinsError('NO_WORKTREE', `${repository} has no worktree ${name}.`)
    })
    this.refuseUnsaved([path])
    const commit = (tree: string, parent = base): Promise<string> =>
      git('commit-tree', '--no-gpg-sign', '-p', parent, '-m', name, tree)
    const { theirs, leftovers } = await withSnapshot(this.ctx, repository, path, base, async snapshot => {
      const ignored = fields(
        await snapshot.git('ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'),
      )
      const links = fields(await snapshot.git('ls-files', '-z', '--stage'))
        .filter(line => line.startsWith('160000'))
        .map(line => line.slice(line.indexOf('\t') + 1))
      const nested = await Promise.all(links.map(link => this.ctx.fs.stat(join(path, link, '.git'))))
      return {
        theirs: await commit(snapshot.tree),
        leftovers: [...ignored, ...links.filter((_link, at) => nested[at])],
      }
    })
    // Each apply moves the base on by a commit that bears the worktree's name.
    const start = await git('rev-list', '--first-parent', '-1', '--invert-grep', `--grep=^${name}$`, base)
    return withSnapshot(this.ctx, repository, repository, 'HEAD', async main => {
      const ours = await commit(main.tree)
      const fresh = namesSides
        ? await this.mergeWithNames(worktree, ours, theirs)
        : await this.mergeTrees(repository, ours, theirs)
      const whole = start === base ? fresh : await this.mergeTrees(repository, await commit(main.tree, start), theirs)
      const { conflicts } = fresh
      const unapplied = new Set([...fresh.changed, ...conflicts])
      // What conflicts now has been worked on further in the main checkout.
      const discarded = whole.changed.filter(file => !unapplied.has(file) && !whole.conflicts.includes(file))
      return use({ main, theirs, fresh, whole, status: { unapplied: [...unapplied], conflicts, discarded, leftovers } })
    })
  }

  private async mergeTrees(repository: string, ours: string, theirs: string): Promise<MergedTree> {
    const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs]
    const [tree = '', ...conflicts] = fields(await runGit(this.ctx, repository, args, {}, [0, 1]))
    const changed = await this.git(repository)(
      'diff-tree',
      '-r',
      '-z',
      '--name-only',
      '--ignore-submodules',
      ours,
      tree,
    )
    return { tree, conflicts, changed: fields(changed) }
  }

  /** Git labels each side of a conflict with the name that it was given, so the two commits get refs for the moment. */
  private async mergeWithNames({ name, repository }: Worktree, ours: string, theirs: string): Promise<MergedTree> {
    const git = this.git(repository)
    const ourName = 'reins/main-checkout'
    const theirName = `reins/worktree-${name.replace('reins-', '')}`
    try {
      await git('update-ref', `refs/${ourName}`, ours)
      await git('update-ref', `refs/${theirName}`, theirs)
      return await this.mergeTrees(repository, ourName, theirName)
    } finally {
      for (const each of [ourName, theirName]) await git('update-ref', '-d', `refs/${each}`)
    }
  }

  private refuseUnsaved(paths: readonly string[]): void {
    const unsaved = this.ctx.fs.unsavedPaths().filter(file => paths.some(path => contains(path, file)))
    if (unsaved.length) throw new ReinsError('UNSAVED', `Save ${unsaved.join(', ')} first.`)
  }

  private async repositoryOf(cwd: string): Promise<string> {
    const worktree = worktreeAt(cwd)
    if (worktree) return resolve(worktree.repository)
    const top = await runGit(this.ctx, cwd, ['rev-parse', '--show-toplevel']).catch((error: ReinsError) => {
      if (error.code !== 'GIT_FAILED') throw error
      throw new ReinsError('NO_REPOSITORY', `Worktree sessions need a git repository, and ${cwd} is not in one.`)
    })
    return resolve(top)
  }

  private git(repository: string): Git {
    return (...args) => runGit(this.ctx, repository, args)
  }
}

/** The merged tree, with the main checkout's own version of each file that conflicts. */
async function withoutConflicts({ git, tree }: Snapshot, merged: MergedTree): Promise<string> {
  if (!merged.conflicts.length) return merged.tree
  await git('read-tree', '-m', '-i', merged.tree)
  await git('--literal-pathspecs', 'reset', '--quiet', tree, '--', ...merged.conflicts)
  const result = await git('write-tree')
  await git('read-tree', '-m', '-i', tree)
  await git('update-index', '-q', '--refresh')
  return result
}

/** The new paths of `merged` that would take the place of something ignored, which git deletes without a word. Case counts for nothing, as on some disks. */
async function blockedByIgnored({ git, tree }: Snapshot, merged: string): Promise<string[]> {
  const added = fields(await git('diff-tree', '-r', '-z', '--name-only', '--diff-filter=A', tree, merged))
  if (!added.length) return []
  const ignored = new Set(
    fields(await git('ls-files', '-z', '--others', '--ignored', '--exclude-standard')).map(file => file.toLowerCase()),
  )
  const occupied = new Set([...ignored].flatMap(withFolders))
  return added.filter(
    file =>
      occupied.has(file.toLowerCase()) ||
      withFolders(file.toLowerCase()).some(path => ignored.has(path) || ignored.has(`${path}/`)),
  )
}

function withFolders(file: string): string[] {
  return [...[...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index)), file]
}

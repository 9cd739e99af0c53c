/** Makes worktrees, and merges their work back. A private ref marks what each has in common with the main checkout. */
import { join, relative, resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { contains } from '../../capabilities/fs/service.ts'
import type {} from '../../history/feed/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { newId } from '../../session/messages.ts'
import { forgetSnapshots, runGit, withSnapshot, type Git, type Snapshot } from './git.ts'
import { worktreeAt, type Worktree, type Worktrees, type WorktreeStatus } from './service.ts'

const BASES = 'refs/reins/worktrees/'
const fields = (output: string): string[] => output.split('\0').filter(Boolean)

interface Merge extends WorktreeStatus {
  readonly main: Snapshot
  readonly merged: string
  readonly theirs: string
}

export class GitWorktrees implements Worktrees {
  private readonly ctx: Context

  constructor(ctx: Context) {
    this.ctx = ctx
  }

  async create(cwd: string): Promise<Worktree & { cwd: string }> {
    const repository = await this.repositoryOf(cwd)
    const name = `reins-${newId().slice(0, 6)}`
    const path = join(`${repository}.worktrees`, name)
    await this.restore({ name, path, repository })
    const inside = join(path, relative(worktreeAt(cwd)?.path ?? repository, await this.ctx.fs.realPath(cwd)))
    return { name, path, repository, cwd: (await this.ctx.fs.stat(inside)) ? inside : path }
  }

  async restore({ name, path, repository }: Worktree): Promise<void> {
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
  }

  async list(cwd: string): Promise<Worktree[]> {
    const repository = await this.repositoryOf(cwd)
    const names = (await this.git(repository)('for-each-ref', '--format=%(refname:lstrip=3)', BASES)).split('\n')
    const found = names.flatMap(name => worktreeAt(join(`${repository}.worktrees`, name)) ?? [])
    const present = await Promise.all(found.map(({ path }) => this.ctx.fs.stat(path)))
    return found.filter((_worktree, at) => present[at])
  }

  status(worktree: Worktree): Promise<WorktreeStatus> {
    return this.merge(worktree, ({ unapplied, conflicts, leftovers }) =>
      Promise.resolve({ unapplied, conflicts, leftovers }),
    )
  }

  apply(worktree: Worktree, { markConflicts = false } = {}): Promise<WorktreeStatus & { written: boolean }> {
    const { name, repository } = worktree
    return this.merge(worktree, async ({ main, merged, theirs, ...status }) => {
      if (status.conflicts.length && !markConflicts) return { ...status, written: false }
      this.refuseUnsaved(status.unapplied.map(file => join(repository, file)))
      const blocked = await blockedByIgnored(main, merged)
      if (blocked.length)
        throw new ReinsError(
          'WORKTREE_BLOCKED',
          `${name} adds ${blocked.join(', ')}, where the main checkout has an ignored file or folder. Move one of the two away first.`,
        )
      await main.git('read-tree', '-m', '-u', main.tree, merged)
      // A conflict that has no markers, as in a binary file, leaves the worktree's side in the worktree alone: that is still unapplied.
      const texts = await Promise.all(
        status.conflicts.map(file => this.ctx.fs.readText(join(repository, file)).catch(() => undefined)),
      )
      if (texts.every(file => /^<{7} /m.test(file?.text ?? '')))
        await this.git(repository)('update-ref', BASES + name, theirs)
      return { ...status, written: true }
    })
  }

  async remove(worktree: Worktree, { withLeftovers = false } = {}): Promise<void> {
    const { name, path, repository } = worktree
    const here = this.ctx.agents.list().filter(({ status }) => status === 'running')
    const feed = await this.ctx.get('sessionFeed')?.read()
    const elsewhere = feed?.sessions.filter(({ status }) => status === 'running' || status === 'waiting') ?? []
    const working = [...here.map(({ session }) => session.header), ...elsewhere]
    if (working.some(({ cwd }) => worktreeAt(cwd)?.path === path))
      throw new ReinsError('WORKTREE_BUSY', `A session is working in ${name}. Stop it first.`)
    const { unapplied, leftovers } = await this.status(worktree)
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
    await this.git(repository)('worktree', 'remove', '--force', path)
    await this.git(repository)('update-ref', '-d', BASES + name)
    await forgetSnapshots(this.ctx, repository, (await this.list(repository)).length ? [path] : [path, repository])
  }

  private async merge<T>({ name, path, repository }: Worktree, use: (merge: Merge) => Promise<T>): Promise<T> {
    const git = this.git(repository)
    const base = await git('rev-parse', '--verify', BASES + name).catch(() => {
      throw new ReinsError('NO_WORKTREE', `${repository} has no worktree ${name}.`)
    })
    this.refuseUnsaved([path])
    const commit = (tree: string): Promise<string> => git('commit-tree', '--no-gpg-sign', '-p', base, '-m', name, tree)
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
    return withSnapshot(this.ctx, repository, repository, 'HEAD', async main => {
      const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', await commit(main.tree), theirs]
      const output = await runGit(this.ctx, repository, args, {}, [0, 1])
      const [merged = '', ...conflicts] = fields(output)
      const changed = fields(
        await git('diff-tree', '-r', '-z', '--name-only', '--ignore-submodules', main.tree, merged),
      )
      return use({ main, merged, theirs, leftovers, conflicts, unapplied: [...new Set([...changed, ...conflicts])] })
    })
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

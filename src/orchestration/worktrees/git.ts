/** Runs git for one repository, outside the sandbox, so it never lets a worktree's own files choose what git executes. */
import { basename, join } from 'node:path'
import { text } from 'node:stream/consumers'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../capabilities/fs/service.ts'
import type {} from '../../capabilities/shell/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { newId } from '../../session/messages.ts'

const IDENTITY = {
  GIT_AUTHOR_NAME: 'Reins',
  GIT_AUTHOR_EMAIL: 'reins@localhost',
  GIT_COMMITTER_NAME: 'Reins',
  GIT_COMMITTER_EMAIL: 'reins@localhost',
}
const CORE_SETTINGS = [
  ...['hooksPath=/dev/null', 'fsmonitor=false', 'splitIndex=false', 'sparseCheckout=false'],
  // A user's setting must not make a changed file look unchanged.
  ...['ignoreStat=false', 'trustctime=true', 'checkStat=default'],
].flatMap(setting => ['-c', `core.${setting}`])

export async function runGit(
  ctx: Context,
  cwd: string,
  args: string[],
  env: Record<string, string> = {},
  okCodes = [0],
): Promise<string> {
  const program = await ctx.subprocess.which('git')
  if (!program) throw new ReinsError('GIT_MISSING', 'Worktree sessions need git 2.38 or later.')
  const child = await ctx.subprocess.spawn({
    argv: [program, ...CORE_SETTINGS, ...args],
    cwd,
    env: { ...IDENTITY, ...env },
  })
  const [out, errors, { code }] = await Promise.all([text(child.stdout), text(child.stderr), child.exited])
  if (code === null || !okCodes.includes(code))
    throw new ReinsError('GIT_FAILED', `git ${args[0] ?? ''} failed: ${errors.trim()}`)
  return out.replace(/\n$/, '')
}

export type Git = (...args: string[]) => Promise<string>

/** A checkout's files as they are now, held in an index of our own. */
export interface Snapshot {
  readonly tree: string
  readonly git: Git
}

const gitDirOf = (ctx: Context, repository: string): Promise<string> =>
  runGit(ctx, repository, ['rev-parse', '--absolute-git-dir'])
/** A cache: the index of the folder's last snapshot, whose file times spare reading every file again. The user's own may hide changes. */
const lastIndex = (gitDir: string, repository: string, folder: string): string =>
  join(gitDir, `reins-last-index-${folder === repository ? 'main' : basename(folder)}`)

export async function forgetSnapshots(ctx: Context, repository: string, folders: readonly string[]): Promise<void> {
  const gitDir = await gitDirOf(ctx, repository)
  for (const folder of folders) await ctx.fs.remove(lastIndex(gitDir, repository, folder))
}

/** The repository is named outright: a worktree's `.git` file is the agent's to rewrite. `start` says which ignored files are tracked. */
export async function withSnapshot<T>(
  ctx: Context,
  repository: string,
  folder: string,
  start: string,
  use: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  const gitDir = await gitDirOf(ctx, repository)
  const index = join(gitDir, `reins-index-${newId()}`)
  const last = lastIndex(gitDir, repository, folder)
  const gitOn =
    (file: string): Git =>
    (...args) =>
      runGit(ctx, folder, args, { GIT_DIR: gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: file })
  /** Fills `to` with a tree. An entry keeps its file's times where `from` has the same content. */
  const carry = (from: string, to: string, tree: string): Promise<string> =>
    gitOn(from)('read-tree', '-m', '-i', `--index-output=${to}`, tree)
  const git = gitOn(index)
  try {
    await carry(last, index, start).catch(() => git('read-tree', start))
    await git('add', '--all', '--no-warn-embedded-repo')
    const tree = await git('write-tree')
    await carry(index, last, tree).catch(() => undefined)
    return await use({ git, tree })
  } finally {
    await ctx.fs.remove(index)
  }
}

/** Reads a repository's branch and status. Git runs outside the sandbox here, so it may start no program that a configuration names. */
import { text } from 'node:stream/consumers'
import type { Disk } from '../capabilities/fs/service.ts'
import type { Subprocess } from '../capabilities/shell/service.ts'

/** About a thousand files, whose status takes a few milliseconds. */
const SMALL_INDEX_BYTES = 100_000
const GIT_TIMEOUT_MS = 20_000
/** A partial clone would fetch what it lacks, with the commands that its remote names. */
const NO_FETCHING = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' }
const NO_HOOKS = ['core.fsmonitor=', 'core.hooksPath=/dev/null']
/** A submodule has a configuration of its own, so only its commit is compared. */
const STATUS = ['status', '--porcelain', '--no-renames', '--untracked-files=normal', '--ignore-submodules=dirty']

/** Without running Git. `head` is in words for the model. Throws if `root/.git` leads to no repository. */
export async function readRepository(disk: Disk, root: string): Promise<{ head: string; small: boolean }> {
  const read = async (path: string): Promise<string> => new TextDecoder().decode(await disk.readBytes(path)).trim()
  let gitDir = disk.resolve('.git', root)
  if ((await disk.stat(gitDir))?.kind === 'file') {
    gitDir = disk.resolve((await read(gitDir)).replace(/^gitdir: /, ''), root)
  }
  const [head, index] = await Promise.all([
    read(disk.resolve('HEAD', gitDir)),
    disk.stat(disk.resolve('index', gitDir)),
  ])
  return { head: describeHead(head), small: (index?.size ?? 0) <= SMALL_INDEX_BYTES }
}

function describeHead(head: string): string {
  if (/^[\da-f]{40,64}$/.test(head)) return `detached HEAD at ${head.slice(0, 12)}`
  // A repository that keeps its references in a reftable says `.invalid` here.
  const branch = /^ref: refs\/heads\/([^\s.<][^\s<]{0,250})$/.exec(head)?.[1]
  return branch ? `branch ${branch}` : 'a Git repository'
}

/** Undefined if Git is missing, fails or takes too long. Never throws. */
export async function isDirty(subprocess: Subprocess, cwd: string, stop: AbortSignal): Promise<boolean | undefined> {
  const signal = AbortSignal.any([stop, AbortSignal.timeout(GIT_TIMEOUT_MS)])
  try {
    const program = await subprocess.which('git')
    if (!program) return undefined
    const git = async (settings: string[], args: string[]): Promise<string> => {
      signal.throwIfAborted()
      const argv = [program, '--no-optional-locks', ...settings.flatMap(setting => ['-c', setting]), ...args]
      const child = await subprocess.spawn({ argv, cwd, env: NO_FETCHING, signal })
      child.stderr.resume()
      const [output, { code }] = await Promise.all([text(child.stdout), child.exited])
      if (code !== 0) throw new Error('Git failed.')
      return output
    }
    // To compare a file whose time has changed, Git would run it through its filter.
    const keys = (await git([], ['config', '--list', '--name-only', '-z'])).split('\0')
    const filterKeys = keys.filter(key => key.startsWith('filter.'))
    // `-c` cannot spell every name.
    if (filterKeys.some(key => /[^\w.-]/.test(key))) return undefined
    return (await git([...NO_HOOKS, ...filterKeys.map(key => `${key}=`)], STATUS)) !== ''
  } catch {
    return undefined
  }
}

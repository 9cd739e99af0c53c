/** Finds the git repository that a folder belongs to, and what its config names. */
import { buffer } from 'node:stream/consumers'
import { basename, dirname, join, resolve } from 'node:path'
import type { App } from '../boot/service.ts'
import type { FileSystem } from '../capabilities/fs/service.ts'
import type { Subprocess } from '../capabilities/shell/service.ts'

const PATH_SETTING =
  /^\s*(path|hooksPath|excludesFile|attributesFile|template|templateDir)\s*=\s*"?([^"#;\r\n]*[^"#;\s])/gim
const MAX_INCLUDE_DEPTH = 3

export interface Repository {
  /** The top of the checkout. */
  readonly top: string
  /** Where its index and HEAD are. */
  readonly own: string
  /** Where its objects, config and hooks are. Only in a linked worktree is that not `own`. */
  readonly common: string
}

/** Runs git in a folder and gives its output, which is empty if there is no git. */
export type Git = (cwd: string, args: readonly string[], input?: string) => Promise<Buffer>

/** Git runs outside the sandbox here, so it may start nothing that a repository's config names. */
export function gitThrough(subprocess: Subprocess): Git {
  const settings = ['core.fsmonitor=false', 'protocol.allow=never', 'safe.bareRepository=explicit']
  const env = { GIT_NO_LAZY_FETCH: '1', GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C' }
  return async (cwd, args, input = '') => {
    const git = await subprocess.which('git')
    if (!git) return Buffer.alloc(0)
    const argv = [git, ...settings.flatMap(setting => ['-c', setting]), '-C', cwd, ...args]
    const child = await subprocess.spawn({ argv, cwd: '/', env, stdin: true })
    child.stdin?.on('error', () => undefined).end(input)
    child.stderr.resume()
    const [output] = await Promise.all([buffer(child.stdout), child.exited])
    return output
  }
}

/** By its name alone, so a bare repository counts only if its folder is named as one. */
export const isRepositoryConfig = (path: string): boolean => /\.git[/\\](?:.*[/\\])?config(?:\.worktree)?$/i.test(path)

const textAt = (path: string, fs: FileSystem): Promise<string> =>
  fs.readBytes(path).then(bytes => Buffer.from(bytes).toString())

/** The files and folders that a git config names, with those of the configs that it includes. `top` is where git runs. */
export async function namedByConfig(
  file: string,
  top: string,
  fs: FileSystem,
  depth = 0,
): Promise<{ readonly path: string; readonly included: boolean; readonly runs: boolean }[]> {
  const settings = [...(await textAt(file, fs).catch(() => '')).matchAll(PATH_SETTING)]
  return (
    await Promise.all(
      settings.map(async ([, key = '', value = '']) => {
        const include = key.toLowerCase() === 'path'
        const path = fs.resolve(value, include ? dirname(file) : top)
        return [
          { path, included: include, runs: include || key.toLowerCase() === 'hookspath' },
          ...(include && depth < MAX_INCLUDE_DEPTH ? await namedByConfig(path, top, fs, depth + 1) : []),
        ]
      }),
    )
  ).flat()
}

export function userConfigs(home: string, { env }: Pick<App, 'env'>): string[] {
  return [
    ...(env.GIT_CONFIG_GLOBAL ? [env.GIT_CONFIG_GLOBAL] : []),
    join(home, '.gitconfig'),
    join(home, '.config/git/config'),
  ]
}

export async function namedByUserConfig(
  home: string,
  app: Pick<App, 'env'>,
  fs: FileSystem,
): ReturnType<typeof namedByConfig> {
  return (await Promise.all(userConfigs(home, app).map(file => namedByConfig(file, home, fs)))).flat()
}

/** `folder` is real. */
export async function repositoryOf(folder: string, fs: FileSystem): Promise<Repository | undefined> {
  const pointer = async (file: string): Promise<string> =>
    fs.realPath(resolve(dirname(file), (await textAt(file, fs)).replace(/^gitdir:/, '').trim()))
  const dotGit = join(folder, '.git')
  try {
    const found = await fs.stat(dotGit)
    if (!found) return dirname(folder) === folder ? undefined : await repositoryOf(dirname(folder), fs)
    if (found.kind === 'directory') return { top: folder, own: dotGit, common: dotGit }
    // Anyone can write a `.git` file. The repository must point back at it, as it does for a worktree and for a submodule.
    const own = await pointer(dotGit)
    if (basename(dirname(own)) === 'worktrees')
      return (await pointer(join(own, 'gitdir'))) === dotGit
        ? { top: folder, own, common: dirname(dirname(own)) }
        : undefined
    const back = /^\s*worktree\s*=\s*(.*\S)/m.exec(await textAt(join(own, 'config'), fs))?.[1]
    return back !== undefined && resolve(own, back) === folder ? { top: folder, own, common: own } : undefined
  } catch {
    return undefined
  }
}

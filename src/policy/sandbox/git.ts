/** What the sandbox must know of git, so that everyday git works in it and nothing that git runs can be planted. */
import { basename, join } from 'node:path/posix'
import type { FileSystem } from '../../capabilities/fs/service.ts'
import { textAt, type Repository } from '../repository.ts'
import type { Sighting } from './survey.ts'

const VALUE = String.raw`\s*=[^\\]*$`
/** By section, the settings that `git init`, `git clone`, VS Code and naming an author write. None names a program. */
const INERT_SETTINGS: Record<string, RegExp | undefined> = {
  core: new RegExp(
    `^(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf)${VALUE}`,
    'i',
  ),
  user: new RegExp(`^(?:name|email)${VALUE}`, 'i'),
  remote: /^(?:url|fetch|tagopt|mirror|promisor|partialclonefilter)\s*=(?!.*::)[^\\"]*$/i,
  branch: /^(?:remote|merge|vscode-merge-base)\s*=(?!.*::)[^\\"]*$/i,
  advice: new RegExp(`^\\w+${VALUE}`),
  commit: /^gpgsign\s*=\s*false$/i,
  extensions: new RegExp(`^(?:objectformat|refstorage)${VALUE}`, 'i'),
}

/** Whether something new is only what every fresh repository or worktree has. */
export async function isInert({ path, kind }: Sighting, fs: FileSystem): Promise<boolean> {
  try {
    if (kind === 'folder' && basename(path) === 'hooks')
      return (await fs.listDir(path)).every(({ name }) => name.endsWith('.sample'))
    if (kind !== 'file' || (await fs.stat(path))?.kind !== 'file') return false
    if (/\/worktrees\/[^/]+\/commondir$/.test(path)) return (await textAt(path, fs)) === '../..\n'
    return basename(path) === 'config' && isInertConfig(await textAt(path, fs))
  } catch {
    return false
  }
}

function isInertConfig(text: string): boolean {
  let allowed: RegExp | undefined
  return text
    .split('\n')
    .map(line => line.trim())
    .filter(Boolean)
    .every(line => {
      const section = /^\[(\w+)(?: "[^"\\]*")?\]$/.exec(line)?.[1]
      if (section) allowed = Object.hasOwn(INERT_SETTINGS, section) ? INERT_SETTINGS[section] : undefined
      return section !== undefined || allowed?.test(line)
    })
}

/** What commands get of a repository that lies outside the workspace. */
export interface Opening {
  readonly writable: readonly string[]
  readonly guarded: readonly string[]
}

/**
 * Its config and hooks are the lookout's to guard. A linked worktree is kept from the state of the other checkouts, but needs the shared folder itself:
 * git takes a lock there to end a rebase or a cherry-pick.
 */
export async function openingFor({ own, common }: Repository, fs: FileSystem): Promise<Opening> {
  const existing = async (paths: string[]): Promise<string[]> =>
    (
      await Promise.all(
        paths.map(async path => ((await fs.stat(path)) && (await fs.realPath(path)) === path ? [path] : [])),
      )
    ).flat()
  if (own === common) return { writable: await existing([own]), guarded: [] }
  return {
    writable: await existing([own, common]),
    guarded: await existing([
      join(own, 'gitdir'),
      ...['HEAD', 'index', 'worktrees', 'modules'].map(name => join(common, name)),
    ]),
  }
}

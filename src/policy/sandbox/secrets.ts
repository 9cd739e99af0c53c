/** The project's `.env` files and keys, and what git makes of each. */
import { basename, dirname, join } from 'node:path/posix'
import { statOf } from '../../base/disk.ts'
import { isEnvName } from '../paths.ts'
import type { PathPolicy } from '../path-policy.ts'
import type { Git } from '../repository.ts'
import { realOf, targetAt } from './scan.ts'

export interface SecretFile {
  /** Real. */
  readonly path: string
  readonly isEnv: boolean
  /** Git would show a `committed` content anyway, and must read an `exposed` file to add, commit or stash. */
  readonly status: 'committed' | 'ignored' | 'exposed'
  readonly bornAt: number
  readonly changedAt: number
}

export class SecretFiles {
  private known = new Map<string, SecretFile>()
  private readonly git: Git

  constructor(git: Git) {
    this.git = git
  }

  /** `named` are the entries that are named like secrets. The oldest come first, and `.env` files before keys. */
  async list(named: readonly string[], policy: PathPolicy): Promise<SecretFile[]> {
    const files = new Map<string, SecretFile>()
    const fresh: SecretFile[] = []
    for (const name of named) {
      const isLink = statOf(name)?.isSymbolicLink()
      const path = isLink ? realOf(name) : name
      const stats = path ? targetAt(path) : undefined
      if (!path || !stats?.isFile() || !stats.size) continue
      if (isLink && !policy.links.leadTo(path)) await policy.links.add(name)
      const known = this.known.get(path)
      if (known?.changedAt === stats.ctimeMs) files.set(path, known)
      else
        fresh.push({
          path,
          isEnv: isEnvName(basename(name)),
          status: 'ignored',
          bornAt: stats.birthtimeMs,
          changedAt: stats.ctimeMs,
        })
    }
    for (const [top, group] of Map.groupBy(fresh, ({ path }) => checkoutOf(dirname(path))))
      for (const file of top ? await this.classify(top, group) : group) files.set(file.path, file)
    // A command can close a folder to the tracker, and open it again.
    for (const [path, file] of this.known) if (!files.has(path) && isClosed(dirname(path))) files.set(path, file)
    this.known = files
    return [...files.values()].sort((a, b) => Number(b.isEnv) - Number(a.isEnv) || a.bornAt - b.bornAt)
  }

  private async classify(top: string, files: readonly SecretFile[]): Promise<SecretFile[]> {
    const paths = files.map(({ path }) => path)
    const [ids, ignored] = await Promise.all([
      this.git(top, ['hash-object', '--no-filters', '--stdin-paths'], paths.map(path => `${quoted(path)}\n`).join('')),
      this.git(top, ['check-ignore', '-z', '--stdin'], paths.join('\0')),
    ])
    const stored = (await this.git(top, ['cat-file', '--batch-check'], ids.toString())).toString().split('\n')
    const ignoredPaths = new Set(ignored.toString().split('\0'))
    return files.map((file, at) => {
      if (ignoredPaths.has(file.path)) return file
      return { ...file, status: stored[at]?.includes(' blob ') ? 'committed' : 'exposed' }
    })
  }
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`
}

function checkoutOf(folder: string): string | undefined {
  if (statOf(join(folder, '.git'))) return folder
  return folder === '/' ? undefined : checkoutOf(dirname(folder))
}

function isClosed(folder: string): boolean {
  const stats = statOf(folder)
  return stats ? (stats.mode & 0o500) !== 0o500 : isClosed(dirname(folder))
}

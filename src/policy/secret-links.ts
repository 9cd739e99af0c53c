/** The files that links such as `.env` lead to. They are as secret under their own names. */
import { dirname, join } from 'node:path'
import type { FileSystem } from '../capabilities/fs/service.ts'
import { DEPENDENCY_NAMES, isSecretName } from './paths.ts'

/** A file tool waits for the walk, so it ends early in a large workspace or over a slow connection. */
const MAX_FOLDERS = 200
const MAX_MS = 500
const AT_ONCE = 8

export class SecretLinks {
  /** Real paths, by the link. */
  private readonly byLink = new Map<string, string>()
  private targets = new Set<string>()
  private readonly listed = new Map<string, Promise<string[]>>()
  private readonly fs: FileSystem

  constructor(fs: FileSystem) {
    this.fs = fs
  }

  leadTo(path: string): boolean {
    return this.targets.has(path)
  }

  async add(link: string): Promise<void> {
    const real = await this.fs.realPath(link).catch(() => link)
    if (real === link) this.byLink.delete(link)
    else this.byLink.set(link, real)
    this.targets = new Set(this.byLink.values())
  }

  /** Starts afresh from the top of these folders. */
  async walk(roots: readonly string[]): Promise<void> {
    this.listed.clear()
    await Promise.all([...this.byLink.keys()].map(link => this.add(link)))
    const [waiting, end] = [[...roots], performance.now() + MAX_MS]
    while (waiting.length && this.listed.size < MAX_FOLDERS && performance.now() < end) {
      waiting.push(
        ...(await Promise.all(waiting.splice(0, AT_ONCE).map(folder => this.list(folder))))
          .flat()
          .slice(0, MAX_FOLDERS),
      )
    }
  }

  /** For a file that the walk may not have come to: a link to it is most often beside it or one folder up. */
  async lookAround(path: string): Promise<void> {
    await Promise.all([this.list(dirname(path)), this.list(dirname(dirname(path)))])
  }

  /** Gives the subfolders. */
  private list(folder: string): Promise<string[]> {
    const listing =
      this.listed.get(folder) ??
      this.fs
        .listDir(folder)
        .catch(() => [])
        .then(async entries => {
          await Promise.all(
            entries
              .filter(({ name, kind }) => kind === 'other' && isSecretName(name))
              .map(({ name }) => this.add(join(folder, name))),
          )
          return entries
            .filter(({ name, kind }) => kind === 'directory' && name !== '.git' && !DEPENDENCY_NAMES.includes(name))
            .map(({ name }) => join(folder, name))
        })
    this.listed.set(folder, listing)
    return listing
  }
}

/** The keys and `.env` files that a session made itself. It knows them already, so they are no secret from it for as long as their content stays the same. */
import { basename } from 'node:path'
import type { FileSystem } from '../capabilities/fs/service.ts'
import { isSecretName } from './paths.ts'

const MAX_KEY_BYTES = 64 << 10

export class OwnKeys {
  private readonly contents = new Map<string, string>()
  private readonly fs: FileSystem

  constructor(fs: FileSystem) {
    this.fs = fs
  }

  /** Call before something that may write these paths, and call the result after it. A key that was there before does not become the session's. */
  async expect(paths: readonly string[]): Promise<() => Promise<void>> {
    const keys = paths.filter(path => isSecretName(basename(path)))
    const free = await Promise.all(
      keys.map(async path => (await this.has(path)) || !(await this.fs.stat(path).catch(() => true))),
    )
    const expected = keys.filter((_path, at) => free[at])
    return async () => {
      for (const path of expected.splice(0)) {
        const content = await this.read(path)
        if (content !== undefined) this.contents.set(path, content)
      }
    }
  }

  async has(path: string): Promise<boolean> {
    return this.contents.has(path) && this.contents.get(path) === (await this.read(path))
  }

  async list(): Promise<string[]> {
    return (
      await Promise.all([...this.contents.keys()].map(async path => ((await this.has(path)) ? [path] : [])))
    ).flat()
  }

  /** A link is nobody's own. */
  private async read(path: string): Promise<string | undefined> {
    try {
      const [real, stat] = await Promise.all([this.fs.realPath(path), this.fs.stat(path)])
      return real === path && stat?.kind === 'file' && stat.size <= MAX_KEY_BYTES
        ? Buffer.from(await this.fs.readBytes(path)).toString('base64')
        : undefined
    } catch {
      return undefined
    }
  }
}

/** Blobs as files named by their SHA-256. */
import { createHash } from 'node:crypto'
import { readdir, readFile, rm, stat, utimes } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { ignoreMissing, ReinsError } from '../../base/errors.ts'
import { writeWhole } from '../files.ts'
import type { BlobInfo, Blobs } from './service.ts'

const ID = /^sha256:([0-9a-f]{64})$/

export class BlobStore implements Blobs {
  private readonly folder: string

  constructor(folder: string) {
    this.folder = folder
  }

  async put(content: Uint8Array | string): Promise<string> {
    const id = idOf(content)
    const path = this.pathOf(id)
    const kept = (await this.get(id)) && (await utimes(path, new Date(), new Date()).then(() => true, ignoreMissing))
    if (!kept) await writeWhole(path, content)
    return id
  }

  async get(id: string): Promise<Buffer | undefined> {
    const content = await readFile(this.pathOf(id)).catch(ignoreMissing)
    return content && idOf(content) === id ? content : undefined
  }

  async list(): Promise<BlobInfo[]> {
    const names = (await readdir(this.folder, { recursive: true }).catch(ignoreMissing)) ?? []
    const infos = await Promise.all(
      names
        .map(name => `sha256:${basename(name)}`)
        .filter(id => ID.test(id))
        .map(id => this.info(id)),
    )
    return infos.filter(info => info !== undefined)
  }

  async delete(id: string, storedBefore: number = Infinity): Promise<void> {
    const info = await this.info(id)
    if (info && info.storedAt < storedBefore) await rm(this.pathOf(id), { force: true })
  }

  private async info(id: string): Promise<BlobInfo | undefined> {
    const stats = await stat(this.pathOf(id)).catch(ignoreMissing)
    return stats && { id, bytes: stats.size, storedAt: stats.mtimeMs }
  }

  private pathOf(id: string): string {
    const hex = ID.exec(id)?.[1]
    if (!hex) throw new ReinsError('BLOB_ID_INVALID', `"${id}" is not the id of a blob.`)
    return join(this.folder, hex.slice(0, 2), hex)
  }
}

function idOf(content: Uint8Array | string): string {
  return `sha256:${createHash('sha256').update(content).digest('hex')}`
}

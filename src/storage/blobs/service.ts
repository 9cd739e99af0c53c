/**
 * `ctx.blobs`: content too large for a log, kept under the Reins home by its hash. An id is `sha256:<hex>`. Content
 * comes back exactly as it was put, or not at all. Calls may overlap, across processes too. An id of another form
 * throws `BLOB_ID_INVALID`.
 */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { codeOf } from '../../base/errors.ts'

export interface BlobInfo {
  readonly id: string
  readonly bytes: number
  /** When it was last put. */
  readonly storedAt: number
}

export interface Blobs {
  /** Resolves to the id once the content is durable, so put it before logging an event that names it. Text is stored as UTF-8. */
  put(content: Uint8Array | string): Promise<string>
  /** Undefined if it has gone, or no longer matches its hash. */
  get(id: string): Promise<Buffer | undefined>
  list(): Promise<BlobInfo[]>
  /** With `storedBefore`, spares a blob that some process has put again since. */
  delete(id: string, storedBefore?: number): Promise<void>
}

/** The images that messages name. dsh keeps them in the same place of its home. */
export function imagesIn({ storage }: Context, home: string): Pick<Blobs, 'put' | 'get'> {
  const blobs = storage.blobsIn(join(home, 'attachments', 'v1', 'objects'))
  // An id comes from a log, which may be someone else's. One that is no hash names a missing image.
  return {
    ...blobs,
    get: id =>
      blobs
        .get(id)
        .catch((error: unknown) => (codeOf(error) === 'BLOB_ID_INVALID' ? undefined : Promise.reject(error as Error))),
  }
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    blobs: Blobs
  }
}

/** Replaces a local file's bytes and nothing else about it. */
import type { Stats } from 'node:fs'
import { access, constants, mkdir, open, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { ToolError } from '../../agent/tools/service.ts'
import { codeOf, ignoreMissing } from '../../base/errors.ts'

/** A folder that takes no new file, an owner that cannot be kept, a file that is mounted or held open. */
const CANNOT_SWAP = new Set(['EACCES', 'EPERM', 'EBUSY', 'EROFS'])

/** `path` has no links in it. The write is atomic, except where swapping the file would break its hard links or cannot be done. */
export async function replaceFile(path: string, bytes: Uint8Array, mode?: number): Promise<void> {
  const old = await stat(path).catch(ignoreMissing)
  if (!old) {
    await mkdir(dirname(path), { recursive: true })
    return swapIn(path, bytes, { mode })
  }
  // A rename would ignore the file's own permissions.
  const isWritable = await access(path, constants.W_OK).then(
    () => (old.mode & 0o222) !== 0,
    () => false,
  )
  if (!isWritable)
    throw new ToolError('FS_READ_ONLY', `${path} is read-only. Ask the user whether it should be changed.`)
  try {
    if (old.nlink === 1) return await swapIn(path, bytes, { mode: old.mode, owner: old })
  } catch (error) {
    if (!CANNOT_SWAP.has(codeOf(error) ?? '')) throw error
  }
  await writeFile(path, bytes, { flush: true })
}

async function swapIn(
  path: string,
  bytes: Uint8Array,
  { mode, owner }: { mode: number | undefined; owner?: Stats },
): Promise<void> {
  const temporary = join(dirname(path), `.reins-${crypto.randomUUID()}.tmp`)
  const file = await open(temporary, 'wx', mode === undefined ? 0o666 : 0o600)
  try {
    try {
      await file.writeFile(bytes)
      if (owner) await file.chown(owner.uid, owner.gid)
      if (mode !== undefined) await file.chmod(mode)
      await file.sync()
    } finally {
      await file.close()
    }
    await rename(temporary, path)
  } catch (error) {
    await rm(temporary, { force: true })
    throw error
  }
}

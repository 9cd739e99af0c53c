/**
 * The workspace's files, through `workspace.fs`. That cannot replace a file atomically, so a file that exists is replaced
 * on the disk. Nor does it know permission bits or where a link leads, so Node answers those questions.
 */
import { chmod } from 'node:fs/promises'
import * as vscode from 'vscode'
import { codeOf, ignoreMissing, messageOf, ReinsError } from '../../base/errors.ts'
import { localDisk } from '../../capabilities/fs/local-disk.ts'
import type { Disk, FileStat } from '../../capabilities/fs/service.ts'

const { fs } = vscode.workspace
const OWNER_ONLY = 0o600
const KINDS = new Map<vscode.FileType, FileStat['kind']>([
  [vscode.FileType.File, 'file'],
  [vscode.FileType.Directory, 'directory'],
])
const SYSTEM_CODES = new Map<string | undefined, string>([
  ['FileNotFound', 'ENOENT'],
  ['FileExists', 'EEXIST'],
  ['FileNotADirectory', 'ENOTDIR'],
  ['FileIsADirectory', 'EISDIR'],
  ['NoPermissions', 'EACCES'],
])

export const workspaceDisk: Disk = {
  resolve: (path, cwd) => localDisk.resolve(path, cwd),
  realPath: localDisk.realPath,
  stat: localDisk.stat,
  readBytes: path => at(path, uri => fs.readFile(uri)),
  remove: path => at(path, uri => fs.delete(uri)).catch(ignoreMissing),

  async listDir(path) {
    const entries = await at(path, uri => fs.readDirectory(uri))
    return entries.map(([name, type]) => ({ name, kind: KINDS.get(type) ?? 'other' }))
  },

  async writeBytes(path, bytes, mode) {
    if (await localDisk.stat(path)) await localDisk.writeBytes(path, bytes, mode)
    else await create(await localDisk.realPath(path), bytes, mode)
  },
}

async function create(path: string, bytes: Uint8Array, mode: number | undefined): Promise<void> {
  const write = (content: Uint8Array): Promise<void> => at(path, uri => fs.writeFile(uri, content))
  if (mode === undefined) return write(bytes)
  // A private file must not be readable by others even for a moment.
  await write(new Uint8Array())
  await chmod(path, OWNER_ONLY)
  await write(bytes)
  await chmod(path, mode)
}

/** Fails with the codes that Node would give, so that callers need not know which disk they have. */
async function at<T>(path: string, call: (uri: vscode.Uri) => Thenable<T>): Promise<T> {
  try {
    return await call(vscode.Uri.file(path))
  } catch (error) {
    const code = SYSTEM_CODES.get(codeOf(error))
    throw code ? new ReinsError(code, messageOf(error).replace(/^Error: /, ''), { cause: error }) : error
  }
}

/**
 * Lets unsaved text be saved over writes that it already holds. VS Code refuses a save if the file is newer than the one
 * it loaded, and has no API to say otherwise. So just before the save, the file gets back the time that it had before those
 * writes. Any other write still makes VS Code ask.
 */
import { utimes } from 'node:fs/promises'
import * as vscode from 'vscode'
import { localDisk } from '../../capabilities/fs/local-disk.ts'
import { reload } from './reload.ts'

/** The file's time before the first of the merged writes, and after the last. */
interface Times {
  readonly before: number
  readonly after: number
}

export class MergedWrites {
  private readonly files = new Map<string, Times>()

  async note(path: string, mtimeMs: number): Promise<void> {
    const stat = await localDisk.stat(path)
    if (!stat) return
    const earlier = this.files.get(path)
    this.files.set(path, { before: earlier?.after === mtimeMs ? earlier.before : mtimeMs, after: stat.mtimeMs })
  }

  follow(): vscode.Disposable {
    const { workspace } = vscode
    return vscode.Disposable.from(
      workspace.onWillSaveTextDocument(event => {
        const times = this.files.get(event.document.fileName)
        // If that fails, VS Code asks.
        if (times) event.waitUntil(backdate(event.document.fileName, times).catch(() => undefined))
      }),
      workspace.onDidSaveTextDocument(({ fileName }) => this.files.delete(fileName)),
      workspace.onDidCloseTextDocument(({ fileName, uri }) => {
        if (uri.scheme === 'file') this.files.delete(fileName)
      }),
      workspace.onDidChangeTextDocument(({ document }) => {
        if (!document.isDirty && document.uri.scheme === 'file') void this.reloadIfBehind(document)
      }),
    )
  }

  /** The editor's Undo can make a document clean again with the text that it loaded, which the disk no longer has. */
  private async reloadIfBehind(document: vscode.TextDocument): Promise<void> {
    const times = this.files.get(document.fileName)
    if (!times) return
    this.files.delete(document.fileName)
    const stat = await localDisk.stat(document.fileName).catch(() => undefined)
    if (stat?.mtimeMs === times.after) reload(document)
  }
}

async function backdate(path: string, { before, after }: Times): Promise<void> {
  if ((await localDisk.stat(path))?.mtimeMs !== after) return
  await utimes(path, new Date(), new Date(Math.floor(before)))
}

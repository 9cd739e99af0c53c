/** Opens documents without showing them. After a write to the disk, a server sees the old text until the editor has reloaded its document. */
import * as vscode from 'vscode'
import { toLf } from '../../capabilities/fs/endings.ts'
import type { FileSystem } from '../../capabilities/fs/service.ts'
import { within } from '../../base/waiting.ts'
import { documentOf } from '../fs/buffers.ts'

const RELOAD_MS = 3000
const MAX_BYTES = 4 << 20
/** How long a server may take to notice that a file it reads by itself has changed. */
const RECENT_MS = 10_000
/** The editor keeps only about fifty hidden documents. */
const MAX_OPENED = 30

export class Documents {
  private readonly fs: FileSystem
  private readonly firstUse = new Map<string, number>()

  constructor(fs: FileSystem) {
    this.fs = fs
  }

  /** Undefined if there is no such text file, or it is too large to send to the window for this. */
  async open(path: string): Promise<vscode.TextDocument | undefined> {
    const uri = vscode.Uri.file(path)
    let document = documentOf(uri)
    if (!document && ((await this.fs.stat(path))?.size ?? Infinity) <= MAX_BYTES)
      document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined)
    if (document && !this.firstUse.has(document.languageId)) this.firstUse.set(document.languageId, Date.now())
    return document
  }

  /** How long ago the first document of this language was opened here, which may be what started its server. */
  age({ languageId }: vscode.TextDocument): number {
    return Date.now() - (this.firstUse.get(languageId) ?? 0)
  }

  /** Waits for the document to hold the file's present text, and tells whether it does. */
  async current(document: vscode.TextDocument, signal?: AbortSignal): Promise<boolean> {
    for (const deadline = Date.now() + RELOAD_MS; ;) {
      let listener: vscode.Disposable | undefined
      const changed = new Promise(resolve => {
        listener = vscode.workspace.onDidChangeTextDocument(event => {
          if (event.document === document) resolve(true)
        })
      })
      try {
        const text = await this.presentText(document)
        if (text === undefined || toLf(text) === toLf(document.getText())) return text !== undefined
        if (document.isClosed || !(await within(Math.max(0, deadline - Date.now()), changed, signal))) return false
      } finally {
        listener?.dispose()
      }
    }
  }

  /** Brings a server's view of these files up to date, as far as it may be behind. */
  async refresh(paths: readonly string[], signal: AbortSignal): Promise<void> {
    const behind: string[] = []
    let opened = 0
    for (const path of paths) {
      if (!documentOf(vscode.Uri.file(path))) {
        const changedAt = (await this.fs.stat(path))?.mtimeMs ?? 0
        if (Date.now() - changedAt > RECENT_MS || opened >= MAX_OPENED) continue
        opened++
      }
      behind.push(path)
    }
    // Together, since each waits for the window.
    await Promise.all(
      behind.map(async path => {
        const document = await this.open(path)
        if (document) await this.current(document, signal)
      }),
    )
  }

  private async presentText(document: vscode.TextDocument): Promise<string | undefined> {
    const { uri, isDirty, encoding } = document
    if (isDirty) return document.getText()
    const file = await this.fs.readText(uri.fsPath).catch(() => undefined)
    // The editor may have taken the file for another encoding than it is.
    return file?.bytes && !encoding.startsWith(file.encoding)
      ? vscode.workspace.decode(file.bytes, { encoding })
      : file?.text
  }
}

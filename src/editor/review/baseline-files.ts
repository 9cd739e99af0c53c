/**
 * Baselines as read-only files. They cannot be virtual documents: one that VS Code lets go and at once asks for again,
 * as the gutter does when Git's state changes, fails to open from then on.
 */
import * as vscode from 'vscode'

/** Of the documents that show a file without its pending changes. */
export const BASELINE_SCHEME = 'reins-baseline'

const BOM = '\uFEFF'
const changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>()

export function announceBaselines(uris: readonly vscode.Uri[]): void {
  changed.fire(uris.map(uri => ({ type: vscode.FileChangeType.Changed, uri })))
}

export function baselineFiles(read: (uri: vscode.Uri) => Promise<string>): vscode.FileSystemProvider {
  let mtime = Date.now()
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri)
  }
  return {
    onDidChangeFile: changed.event,
    watch: () => new vscode.Disposable(() => undefined),
    // Always newer, since VS Code reads a file again only if it looks changed.
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: ++mtime, size: 0 }),
    // The mark wins over the user's `files.encoding`.
    async readFile(uri) {
      const text = await read(uri)
      return Buffer.from(text.startsWith(BOM) ? text : BOM + text)
    },
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  }
}

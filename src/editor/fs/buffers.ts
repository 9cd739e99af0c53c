/** The editor's open documents, as the file tools need them. Nothing here saves or shows one, or drops unsaved text. */
import * as vscode from 'vscode'
import type { Buffers, UnsavedBuffer } from '../../capabilities/fs/service.ts'
import { followWrite } from './reload.ts'

export const editorBuffers: Buffers = {
  unsaved: () =>
    vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file').map(bufferOf),

  visible: () =>
    vscode.window.visibleTextEditors
      .filter(({ document }) => document.uri.scheme === 'file')
      .map(({ document }) => ({ path: document.uri.fsPath, follow: (...change) => followWrite(document, ...change) })),

  /** UTF-8 is what the editor assumes when nobody chose, so it is no choice. */
  encodingOf(path) {
    const uri = vscode.Uri.file(path)
    const encoding =
      documentOf(uri)?.encoding ?? vscode.workspace.getConfiguration('files', uri).get<string>('encoding')
    return encoding?.startsWith('utf8') ? undefined : encoding
  },
}

export function documentOf({ fsPath }: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === 'file' && uri.fsPath === fsPath)
}

function bufferOf(document: vscode.TextDocument): UnsavedBuffer {
  return {
    path: document.uri.fsPath,
    encoding: document.encoding.replace(/^utf8.*/, 'utf8'),
    bom: /^utf(8bom|16)/.test(document.encoding),
    text: () => document.getText(),
    async replace(before, after) {
      const { splicesBetween } = await import('../../capabilities/fs/splices.ts')
      if (document.isClosed || !document.isDirty || document.getText() !== before) return false
      const edit = new vscode.WorkspaceEdit()
      // Narrow edits leave the user's cursors, folds and scroll position where they are.
      for (const { start, end, text } of splicesBetween(before, after))
        edit.replace(document.uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), text)
      // The edit carries the document's version, so the editor refuses it if a keystroke got in first.
      return vscode.workspace.applyEdit(edit)
    },
  }
}

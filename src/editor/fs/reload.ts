/** Brings a write to the disk into a document on screen, without the fifth of a second that the editor's file watcher takes. */
import * as vscode from 'vscode'
import { toLf } from '../../capabilities/fs/endings.ts'
import { within } from '../../base/waiting.ts'

const RELOAD_MS = 2000
/** No such encoding exists, so the editor falls back to UTF-8, and shows that again once it has read the file. */
const UTF8_AFRESH = 'utf8 (reloading)'

/** False if the user typed in the old text before the document had loaded the new. */
export async function followWrite(
  document: vscode.TextDocument,
  before: string,
  after: string,
  write: () => Promise<void>,
): Promise<boolean> {
  const holds = (text: string): boolean => toLf(document.getText()) === toLf(text)
  if (document.isDirty) return false
  // It is behind the disk already, or decoded in another way, so its text tells nothing.
  if (!holds(before)) return write().then(() => true)
  let listener: vscode.Disposable | undefined
  const outcome = new Promise<boolean>(resolve => {
    listener = vscode.workspace.onDidChangeTextDocument(event => {
      if (event.document !== document) return
      if (document.isDirty) resolve(false)
      else if (holds(after)) resolve(true)
    })
  })
  try {
    await write()
    reload(document)
    return holds(after) || ((await within(RELOAD_MS, outcome)) ?? true)
  } finally {
    listener?.dispose()
  }
}

/** A keystroke cancels a reload, which leaves the made-up name on the document until it is clean again. */
export function mendEncodingOnSave(): vscode.Disposable {
  return vscode.workspace.onDidSaveTextDocument(document => {
    if (document.encoding === UTF8_AFRESH) reload(document)
  })
}

/**
 * Asking for another encoding is the one call that reloads a document and is refused if it has unsaved text: Revert would drop that.
 * It needs a name that ends in the same encoding, and only UTF-8 has one. A BOM outranks `utf8`.
 */
export function reload({ uri, encoding, isDirty }: vscode.TextDocument): void {
  const setting = vscode.workspace.getConfiguration('files', uri).get('encoding')
  if (isDirty || setting !== 'utf8' || !encoding.startsWith('utf8')) return
  vscode.workspace
    .openTextDocument(uri, { encoding: encoding === 'utf8' ? UTF8_AFRESH : 'utf8' })
    .then(undefined, () => undefined)
}

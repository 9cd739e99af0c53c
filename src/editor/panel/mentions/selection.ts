/** The editor's selection, as something to attach. */
import { basename } from 'node:path'
import * as vscode from 'vscode'
import { placesOf } from '../../../policy/places.ts'
import type { Chip } from '../../../view/requests.ts'
import type { View } from '../view.ts'
import { nameIn } from './name.ts'

const SCHEMES = ['file', 'untitled']

export interface Selected {
  readonly label: string
  readonly key: string
  chip(): Chip
}

let lastActive: vscode.TextEditor | undefined

/** The text editor that was active last, if it is still on screen. While a panel has focus, VS Code has no active one. */
export function lastEditor(): vscode.TextEditor | undefined {
  const editors = vscode.window.visibleTextEditors.filter(({ document }) => SCHEMES.includes(document.uri.scheme))
  return (lastActive =
    [vscode.window.activeTextEditor, lastActive].find(editor => editor && editors.includes(editor)) ?? editors[0])
}

export function watchSelection(changed: () => void): vscode.Disposable[] {
  const noted = (): void => {
    lastEditor()
    changed()
  }
  return [
    vscode.window.onDidChangeTextEditorSelection(noted),
    vscode.window.onDidChangeActiveTextEditor(noted),
    vscode.window.onDidChangeVisibleTextEditors(noted),
  ]
}

export function selectionOf(cwd: string | undefined, document: vscode.TextDocument, range: vscode.Range): Selected {
  const first = range.start.line + 1
  const last = Math.max(first, range.end.line + (range.end.character ? 1 : 0))
  const lines = first === last ? `${first}` : `${first}-${last}`
  const label = `${nameIn(cwd, document.uri)}:${lines}`
  return {
    label: `${basename(document.fileName)}:${lines}`,
    key: `${label}:${range.start.character}:${range.end.character}`,
    chip: () => ({ kind: 'text', label, text: document.getText(range) }),
  }
}

/** What goes with a prompt unless the user removes it, so never a part of a file that may hold secrets. */
export async function currentSelection({ ctx, cwd, session }: View): Promise<Selected | undefined> {
  const editor = lastEditor()
  if (!editor || editor.selection.isEmpty) return undefined
  const {
    document,
    selection,
    document: { fileName },
  } = editor
  const [places, real] = await Promise.all([
    placesOf(session, ctx.app, ctx.fs),
    ctx.fs.realPath(fileName).catch(() => fileName),
  ])
  return !document.isUntitled && (places.isSecret(fileName) || places.isSecret(real))
    ? undefined
    : selectionOf(cwd, document, selection)
}

/** Which text editor the user was in last. While a panel has focus, VS Code has no active one. */
import * as vscode from 'vscode'
import { allTabs, uriOfTab } from './tabs.ts'

const SCHEMES = ['file', 'untitled']

let lastActive: vscode.TextEditor | undefined

const holdsFile = ({ document }: vscode.TextEditor): boolean => SCHEMES.includes(document.uri.scheme)

export function trackEditors(): vscode.Disposable {
  const note = (editor: vscode.TextEditor | undefined): void => {
    if (editor && holdsFile(editor)) lastActive = editor
  }
  note(vscode.window.activeTextEditor)
  return vscode.window.onDidChangeActiveTextEditor(note)
}

/** One that is on screen, and so can be edited. */
export function lastEditor(): vscode.TextEditor | undefined {
  const editors = vscode.window.visibleTextEditors.filter(holdsFile)
  return editors.find(editor => editor === lastActive) ?? editors[0]
}

/** Also one that another tab of its group has covered since, as a panel does. It keeps its document and selections. */
export function lastSelectingEditor(): Pick<vscode.TextEditor, 'document' | 'selection' | 'selections'> | undefined {
  const uri = lastActive?.document.uri.toString()
  return openUris().some(open => open.toString() === uri) ? lastActive : lastEditor()
}

export function openUris(): vscode.Uri[] {
  return allTabs().flatMap(tab => uriOfTab(tab) ?? [])
}

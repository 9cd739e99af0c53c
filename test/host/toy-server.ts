/** A server for a language that the editor has none for. `module NAME` must be in NAME.lua, each `bad WORD` is an error, and `hang` silences it. */
import * as vscode from 'vscode'

const LANGUAGE = 'lua'

const matches = (document: vscode.TextDocument, pattern: RegExp) =>
  [...document.getText().matchAll(pattern)].map(({ 0: text, index }) => ({
    text,
    range: new vscode.Range(document.positionAt(index), document.positionAt(index + text.length)),
  }))

export function serveToyLanguage() {
  const problems = vscode.languages.createDiagnosticCollection('toy')
  const check = (document: vscode.TextDocument) =>
    setTimeout(() => {
      if (document.languageId !== LANGUAGE || document.getText().includes('hang')) return
      problems.set(
        document.uri,
        matches(document, /bad \w+/g).map(
          ({ text, range }) => new vscode.Diagnostic(range, `${text} on line ${range.start.line + 1}`),
        ),
      )
    }, 30)
  const listeners = [
    vscode.workspace.onDidOpenTextDocument(check),
    vscode.workspace.onDidChangeTextDocument(({ document }) => check(document)),
  ]
  const symbols = vscode.languages.registerDocumentSymbolProvider(LANGUAGE, {
    provideDocumentSymbols: document =>
      matches(document, /(?<=module )\w+/g).map(
        ({ text, range }) => new vscode.DocumentSymbol(text, '', vscode.SymbolKind.Module, range, range),
      ),
  })
  const renames = vscode.languages.registerRenameProvider(LANGUAGE, {
    provideRenameEdits(document, position, name) {
      const edit = new vscode.WorkspaceEdit()
      edit.replace(document.uri, document.getWordRangeAtPosition(position)!, name)
      edit.renameFile(document.uri, vscode.Uri.joinPath(document.uri, '..', `${name}.lua`))
      return edit
    },
  })
  const actions = vscode.languages.registerCodeActionsProvider(LANGUAGE, {
    provideCodeActions(document, range) {
      const action = new vscode.CodeAction('Move to notes', vscode.CodeActionKind.RefactorMove)
      const notes = vscode.Uri.joinPath(document.uri, '..', 'notes.txt')
      const line = document.lineAt(range.start.line)
      action.edit = new vscode.WorkspaceEdit()
      action.edit.createFile(notes)
      action.edit.insert(notes, new vscode.Position(0, 0), line.text)
      action.edit.delete(document.uri, line.rangeIncludingLineBreak)
      return [action, { title: 'Only a command', command: 'noop' }]
    },
  })
  return vscode.Disposable.from(problems, symbols, renames, actions, ...listeners)
}

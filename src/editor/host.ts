/** VS Code as the client's host. */
import * as vscode from 'vscode'
import { within } from '../base/waiting.ts'
import type { CodeSymbol, Host, LineRange, Problem, Selection } from '../client/host.ts'
import { worded } from './word.ts'

const SCHEMES = ['file', 'untitled']
const OUTLINE_PATIENCE_MS = 2000

export const VSCODE_HOST: Host = {
  word: worded,
  editor: { selection, problems, openPaths, findSymbols, declarationAt, watch },
}

let lastActive: vscode.TextEditor | undefined

/** The text editor that was active last, if it is still on screen. While a panel has focus, VS Code has no active one. */
export function lastEditor(): vscode.TextEditor | undefined {
  const editors = vscode.window.visibleTextEditors.filter(({ document }) => SCHEMES.includes(document.uri.scheme))
  const candidates = [vscode.window.activeTextEditor, lastActive]
  lastActive = candidates.find(editor => editor && editors.includes(editor)) ?? editors[0]
  return lastActive
}

export function selectionOf(document: vscode.TextDocument, range: vscode.Range): Selection {
  const { start, end } = range
  return {
    path: document.fileName,
    line: start.line + 1,
    // A selection that ends at the start of a line has none of that line.
    endLine: Math.max(start.line + 1, end.character ? end.line + 1 : end.line),
    column: start.character + 1,
    endColumn: end.character + 1,
    text: () => document.getText(range),
  }
}

export function problemOf(uri: vscode.Uri, { range, severity, source, message }: vscode.Diagnostic): Problem {
  return {
    path: uri.fsPath,
    line: range.start.line + 1,
    column: range.start.character + 1,
    severity: vscode.DiagnosticSeverity[severity].toLowerCase(),
    source,
    message,
  }
}

function selection(): Selection | undefined {
  const editor = lastEditor()
  return editor && !editor.selection.isEmpty ? selectionOf(editor.document, editor.selection) : undefined
}

function problems(): Problem[] {
  return vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
    const serious = diagnostics.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    return serious.map(diagnostic => problemOf(uri, diagnostic))
  })
}

function openPaths(): string[] {
  const tabs = vscode.window.tabGroups.all.flatMap(group => group.tabs)
  return tabs.flatMap(({ input }) => (input instanceof vscode.TabInputText ? input.uri.fsPath : []))
}

function linesOf({ start, end }: vscode.Range): LineRange {
  return { line: start.line + 1, endLine: end.line + 1 }
}

async function findSymbols(query: string): Promise<CodeSymbol[]> {
  const found = await vscode.commands.executeCommand<vscode.SymbolInformation[]>(
    'vscode.executeWorkspaceSymbolProvider',
    query,
  )
  return found
    .filter(({ location }) => location.uri.scheme === 'file')
    .map(({ name, location }) => ({ name, path: location.uri.fsPath, ...linesOf(location.range) }))
}

async function declarationAt(path: string, line: number): Promise<LineRange | undefined> {
  const asked = vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>(
    'vscode.executeDocumentSymbolProvider',
    vscode.Uri.file(path),
  )
  const flatten = (symbols: vscode.DocumentSymbol[]): vscode.DocumentSymbol[] =>
    symbols.flatMap(symbol => [symbol, ...flatten(symbol.children)])
  const outline = await within(OUTLINE_PATIENCE_MS, asked).catch(() => undefined)
  const declared = flatten(outline ?? []).find(({ selectionRange }) => selectionRange.start.line + 1 === line)
  return declared && linesOf(declared.range)
}

function watch(changed: () => void): () => void {
  const listener = (): void => {
    // Notes the active editor while there still is one.
    lastEditor()
    changed()
  }
  const listening = vscode.Disposable.from(
    vscode.window.onDidChangeTextEditorSelection(listener),
    vscode.window.onDidChangeActiveTextEditor(listener),
    vscode.window.onDidChangeVisibleTextEditors(listener),
    vscode.workspace.onDidChangeWorkspaceFolders(listener),
    vscode.workspace.onDidGrantWorkspaceTrust(listener),
  )
  return () => void listening.dispose()
}

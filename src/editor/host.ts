/** VS Code as the client's host. */
import * as vscode from 'vscode'
import { within } from '../base/waiting.ts'
import type { CodeSymbol, Host, LineRange, Problem, Selection } from '../client/host.ts'
import { lastSelectingEditor, openUris } from './last-editor.ts'
import { worded } from './word.ts'

const OUTLINE_PATIENCE_MS = 2000

export const VSCODE_HOST: Host = {
  word: worded,
  editor: { selection, problems, openPaths, findSymbols, declarationAt, watch },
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
  const editor = lastSelectingEditor()
  return editor && !editor.selection.isEmpty ? selectionOf(editor.document, editor.selection) : undefined
}

function problems(): Problem[] {
  return vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
    const serious = diagnostics.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    return serious.map(diagnostic => problemOf(uri, diagnostic))
  })
}

function openPaths(): string[] {
  return [...new Set(openUris().map(({ fsPath }) => fsPath))]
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
  const listening = vscode.Disposable.from(
    vscode.window.onDidChangeTextEditorSelection(changed),
    vscode.window.onDidChangeActiveTextEditor(changed),
    vscode.window.onDidChangeVisibleTextEditors(changed),
    vscode.window.tabGroups.onDidChangeTabs(changed),
    vscode.workspace.onDidChangeWorkspaceFolders(changed),
    vscode.workspace.onDidGrantWorkspaceTrust(changed),
  )
  return () => void listening.dispose()
}

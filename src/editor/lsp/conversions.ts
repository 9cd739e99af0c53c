/** From the editor's types to those of the seam. What does not lie in a file is left out. */
import * as vscode from 'vscode'
import type { FilePosition, SymbolInfo, TextEdit, WorkspaceChange } from '../../capabilities/lsp/service.ts'
import { documentOf } from '../fs/buffers.ts'

export function placeOf(uri: vscode.Uri, { start: { line, character } }: vscode.Range): FilePosition[] {
  return uri.scheme === 'file' ? [{ path: uri.fsPath, line, character }] : []
}

export function locationOf(location: vscode.Location | vscode.LocationLink): FilePosition[] {
  return 'targetUri' in location
    ? placeOf(location.targetUri, location.targetSelectionRange ?? location.targetRange)
    : placeOf(location.uri, location.range)
}

export function symbolOf(
  { name, kind }: { name: string; kind: vscode.SymbolKind },
  uri: vscode.Uri,
  range: vscode.Range,
  parents: readonly string[] = [],
): SymbolInfo[] {
  return placeOf(uri, range).map(place => ({
    ...place,
    name,
    kind: (vscode.SymbolKind[kind] ?? 'symbol').toLowerCase(),
    parents,
  }))
}

export function outlineOf(
  symbols: readonly vscode.DocumentSymbol[],
  uri: vscode.Uri,
  parents: readonly string[] = [],
): SymbolInfo[] {
  return symbols
    .toSorted((a, b) => a.range.start.compareTo(b.range.start))
    .flatMap(symbol => [
      ...symbolOf(symbol, uri, symbol.selectionRange, parents),
      ...outlineOf(symbol.children, uri, [...parents, symbol.name]),
    ])
}

interface Entry {
  readonly uri?: vscode.Uri
  readonly edit?: unknown
  readonly range?: vscode.Range
  readonly from?: vscode.Uri
  readonly to?: vscode.Uri
}

/**
 * Undefined for an edit that cannot be made whole by changing text files.
 * The API lists only an edit's text, so its file operations are read from a method that the typings leave out.
 */
export function changeOf(edit: vscode.WorkspaceEdit): WorkspaceChange | undefined {
  const entries = (edit as { _allEntries?(): readonly Entry[] })._allEntries?.()
  if (!entries || entries.some(({ uri, from, to }) => [uri, from, to].some(each => each && each.scheme !== 'file')))
    return undefined
  const files = new Map<string, { path: string; edits: TextEdit[]; base: string | undefined }>()
  for (const entry of entries) {
    if (!entry.uri) continue
    const textEdit = textEditOf(entry)
    if (!textEdit) return undefined
    const file = files.get(entry.uri.fsPath) ?? {
      path: entry.uri.fsPath,
      edits: [],
      base: documentOf(entry.uri)?.getText(),
    }
    files.set(file.path, file)
    file.edits.push(textEdit)
  }
  return {
    operations: entries.filter(({ uri }) => !uri).map(({ from, to }) => ({ from: from?.fsPath, to: to?.fsPath })),
    files: [...files.values()],
  }
}

function textEditOf({ edit, range }: Entry): TextEdit | undefined {
  if (edit instanceof vscode.TextEdit) return { start: edit.range.start, end: edit.range.end, text: edit.newText }
  if (!(edit instanceof vscode.SnippetString) || !range) return undefined
  // Tab stops go, and a placeholder leaves its text.
  const text = edit.value.replace(
    /\\([$}\\])|\$\d+|\$\{\d+(?::([^$}\\]*))?\}/g,
    (_, escaped?: string, placeholder?: string) => escaped ?? placeholder ?? '',
  )
  return /\$\{\d/.test(text) ? undefined : { start: range.start, end: range.end, text }
}

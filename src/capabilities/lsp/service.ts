/**
 * `ctx.lsp`: language servers for the files of `ctx.fs`. They answer about the text that `fs.readText` gives, and nothing here changes
 * a file. Failures are `ToolError`s with `LSP_` codes, or the signal's reason. Any calls may overlap.
 */

/** Counted from 0, with characters in UTF-16 units. */
export interface Position {
  readonly line: number
  readonly character: number
}
export interface Range {
  readonly start: Position
  readonly end: Position
}
export interface FilePosition extends Position {
  readonly path: string
}

/** It lies at the symbol's name where the server tells that, else where its declaration starts. */
export interface SymbolInfo extends FilePosition {
  readonly name: string
  readonly kind: string
  /** The names of the symbols around it, outermost first. */
  readonly parents: readonly string[]
}

export interface Diagnostic extends Position {
  readonly severity: 'error' | 'warning'
  readonly message: string
  readonly code: string
}

/** `unknown`: a server is there, but did not answer in time. `no-server`: none serves this kind of file. */
export type Diagnosis = readonly Diagnostic[] | 'unknown' | 'no-server'

/** A file's diagnostics on both sides of a change. */
export interface Comparison {
  readonly path: string
  readonly before: Diagnosis
  /** `unchecked`: the change has so many files that the server was not asked about this one. */
  readonly after: Diagnosis | 'unchecked'
}

export interface TextEdit extends Range {
  readonly text: string
}

/** What a server wants done. The operations come first, and an edit may name a moved file by either path. */
export interface WorkspaceChange {
  /** Without `from` it creates a file, and without `to` it deletes one. */
  readonly operations: readonly { readonly from: string | undefined; readonly to: string | undefined }[]
  /** `base` is the text that the server saw, where that is known. */
  readonly files: readonly {
    readonly path: string
    readonly edits: readonly TextEdit[]
    readonly base: string | undefined
  }[]
}

export interface CodeAction {
  readonly title: string
  readonly kind: string
  readonly change: WorkspaceChange
}

export interface LanguageServers {
  locations(
    kind: 'definition' | 'references' | 'implementation',
    at: FilePosition,
    signal: AbortSignal,
  ): Promise<FilePosition[]>
  hover(at: FilePosition, signal: AbortSignal): Promise<string>
  documentSymbols(path: string, signal: AbortSignal): Promise<SymbolInfo[]>
  /** `near` is a file whose server should be among those asked. */
  workspaceSymbols(query: string, near: string | undefined, signal: AbortSignal): Promise<SymbolInfo[]>
  /** Callers lie at their calls, and callees at their declarations. */
  calls(direction: 'incoming' | 'outgoing', at: FilePosition, signal: AbortSignal): Promise<SymbolInfo[]>
  diagnostics(path: string, signal: AbortSignal): Promise<Diagnosis>
  rename(at: FilePosition, newName: string, signal: AbortSignal): Promise<WorkspaceChange>
  /** Only those that are edits. One that only runs a command of the editor would escape policy and review. */
  codeActions(path: string, range: Range, signal: AbortSignal): Promise<CodeAction[]>
  /** Call before changing the files, and call what it gives afterwards. That may also report on other files that the change can break. */
  watch(paths: readonly string[], signal: AbortSignal): Promise<() => Promise<Comparison[]>>
  /** A hint that the file may be changed soon, so its server can start. */
  prepare(path: string): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    lsp: LanguageServers
  }
}

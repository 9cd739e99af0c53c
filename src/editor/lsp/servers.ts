/** The questions of the `lsp` seam, put to whichever providers the editor has. */
import * as vscode from 'vscode'
import { ToolError } from '../../agent/tools/service.ts'
import type {
  CodeAction,
  Comparison,
  Diagnosis,
  LanguageServers,
  FilePosition,
  Position,
  Range,
  SymbolInfo,
  WorkspaceChange,
} from '../../capabilities/lsp/service.ts'
import { messageOf } from '../../base/errors.ts'
import { within } from '../../base/waiting.ts'
import { changeOf, locationOf, outlineOf, symbolOf } from './conversions.ts'
import type { Diagnostics } from './diagnostics.ts'
import type { Documents } from './documents.ts'
import type { TypeScriptServer } from './typescript.ts'
import { poll } from './poll.ts'

const ANSWER_MS = 30_000
/** For this long after its language is first used, a server that gives nothing may only be starting. */
const START_MS = 5000
const RESOLVED_ACTIONS = 40
const SYMBOLS = 'executeDocumentSymbolProvider'
const ACTIONS = 'executeCodeActionProvider'
const PROVIDERS = {
  definition: 'executeDefinitionProvider',
  references: 'executeReferenceProvider',
  implementation: 'executeImplementationProvider',
}

export class EditorLanguageServers implements LanguageServers {
  private readonly documents: Documents
  private readonly reports: Diagnostics
  private readonly typescript: TypeScriptServer

  constructor(documents: Documents, reports: Diagnostics, typescript: TypeScriptServer) {
    this.documents = documents
    this.reports = reports
    this.typescript = typescript
  }

  async locations(kind: keyof typeof PROVIDERS, at: FilePosition, signal: AbortSignal): Promise<FilePosition[]> {
    return (await this.askAt<vscode.Location | vscode.LocationLink>(PROVIDERS[kind], at, signal)).flatMap(locationOf)
  }

  async hover(at: FilePosition, signal: AbortSignal): Promise<string> {
    const hovers = await this.askAt<vscode.Hover>('executeHoverProvider', at, signal)
    return hovers
      .flatMap(({ contents }) => contents)
      .map(part => (typeof part === 'string' ? part : part.value).trim())
      .filter(Boolean)
      .join('\n\n')
  }

  async documentSymbols(path: string, signal: AbortSignal): Promise<SymbolInfo[]> {
    const document = await this.open(path, signal)
    const symbols = await this.ask<vscode.DocumentSymbol>(SYMBOLS, document, [document.uri], signal)
    return outlineOf(symbols, document.uri)
  }

  async workspaceSymbols(query: string, near: string | undefined, signal: AbortSignal): Promise<SymbolInfo[]> {
    const document = near === undefined ? undefined : await this.open(near, signal)
    const [first] = near === undefined ? [] : await this.documentSymbols(near, signal)
    if (first) await this.openAt(first, signal)
    const found = await this.ask<vscode.SymbolInformation>('executeWorkspaceSymbolProvider', document, [query], signal)
    return found.flatMap(symbol =>
      symbolOf(symbol, symbol.location.uri, symbol.location.range, symbol.containerName ? [symbol.containerName] : []),
    )
  }

  async calls(direction: 'incoming' | 'outgoing', at: FilePosition, signal: AbortSignal): Promise<SymbolInfo[]> {
    const [item] = await this.askAt<vscode.CallHierarchyItem>('prepareCallHierarchy', at, signal)
    if (!item) return []
    if (direction === 'outgoing') {
      const called = (await run<vscode.CallHierarchyOutgoingCall[]>('provideOutgoingCalls', [item], signal)) ?? []
      return called.flatMap(({ to }) => symbolOf(to, to.uri, to.selectionRange))
    }
    const calls = (await run<vscode.CallHierarchyIncomingCall[]>('provideIncomingCalls', [item], signal)) ?? []
    return calls.flatMap(({ from, fromRanges }) => fromRanges.flatMap(range => symbolOf(from, from.uri, range)))
  }

  async rename(at: FilePosition, newName: string, signal: AbortSignal): Promise<WorkspaceChange> {
    const document = await this.openAt(at, signal)
    const propose = async (): Promise<WorkspaceChange> => {
      const args = [document.uri, positionOf(at), newName]
      const edit = await run<vscode.WorkspaceEdit>('executeDocumentRenameProvider', args, signal)
      const change = edit ? changeOf(edit) : { operations: [], files: [] }
      if (!change)
        throw new ToolError(
          'LSP_FAILED',
          'This rename changes more than text files, so it cannot be reviewed. Ask the user to do it.',
        )
      return change
    }
    // The editor refuses a rename outright until a server has registered.
    await this.ask(SYMBOLS, document, [document.uri], signal)
    // The first answer only shows which files count. The second is about their present text.
    const paths = (await propose()).files.map(({ path }) => path)
    await this.documents.refresh(paths, signal)
    // Opening those may have made the editor drop this one, and it renames only in a document that it holds.
    return retryWhileChanging(await this.openAt(at, signal), propose, change => [change])
  }

  async codeActions(path: string, { start, end }: Range, signal: AbortSignal): Promise<CodeAction[]> {
    const document = await this.open(path, signal)
    // Quick fixes come from the editor's own problem list, which may trail the server.
    const problems = await this.reports.of(path, signal)
    if (typeof problems !== 'string' && problems.length) {
      const inRange = problems.filter(({ line }) => line >= start.line && line <= end.line)
      await this.reports.shown(document, inRange, signal)
    }
    const where = [document.uri, new vscode.Selection(positionOf(start), positionOf(end))]
    const propose = async (): Promise<CodeAction[]> => {
      const local = await this.ask<vscode.CodeAction>(
        ACTIONS,
        document,
        [...where, undefined, RESOLVED_ACTIONS],
        signal,
      )
      // Actions on the whole file, such as organizing imports, are given only when asked for by kind.
      const wholeFile = (await run<vscode.CodeAction[]>(ACTIONS, [...where, 'source', RESOLVED_ACTIONS], signal)) ?? []
      return [...local, ...wholeFile]
        .filter((action, at, all) => all.findIndex(({ title }) => title === action.title) === at)
        .flatMap(({ title, kind, edit }) => {
          const change = edit && changeOf(edit)
          if (!change?.files.length && !change?.operations.length) return []
          return { title, kind: kind?.value ?? 'action', change }
        })
    }
    return retryWhileChanging(document, propose, actions => actions.map(({ change }) => change))
  }

  diagnostics(path: string, signal: AbortSignal): Promise<Diagnosis> {
    return this.reports.of(path, signal)
  }

  watch(paths: readonly string[], signal: AbortSignal): Promise<() => Promise<Comparison[]>> {
    return this.reports.watch(paths, signal)
  }

  prepare(path: string): Promise<void> {
    return this.reports.prepare(path)
  }

  private async open(path: string, signal: AbortSignal): Promise<vscode.TextDocument> {
    const document = await this.documents.open(path)
    if (!document || !(await this.documents.current(document, signal)))
      throw new ToolError(
        'LSP_OUT_OF_DATE',
        `The editor has not loaded the present text of ${path}, which may be too large or not watched. Use grep.`,
      )
    if (this.typescript.serves(document)) await this.typescript.start(document, signal)
    return document
  }

  private async openAt(at: FilePosition, signal: AbortSignal): Promise<vscode.TextDocument> {
    const document = await this.open(at.path, signal)
    if (this.typescript.serves(document) && !(await this.typescript.loaded(document, at, signal)))
      throw new ToolError('LSP_NOT_READY', 'TypeScript is still loading the project. Try again, or use grep.')
    return document
  }

  private async askAt<T>(command: string, at: FilePosition, signal: AbortSignal): Promise<T[]> {
    const document = await this.openAt(at, signal)
    return this.ask(command, document, [document.uri, positionOf(at)], signal)
  }

  private async ask<T>(
    command: string,
    document: vscode.TextDocument | undefined,
    args: readonly unknown[],
    signal: AbortSignal,
  ): Promise<T[]> {
    let waitMs = 0
    if (document && !this.typescript.serves(document) && (await this.reports.served(document, signal)))
      waitMs = START_MS - this.documents.age(document)
    const answer = async (): Promise<T[] | undefined> => {
      const found = await run<T[]>(command, args, signal)
      return found?.length ? found : undefined
    }
    return (await poll(waitMs, 200, answer, signal)) ?? []
  }
}

/** Edits are positions in the texts that the server saw, so an answer during which one of them changed is of no use. */
async function retryWhileChanging<T>(
  origin: vscode.TextDocument,
  propose: () => Promise<T>,
  changesOf: (answer: T) => readonly WorkspaceChange[],
): Promise<T> {
  for (let tries = 3; tries; tries--) {
    const changed = new Set<string>()
    const listener = vscode.workspace.onDidChangeTextDocument(({ document: { uri }, contentChanges }) => {
      if (uri.scheme === 'file' && contentChanges.length) changed.add(uri.fsPath)
    })
    const answer = await propose().finally(() => {
      listener.dispose()
    })
    const paths = changesOf(answer).flatMap(({ files }) => files.map(({ path }) => path))
    if (![origin.uri.fsPath, ...paths].some(path => changed.has(path))) return answer
  }
  throw new ToolError('LSP_OUT_OF_DATE', 'Files kept changing while the language server worked. Try again.')
}

async function run<T>(command: string, args: readonly unknown[], signal: AbortSignal): Promise<T | undefined> {
  const asking = vscode.commands.executeCommand<T | undefined>(`vscode.${command}`, ...args).then(
    value => ({ value }),
    (error: unknown) => {
      throw new ToolError('LSP_FAILED', `The language server refused: ${messageOf(error)}`)
    },
  )
  const answer = await within(ANSWER_MS, asking, signal)
  if (!answer)
    throw new ToolError('LSP_NOT_READY', `The language server did not answer in ${ANSWER_MS / 1000} seconds. Use grep.`)
  return answer.value
}

function positionOf({ line, character }: Position): vscode.Position {
  return new vscode.Position(line, character)
}

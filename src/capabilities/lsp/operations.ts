/** The operations of the `lsp` tool. */
import { ToolError } from '../../agent/tools/service.ts'
import { clipped } from '../../base/text.ts'
import { listCard, type Outcome } from '../fs/outcome.ts'
import { shownPath } from '../fs/paths.ts'
import { diagnosticEntry, listLocations, type Entry } from './listing.ts'
import { required, type Request } from './request.ts'
import type { SymbolInfo, WorkspaceChange } from './service.ts'
import { rangeOf, sourceOf, targetOf } from './target.ts'
import { editsOf } from './workspace-change.ts'

const HOVER_CHARS = 8000
const LISTED_FILES = 50
const NOTHING = 'The language servers gave nothing. There may be none for this file, so try grep.'
const EDITS_ONLY = '[Actions that only run an editor command are left out. Make such a change with edit.]'

export async function operate(request: Request): Promise<Outcome> {
  const { lsp, args } = request
  const { signal } = request.exec
  const symbols = (found: readonly SymbolInfo[], none: string = NOTHING): Promise<Outcome> =>
    listLocations(request, found.map(symbolEntry), none)
  switch (args.operation) {
    case 'goToDefinition':
      return locations(request, 'definition')
    case 'findReferences':
      return locations(request, 'references')
    case 'goToImplementation':
      return locations(request, 'implementation')
    case 'hover':
      return hover(request)
    case 'documentSymbols':
      return symbols(await lsp.documentSymbols((await sourceOf(request)).path, signal))
    case 'workspaceSymbols': {
      const near = args.file_path ? (await sourceOf(request)).path : undefined
      return symbols(
        await lsp.workspaceSymbols(required(request, 'symbol'), near, signal),
        near ? NOTHING : 'No running server knows it. To start one, give the file_path of any file in its language.',
      )
    }
    case 'incomingCalls':
      return symbols(await lsp.calls('incoming', await targetOf(request), signal))
    case 'outgoingCalls':
      return symbols(await lsp.calls('outgoing', await targetOf(request), signal))
    case 'diagnostics':
      return diagnostics(request)
    case 'rename':
      return rename(request)
    case 'codeActions':
      return codeActions(request)
  }
}

async function locations(request: Request, kind: 'definition' | 'references' | 'implementation'): Promise<Outcome> {
  const found = await request.lsp.locations(kind, await targetOf(request), request.exec.signal)
  found.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line || a.character - b.character)
  return listLocations(request, found, NOTHING)
}

async function hover(request: Request): Promise<Outcome> {
  const target = await targetOf(request)
  const text = await request.lsp.hover(target, request.exec.signal)
  return {
    text: clipped(text, HOVER_CHARS, '… [Cut. Go to the definition for the rest.]') || NOTHING,
    card: { body: { type: 'text', format: 'markdown' } },
  }
}

async function diagnostics(request: Request): Promise<Outcome> {
  const { path } = await sourceOf(request)
  const found = await request.lsp.diagnostics(path, request.exec.signal)
  if (typeof found === 'string') {
    const cause = found === 'unknown' ? 'the language server did not answer' : 'no language server checks this file'
    return listLocations(request, [], `Unknown: ${cause}. Use the project's own checks.`)
  }
  const errorsFirst = found.toSorted((a, b) => a.severity.localeCompare(b.severity) || a.line - b.line)
  const entries = errorsFirst.map(each => diagnosticEntry(path, each))
  return listLocations(request, entries, 'No errors or warnings.')
}

async function rename(request: Request): Promise<Outcome> {
  const newName = required(request, 'new_name')
  const target = await targetOf(request)
  const change = await request.lsp.rename(target, newName, request.exec.signal)
  return apply(request, `Renamed ${target.word} to ${newName}`, change, target.word)
}

async function codeActions(request: Request): Promise<Outcome> {
  const { path, range } = await rangeOf(request)
  const actions = await request.lsp.codeActions(path, range, request.exec.signal)
  const { action: title } = request.args
  const chosen = actions.find(action => action.title === title)
  if (chosen) return apply(request, `Applied "${chosen.title}"`, chosen.change)
  const listed =
    actions.map(action => `${JSON.stringify(action.title.slice(0, 300))} (${action.kind})`).join('\n') ||
    'No code actions here. Give the line of an error.'
  const text = `${listed}\n${EDITS_ONLY}`
  if (title) throw new ToolError('LSP_NO_ACTION', `No code action has that title.\n${text}`)
  const shown = shownPath(path, request.exec.agent.session.header.cwd)
  return {
    text,
    card: listCard(actions.map(action => ({ path: shown, line: range.start.line + 1, text: action.title }))),
  }
}

async function apply({ fs, exec }: Request, done: string, change: WorkspaceChange, oldName?: string): Promise<Outcome> {
  const { notes, meta } = await fs.change(exec, await editsOf(fs, change, oldName))
  if (!meta.files.length)
    throw new ToolError(
      'LSP_NO_CHANGE',
      'The language servers proposed no change. There may be none for this file, so use edit.',
    )
  const files = meta.files
    .slice(0, LISTED_FILES)
    .map(
      ({ path, kind, movedFrom, added, removed }) =>
        `${kind} ${movedFrom ? `${movedFrom} to ` : ''}${path} (+${added} -${removed})`,
    )
  if (meta.files.length > LISTED_FILES) files.push('and more files.')
  return { text: [`${done}:`, ...files, ...notes].join('\n'), meta }
}

function symbolEntry(symbol: SymbolInfo): Entry {
  return { ...symbol, label: `${symbol.kind} ${[...symbol.parents, symbol.name].join('.')}` }
}

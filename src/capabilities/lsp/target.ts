/** Works out the file and the position that a call means. */
import { ToolError } from '../../agent/tools/service.ts'
import { escapedForPattern } from '../../base/text.ts'
import { notFound } from '../fs/intent.ts'
import { numbered } from '../fs/page.ts'
import { listLocations } from './listing.ts'
import { LINE_BREAK, required, type Request } from './request.ts'
import type { FilePosition, Range, SymbolInfo } from './service.ts'

const TRIED_MENTIONS = 5
const WORD = '[\\p{L}\\p{N}_$]'

export interface Source {
  readonly path: string
  readonly lines: readonly string[]
}
/** `word` is the name at the place. */
export interface Target extends FilePosition {
  readonly word: string
}

export async function sourceOf(request: Request, given: string = required(request, 'file_path')): Promise<Source> {
  const path = request.fs.locate(given, request.exec.agent.session)
  const file = await request.fs.readText(path)
  if (!file) throw notFound(given)
  return { path, lines: file.text.split(LINE_BREAK) }
}

export async function targetOf(request: Request): Promise<Target> {
  const { lsp } = request
  const { signal } = request.exec
  const { file_path, symbol, line, character } = request.args
  if (!symbol) {
    if (!line || !character)
      throw new ToolError('INVALID_ARGS', `${request.args.operation} needs symbol, or line and character.`)
    const source = await sourceOf(request)
    const words = [...lineOf(source, line).matchAll(new RegExp(`${WORD}+`, 'gu'))]
    const found = words.find(match => match.index < character && character <= match.index + match[0].length + 1)
    return { path: source.path, line: line - 1, character: character - 1, word: found?.[0] ?? '' }
  }
  const word = namesOf(symbol).at(-1) ?? symbol
  if (!file_path) return inWorkspace(request, symbol, word)
  const source = await sourceOf(request)
  if (line) return onLine(request, source, line, word)

  const declared = await onlyOne(request, symbol, await lsp.documentSymbols(source.path, signal))
  const mentions = mentionsOf(source, word, declared)
  if (!mentions[0])
    throw new ToolError(
      'LSP_NO_SYMBOL',
      `${word} is not in ${file_path}. Leave out file_path to look in the whole workspace.`,
    )
  if (declared) return mentions[0]
  // The first mentions may be in comments, which lead nowhere.
  for (const mention of mentions) if ((await lsp.locations('definition', mention, signal)).length) return mention
  return mentions[0]
}

/** What code actions are asked about: a symbol or position, else a line, else the start of the file. */
export async function rangeOf(request: Request): Promise<{ path: string; range: Range }> {
  const { symbol, line, character } = request.args
  if (symbol || (line && character)) {
    const { path, word, ...start } = await targetOf(request)
    return { path, range: { start, end: { ...start, character: start.character + (symbol ? word.length : 0) } } }
  }
  const source = await sourceOf(request)
  const text = line ? lineOf(source, line) : ''
  const at = (line ?? 1) - 1
  const start = { line: at, character: Math.max(0, text.search(/\S/)) }
  return { path: source.path, range: { start, end: { line: at, character: text.length } } }
}

async function inWorkspace(request: Request, symbol: string, word: string): Promise<Target> {
  const { lsp, exec } = request
  const declared = await onlyOne(request, symbol, await lsp.workspaceSymbols(word, undefined, exec.signal))
  if (declared) await exec.authorize([{ kind: 'read', path: declared.path }])
  const [target] = declared ? mentionsOf(await sourceOf(request, declared.path), word, declared) : []
  if (!target)
    throw new ToolError(
      'LSP_NO_SYMBOL',
      `No running language server knows ${symbol}. Give the file_path of a file that holds it.`,
    )
  return target
}

function onLine({ args: { character } }: Request, source: Source, line: number, word: string): Target {
  const text = lineOf(source, line)
  const mentions = mentionsOf({ ...source, lines: source.lines.slice(0, line) }, word, { line: line - 1, character: 0 })
  const target = mentions.findLast(mention => mention.character < (character ?? 0)) ?? mentions[0]
  if (!target) throw new ToolError('LSP_NO_SYMBOL', `${word} is not on that line, which is:\n${numbered(line, text)}`)
  return target
}

async function onlyOne(request: Request, symbol: string, all: readonly SymbolInfo[]): Promise<SymbolInfo | undefined> {
  const wanted = `.${namesOf(symbol).join('.')}`
  const found = all.filter(({ parents, name }) => `.${[...parents, name].flatMap(namesOf).join('.')}`.endsWith(wanted))
  if (found.length <= 1) return found[0]
  const { text } = await listLocations(request, found, '')
  throw new ToolError(
    'LSP_AMBIGUOUS',
    `More than one symbol is named ${symbol}. Give the file_path and line of the one you mean:\n${text}`,
  )
}

/** `Cart.total()` and `Cart::total` both give `Cart` and `total`. */
function namesOf(symbol: string): string[] {
  return symbol
    .replace(/(?<=.)\(.*/s, '')
    .split(/\.|::/)
    .filter(Boolean)
}

function mentionsOf(
  { path, lines }: Source,
  word: string,
  from: { line: number; character: number } = { line: 0, character: 0 },
): Target[] {
  const pattern = new RegExp(`(?<!${WORD})${escapedForPattern(word)}(?!${WORD})`, 'gu')
  const mentions: Target[] = []
  for (let { line } = from; line < lines.length && mentions.length < TRIED_MENTIONS; line++) {
    for (const { index: character } of lines[line]?.matchAll(pattern) ?? [])
      if (line > from.line || character >= from.character) mentions.push({ path, line, character, word })
  }
  return mentions
}

function lineOf({ lines }: Source, line: number): string {
  const text = lines[line - 1]
  if (text === undefined) throw new ToolError('FS_PAST_END', `The file ends at line ${lines.length}.`)
  return text
}

/** Checks the callers of functions whose signatures a change has touched, whether or not their files are open. */
import { lineHunks, splitLines } from '../../base/line-diff.ts'
import type { FileChange } from '../fs/service.ts'
import { isError } from './introduced.ts'
import type { Services } from './request.ts'
import type { Comparison, Diagnostic, FilePosition } from './service.ts'

const CALLABLE = new Set(['function', 'method', 'constructor', 'variable', 'constant'])
const MAX_SIGNATURES = 5
const MAX_FILES = 8
const MAX_LINES = 30

export interface Caller {
  readonly path: string
  readonly diagnostics: readonly Diagnostic[]
  /** The errors that lie within the calls. */
  readonly atCalls: readonly Diagnostic[]
}

export async function checkCallers(
  services: Services,
  changes: readonly FileChange[],
  comparisons: readonly Comparison[],
): Promise<Caller[]> {
  const { fs, lsp, exec } = services
  const answered = new Set(comparisons.filter(({ after }) => typeof after !== 'string').map(({ path }) => path))
  const checked = changes.filter(({ path }) => answered.has(path))
  const signatures = await Promise.all(checked.map(change => changedSignatures(services, change)))
  const searches = signatures
    .flat()
    .slice(0, MAX_SIGNATURES)
    .map(at => lsp.locations('references', at, exec.signal))
  const calls = (await Promise.all(searches)).flat().filter(call => !changes.some(({ path }) => path === call.path))
  const files = [...Map.groupBy(calls, ({ path }) => path)].slice(0, MAX_FILES)
  const callers = await Promise.all(
    files.map(async ([path, places]): Promise<Caller[]> => {
      const diagnostics = await lsp.diagnostics(path, exec.signal)
      if (typeof diagnostics === 'string') return []
      const lines = splitLines((await fs.readText(path))?.text ?? '')
      const isAtCall = ({ line }: Diagnostic): boolean =>
        places.some(place => place.line <= line && line <= closingLine(lines, place.line))
      return [{ path, diagnostics, atCalls: diagnostics.filter(isError).filter(isAtCall) }]
    }),
  )
  return callers.flat()
}

async function changedSignatures({ lsp, exec }: Services, change: FileChange): Promise<FilePosition[]> {
  const { path, before, after } = change
  if (!before || after === undefined) return []
  const lines = splitLines(after)
  const hunks = lineHunks(splitLines(before.text), lines)
  const symbols = await lsp.documentSymbols(path, exec.signal)
  return symbols.filter(({ kind, line }) => {
    if (!CALLABLE.has(kind) || !lines[line]?.includes('(')) return false
    const last = closingLine(lines, line)
    return hunks.some(({ oldFrom, oldTo, newFrom, newTo }) => {
      const isNew = oldFrom === oldTo && newFrom <= line
      return !isNew && newFrom <= last && line < newTo
    })
  })
}

/** The line on which the parentheses that open on line `first` are closed. */
function closingLine(lines: readonly string[], first: number): number {
  let depth = 0
  for (const [offset, line] of lines.slice(first, first + MAX_LINES).entries()) {
    depth += line.split('(').length - line.split(')').length
    if (depth <= 0) return first + offset
  }
  return first
}

/** Finds where each chunk of a patch belongs in a text, and applies it. Context lines stay as the file has them. */
import { ToolError } from '../../agent/tools/service.ts'
import { closestLines } from './closest.ts'
import { keepEndings, toLf } from './endings.ts'
import { indenter, indentOf } from './indentation.ts'
import { endsInCr } from './page.ts'
import type { Chunk } from './patch-format.ts'

interface Located {
  readonly chunk: Chunk
  readonly start: number
  readonly end: number
  /** Other starts that fit as well, and that nothing in the chunk rules out. */
  readonly rivals: readonly number[]
}

/** Ways to compare lines, the strictest first. */
const COMPARISONS: ((line: string) => string)[] = [
  line => line,
  line => line.trimEnd(),
  line => line.trim(),
  line =>
    line
      .normalize('NFKC')
      .trim()
      .replace(/\p{Pd}/gu, '-')
      .replace(/[‘’]/g, "'")
      .replace(/[“”]/g, '"'),
]

export function applyChunks(path: string, whole: string, chunks: readonly Chunk[]): string {
  if (!chunks.length) return whole
  const text = endsInCr(whole) ? whole.replaceAll('\r', '\n') : toLf(whole)
  const lines = text ? text.replace(/\n$/, '').split('\n') : []
  const located: Located[] = []
  for (const chunk of chunks) located.push(locate(path, lines, chunk, located.at(-1)?.end ?? 0))
  located.sort((a, b) => a.start - b.start)

  const parts: string[][] = []
  let done = 0
  for (const [at, { chunk, start, end, rivals }] of located.entries()) {
    const nextStart = located[at + 1]?.start ?? lines.length
    const rival = rivals.find(other => other >= done && other + end - start <= nextStart)
    if (rival !== undefined)
      throw new ToolError(
        'FS_AMBIGUOUS_EDIT',
        `A chunk fits ${path} at line ${start + 1} and at line ${rival + 1}. Give it more context, or an @@ line.`,
      )
    const added = replacement(text, lines.slice(start, end), chunk)
    // Neighbours may share context.
    const shared = Math.max(0, done - start)
    const previous = located[at - 1]?.chunk.lines ?? []
    if (shared && [...chunk.lines.slice(0, shared), ...previous.slice(-shared)].some(({ sign }) => sign !== ' '))
      throw new ToolError('FS_INVALID_PATCH', `Two chunks overlap at line ${start + 1} of ${path}. Join them.`)
    parts.push(lines.slice(done, start), added.slice(shared))
    done = Math.max(done, end)
  }
  const result = [...parts.flat(), ...lines.slice(done)]
  const ending = result.length && (!text || text.endsWith('\n')) ? '\n' : ''
  return keepEndings(whole, result.join('\n') + ending)
}

function locate(path: string, lines: readonly string[], chunk: Chunk, cursor: number): Located {
  const wanted = chunk.lines.filter(({ sign }) => sign !== '+').map(({ text }) => text)
  const anchor = findAnchor(path, lines, chunk.anchors, cursor)
  if (!wanted.length) {
    const start = Math.min(chunk.line ?? lines.length, lines.length)
    const below = anchor === undefined || chunk.atEnd ? start : anchor + 1
    return { chunk, start: below, end: below, rivals: [] }
  }
  // Chunks should come in order, but one that fits only further up is still clear.
  let starts = matches(lines, wanted, anchor ?? cursor)
  if (!starts.length && anchor === undefined) starts = matches(lines, wanted, 0)
  const [first] = starts
  if (first === undefined) {
    // A blank line that only sets the chunk apart from the next.
    const last = chunk.lines.at(-1)
    if (last?.sign === ' ' && !last.text && wanted.length > 1)
      return locate(path, lines, { ...chunk, lines: chunk.lines.slice(0, -1) }, cursor)
    const where = anchor === undefined ? path : `${path} below line ${anchor + 1}`
    throw new ToolError(
      'FS_EDIT_NOT_FOUND',
      `These lines are not in ${where}:\n${wanted.slice(0, 10).join('\n')}\n${closestLines(lines.join('\n'), wanted.join('\n'))}`,
    )
  }
  const named = starts.find(start => start === (chunk.atEnd ? lines.length - wanted.length : chunk.line))
  const start = named ?? first
  const isPinned = named !== undefined || anchor !== undefined
  return { chunk, start, end: start + wanted.length, rivals: isPinned ? [] : starts.slice(1) }
}

/** The line of the last anchor. Models often give only the start of a line, and repeat an anchor for each chunk below it. */
function findAnchor(
  path: string,
  lines: readonly string[],
  anchors: readonly string[],
  cursor: number,
): number | undefined {
  let found: number | undefined
  for (const anchor of anchors) {
    const from = found === undefined ? cursor : found + 1
    const whole = lines.flatMap((line, at) => (line.trim() === anchor ? at : []))
    const candidates = whole.length ? whole : lines.flatMap((line, at) => (line.includes(anchor) ? at : []))
    found = candidates.find(at => at >= from) ?? candidates.at(-1)
    if (found === undefined)
      throw new ToolError(
        'FS_EDIT_NOT_FOUND',
        `"@@ ${anchor}" is not a line of ${path}. Quote one, or write a bare @@.`,
      )
  }
  return found
}

function matches(lines: readonly string[], wanted: readonly string[], from: number): number[] {
  for (const normal of COMPARISONS) {
    const texts = lines.map(normal)
    const pattern = wanted.map(normal)
    const starts: number[] = []
    for (let start = from; start + pattern.length <= texts.length; start++)
      if (pattern.every((line, at) => texts[start + at] === line)) starts.push(start)
    if (starts.length) return starts
  }
  return []
}

/** What takes the place of the lines `found`. If the chunk indents them otherwise than the file, its new lines are fitted. */
function replacement(text: string, found: readonly string[], { lines }: Chunk): string[] {
  const old = lines.filter(({ sign }) => sign !== '+')
  const kept = lines.filter(({ sign }) => sign !== '-')
  const real = new Map(old.map((line, at) => [line, found[at] ?? '']))
  const known = new Map<string, string>()
  let isConsistent = true
  for (const [{ text: quoted }, line] of real) {
    if (!quoted.trim()) continue
    if ((known.get(indentOf(quoted)) ?? indentOf(line)) !== indentOf(line)) isConsistent = false
    known.set(indentOf(quoted), indentOf(line))
  }
  const needsFitting = isConsistent && [...known].some(([quoted, indent]) => quoted !== indent)
  const added = kept.filter(line => !real.has(line)).map(line => line.text)
  const fit = needsFitting ? indenter(text, known, added) : undefined
  return kept.map(line => real.get(line) ?? fit?.(line.text) ?? line.text)
}

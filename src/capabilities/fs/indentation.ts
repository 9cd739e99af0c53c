/** Matching that ignores the whitespace at both ends of each line, and fitting a replacement to the place so found. All text here has LF endings. */
import { mergeLines } from '../../base/line-diff.ts'

export interface Span {
  readonly start: number
  readonly end: number
}

export const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? ''

/** As in an exact match, the first and last lines may be parts of lines, unless whitespace shows that they are whole. */
export function looseMatches(text: string, wanted: string, limit: number): Span[] {
  if (!wanted.trim()) return []
  const parts = wanted.split('\n')
  const [first = '', last = ''] = [parts[0], parts.at(-1)]
  const endsWithLine = last.trim() !== '' && last !== last.trimEnd()
  const lead = indentOf(first) || parts.length === 1 ? '\n' : ''
  const tail = endsWithLine || parts.length === 1 ? '\n' : ''
  const needle = lead + parts.map(part => part.trim()).join('\n') + tail
  const startIn = (line: string): number => {
    if (indentOf(first)) return 0
    return first ? line.trimEnd().length - first.trim().length : line.length
  }
  const endIn = (line: string): number => {
    if (endsWithLine) return line.length
    return last ? line.length - line.trimStart().length + last.trim().length : 0
  }
  const lines = text.split('\n')
  const bare = `\n${lines.map(line => line.trim()).join('\n')}\n`
  const spans: Span[] = []
  // The line of the match, and where it starts in `bare` and in `text`.
  let line = 0
  let bareOffset = 1
  let offset = 0
  let at = bare.indexOf(needle, 1 - lead.length)
  while (at >= 0 && spans.length < limit) {
    while (line < lines.length && bare.indexOf('\n', bareOffset) < at + lead.length) {
      bareOffset = bare.indexOf('\n', bareOffset) + 1
      offset += (lines[line] ?? '').length + 1
      line++
    }
    const found = lines.slice(line, line + parts.length)
    if (found.length < parts.length) break
    const foot = found.at(-1) ?? ''
    const footOffset = offset + found.join('\n').length - foot.length
    spans.push({ start: offset + startIn(found[0] ?? ''), end: footOffset + endIn(foot) })
    at = bare.indexOf(needle, at + 1)
  }
  return spans
}

/** `newText` indented as the file is. Undefined if `oldText` nests its lines in another way than the file does. */
export function reindent(text: string, { start, end }: Span, oldText: string, newText: string): string | undefined {
  const [found, oldLines, newLines] = [text.slice(start, end).split('\n'), oldText.split('\n'), newText.split('\n')]
  // A first line with no indentation starts after the file's own.
  const startsInside = !indentOf(oldText)
  const known = new Map<string, string>()
  for (const [at, line] of oldLines.entries()) {
    if ((!at && startsInside) || !(line.trim() || (line && at === oldLines.length - 1))) continue
    const real = indentOf(found[at] ?? '')
    if ((known.get(indentOf(line)) ?? real) !== real) return undefined
    known.set(indentOf(line), real)
  }
  const widths = [...known]
    .sort(([a], [b]) => a.length - b.length)
    .map(([, real]) => real.replaceAll('\t', '    ').length)
  if (widths.some((width, at) => width <= (widths[at - 1] ?? -1))) return undefined
  const margin = indentOf(text.slice(text.slice(0, start).lastIndexOf('\n') + 1, start))
  const usesMargin = !known.size || newLines.slice(1).some(line => /^\S/.test(line))
  if (!known.has('') && startsInside && oldLines[0] && usesMargin) known.set('', margin)
  const translate = indenter(text, known, newLines.slice(startsInside ? 1 : 0))
  return mergeLines(
    oldLines,
    newLines,
    at => found[at] ?? '',
    at => {
      const line = newLines[at] ?? ''
      return !at && startsInside ? line : translate(line)
    },
  ).join('\n')
}

/** Turns the model's indentation of a line into the file's: as seen where it was seen, and otherwise by steps from the nearest that was. */
export function indenter(
  text: string,
  known: ReadonlyMap<string, string>,
  newLines: readonly string[],
): (line: string) => string {
  const pairs = [...known].sort(([a], [b]) => a.length - b.length)
  const modelIndents = [...known.keys(), ...newLines.filter(line => line.trim()).map(indentOf)]
  const fileIndents = text.match(/^[ \t]+(?=\S)/gm) ?? []
  const modelTabs = modelIndents.join('').startsWith('\t')
  const fileTabs = ([...known.values()].join('') || (fileIndents[0] ?? '')).startsWith('\t')
  const [lowModel, lowFile] = pairs[0] ?? ['', '']
  const [highModel, highFile] = pairs.at(-1) ?? ['', '']
  let scale = 1
  if (modelTabs !== fileTabs) scale = fileTabs ? 1 / stepOf(modelIndents) : stepOf(fileIndents)
  else if (!fileTabs) scale = (highFile.length - lowFile.length) / (highModel.length - lowModel.length) || 1

  const translate = (indent: string): string => {
    const [model, file] = pairs.findLast(([seen]) => seen.length <= indent.length) ?? [lowModel, lowFile]
    const more = (indent.length - model.length) * scale
    if (more < 0) return file.slice(0, Math.max(0, file.length + Math.round(more)))
    if (!fileTabs) return file + ' '.repeat(Math.round(more))
    return file + '\t'.repeat(more) + ' '.repeat(Math.round((more % 1) / scale))
  }
  return line => line && translate(indentOf(line)) + line.slice(indentOf(line).length)
}

/** The spaces in one level of indentation. A single space only aligns, as in a block comment. */
function stepOf(indents: readonly string[]): number {
  const widths = [...new Set([0, ...indents.map(({ length }) => length - (length % 2))])].sort((a, b) => a - b)
  return Math.min(8, ...widths.slice(1).map((width, at) => width - (widths[at] ?? 0)))
}

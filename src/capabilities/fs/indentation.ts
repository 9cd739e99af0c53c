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
  const lead = indentOf(first) || parts.length === 1 ? '\n' : ''
  const needle =
    lead +
    parts.map(part => part.trim()).join('\n') +
    ((last.trim() && last !== last.trimEnd()) || parts.length === 1 ? '\n' : '')
  const lines = text.split('\n')
  const bare = `\n${lines.map(line => line.trim()).join('\n')}\n`
  const spans: Span[] = []
  let [line, bareOffset, offset] = [0, 1, 0]
  for (
    let at = bare.indexOf(needle, 1 - lead.length);
    at >= 0 && spans.length < limit;
    at = bare.indexOf(needle, at + 1)
  ) {
    for (let end; (end = bare.indexOf('\n', bareOffset)) < at + lead.length; bareOffset = end + 1)
      offset += (lines[line++] ?? '').length + 1
    const found = lines.slice(line, line + parts.length)
    const [head = '', foot = ''] = [found[0], found.at(-1)]
    if (found.length < parts.length) break
    const start = indentOf(first) ? 0 : first ? head.trimEnd().length - first.trim().length : head.length
    const end =
      last.trim() && last !== last.trimEnd()
        ? foot.length
        : last
          ? foot.length - foot.trimStart().length + last.trim().length
          : 0
    spans.push({ start: offset + start, end: offset + found.join('\n').length - foot.length + end })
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
  if (
    !known.has('') &&
    startsInside &&
    oldLines[0] &&
    (!known.size || newLines.slice(1).some(line => /^\S/.test(line)))
  )
    known.set('', margin)
  const translate = indenter(
    text,
    known,
    newLines
      .slice(startsInside ? 1 : 0)
      .filter(line => line.trim())
      .map(indentOf),
  )
  return mergeLines(
    oldLines,
    newLines,
    at => found[at] ?? '',
    at => {
      const line = newLines[at] ?? ''
      return !line || (!at && startsInside) ? line : translate(indentOf(line)) + line.slice(indentOf(line).length)
    },
  ).join('\n')
}

/** Turns the model's indentation into the file's: as seen where it was seen, and otherwise by steps from the nearest that was. */
export function indenter(
  text: string,
  known: ReadonlyMap<string, string>,
  used: readonly string[],
): (indent: string) => string {
  const pairs = [...known].sort(([a], [b]) => a.length - b.length)
  const modelIndents = [...known.keys(), ...used]
  const fileIndents = text.match(/^[ \t]+(?=\S)/gm) ?? []
  const [modelTabs, fileTabs] = [
    modelIndents.join('').startsWith('\t'),
    ([...known.values()].join('') || (fileIndents[0] ?? '')).startsWith('\t'),
  ]
  const [[lowModel, lowFile] = ['', ''], [highModel, highFile] = ['', '']] = [pairs[0], pairs.at(-1)]
  const seenScale = (highFile.length - lowFile.length) / (highModel.length - lowModel.length)
  const scale =
    modelTabs === fileTabs ? (!fileTabs && seenScale) || 1 : fileTabs ? 1 / stepOf(modelIndents) : stepOf(fileIndents)
  return indent => {
    const [model, file] = pairs.findLast(([seen]) => seen.length <= indent.length) ?? [lowModel, lowFile]
    const more = (indent.length - model.length) * scale
    if (more < 0) return file.slice(0, Math.max(0, file.length + Math.round(more)))
    return (
      file + (fileTabs ? '\t'.repeat(more) + ' '.repeat(Math.round((more % 1) / scale)) : ' '.repeat(Math.round(more)))
    )
  }
}

/** The spaces in one level of indentation. A single space only aligns, as in a block comment. */
function stepOf(indents: readonly string[]): number {
  const widths = [...new Set([0, ...indents.map(({ length }) => length - (length % 2))])].sort((a, b) => a - b)
  return Math.min(8, ...widths.slice(1).map((width, at) => width - (widths[at] ?? 0)))
}

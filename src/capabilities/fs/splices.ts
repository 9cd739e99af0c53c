/** Edits of a text by character offset. */
import { lineHunks, splitLines } from '../../base/line-diff.ts'

/** The characters from `start` up to `end` become `text`. */
export interface Splice {
  readonly start: number
  readonly end: number
  readonly text: string
}

/** The splices must be in order, and must not overlap. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  const parts = splices.map(({ start, text: added }, at) => text.slice(splices[at - 1]?.end ?? 0, start) + added)
  return parts.join('') + text.slice(splices.at(-1)?.end ?? 0)
}

/** Narrow splices that turn one text into the other, and cut no CRLF or surrogate pair. */
export function splicesBetween(before: string, after: string): Splice[] {
  const [oldLines, newLines] = [splitLines(before), splitLines(after)]
  let [line, offset] = [0, 0]
  return lineHunks(oldLines, newLines).map(({ oldFrom, oldTo, newFrom, newTo }) => {
    while (line < oldFrom) offset += oldLines[line++]?.length ?? 0
    const [gone, come] = [oldLines.slice(oldFrom, oldTo).join(''), newLines.slice(newFrom, newTo).join('')]
    const most = Math.min(gone.length, come.length)
    let [head, tail] = [0, 0]
    while (head < most && gone[head] === come[head]) head++
    if (/[\r\uD800-\uDBFF]/.test(gone[head - 1] ?? '')) head--
    while (tail < most - head && gone.at(-1 - tail) === come.at(-1 - tail)) tail++
    if (tail && /[\n\uDC00-\uDFFF]/.test(gone.at(-tail) ?? '')) tail--
    return { start: offset + head, end: offset + gone.length - tail, text: come.slice(head, come.length - tail) }
  })
}

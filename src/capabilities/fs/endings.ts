/** The model neither sees nor chooses line endings: these keep the file's own. */
import { mergeLines, splitLines } from '../../base/line-diff.ts'
import { endsInCr } from './page.ts'
import type { Splice } from './splices.ts'

export const toLf = (text: string): string => text.replaceAll('\r\n', '\n')

/** The ending of the line that holds `offset`, or of the line before when that one has none. */
function endingAt(text: string, offset: number): string {
  const next = text.indexOf('\n', offset)
  return text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n'
}

/** `after`, with the endings that its lines had in `before`. A new line takes a neighbour's, or `fallback` when `before` has none. */
export function keepEndings(before: string, after: string, fallback = '\n'): string {
  if (endsInCr(before)) return toLf(after).replaceAll('\n', '\r')
  if (!before.includes('\n')) return toLf(after).replaceAll('\n', fallback)
  const isMixed = before.includes('\r\n') && /(?<!\r)\n/.test(before)
  if (!isMixed) return toLf(after).replaceAll('\n', endingAt(before, 0))
  const oldLines = splitLines(before)
  const newLines = splitLines(toLf(after))
  const lastEnded = oldLines.length - (before.endsWith('\n') ? 1 : 2)
  return mergeLines(
    oldLines.map(toLf),
    newLines,
    at => oldLines[at] ?? '',
    (at, { oldFrom, oldTo, newFrom }) => {
      const model = oldLines[Math.max(0, Math.min(oldFrom + at - newFrom, oldTo - 1, lastEnded))] ?? ''
      return (newLines[at] ?? '').replace('\n', endingAt(model, 0))
    },
  ).join('')
}

/** The splice, with the line endings that `whole` has where it goes. */
export function spliceWithEndings(whole: string, { start, end, text }: Splice): Splice {
  if (!text.includes('\n')) return { start, end, text }
  return { start, end, text: keepEndings(whole.slice(start, end), text, endingAt(whole, start)) }
}

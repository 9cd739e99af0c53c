/** A change to one file, in the form that a card shows. */
import { structuredPatch } from 'diff'
import { clipped } from '../base/text.ts'

/** `line` is in the new file. A `gap` stands between hunks. */
export interface DiffLine {
  readonly sign: '+' | '-' | ' ' | 'gap'
  readonly text: string
  readonly line: number
}
export interface FileDiff {
  readonly path: string
  readonly added: number
  readonly removed: number
  readonly lines: readonly DiffLine[]
  readonly clipped: boolean
}
export interface Hunk {
  readonly newStart: number
  readonly lines: readonly string[]
}

const SHOWN_LINES = 120
const LINE_CHARS = 500
const MAX_EDITS = 1000

export function diffOfHunks(path: string, hunks: readonly Hunk[]): FileDiff {
  const lines: DiffLine[] = []
  for (const hunk of hunks) {
    let line = hunk.newStart
    if (lines.length) lines.push({ sign: 'gap', text: '', line })
    for (const raw of hunk.lines) {
      const sign = raw[0]
      if (sign !== '+' && sign !== '-' && sign !== ' ') continue
      lines.push({ sign, text: raw.slice(1).replace(/\r$/, ''), line: sign === '-' ? line : line++ })
    }
  }
  const count = (sign: DiffLine['sign']): number => lines.filter(line => line.sign === sign).length
  const shown = lines
    .slice(0, SHOWN_LINES)
    .map(line => (line.text.length > LINE_CHARS ? { ...line, text: clipped(line.text, LINE_CHARS) } : line))
  return {
    path,
    added: count('+'),
    removed: count('-'),
    lines: shown,
    clipped: lines.length > SHOWN_LINES || shown.some((line, at) => line !== lines[at]),
  }
}

/** `firstLine` is where the texts begin in their file. */
export function hunksOf(before: string, after: string, firstLine = 1): Hunk[] {
  const signed = (sign: string, text: string): string[] =>
    text
      ? text
          .replace(/\n$/, '')
          .split('\n')
          .map(line => sign + line)
      : []
  const hunks = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MAX_EDITS })?.hunks
  // Texts that differ too much are shown as one replaced by the other.
  return (hunks ?? [{ newStart: 1, lines: [...signed('-', before), ...signed('+', after)] }]).map(
    ({ newStart, lines }) => ({ newStart: newStart + firstLine - 1, lines }),
  )
}

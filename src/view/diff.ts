/** A change to one file, in the form that a card shows. */
import type { Body } from '../base/card.ts'
import { lineHunks, splitLines } from '../base/line-diff.ts'
import { clipped } from '../base/text.ts'
import type { LoggedChange } from '../review/events.ts'

/** `line` is in the new file. A `gap` stands for the lines that are left out. */
export interface DiffLine {
  readonly sign: '+' | '-' | ' ' | 'gap'
  readonly text: string
  readonly line: number
}
export type FileSummary = Readonly<NonNullable<Body<'diff'>['files']>[number]>
/** `files` holds the first of `total`. */
export interface CommandChanges {
  readonly files: readonly FileSummary[]
  readonly total: number
}
export interface FileDiff extends FileSummary {
  readonly lines: readonly DiffLine[]
  readonly clipped: boolean
}

const CONTEXT_LINES = 2
const SHOWN_LINES = 120
const LINE_CHARS = 500
const SHOWN_FILES = 100

export function fileDiffs({ diffs, files = [], truncated = false }: Omit<Body<'diff'>, 'type'>): FileDiff[] {
  const paths = new Set([...files, ...diffs].map(({ path }) => path))
  return [...paths].map(path => {
    // The first is a gap, with nothing before it.
    const lines = diffs
      .filter(diff => diff.path === path)
      .flatMap(linesOf)
      .slice(1)
    const count = (sign: DiffLine['sign']): number => lines.filter(line => line.sign === sign).length
    const summary = files.find(file => file.path === path) ?? { path, added: count('+'), removed: count('-') }
    const shown = lines.slice(0, SHOWN_LINES)
    return {
      ...summary,
      lines: shown.map(line => ({ ...line, text: clipped(line.text, LINE_CHARS) })),
      clipped: truncated || lines.length > SHOWN_LINES || shown.some(({ text }) => text.length > LINE_CHARS),
    }
  })
}

/** The two halves of a move are one file. */
export function commandChanges(changes: readonly LoggedChange[]): CommandChanges {
  const sources = new Set(changes.map(({ movedFrom }) => movedFrom))
  const files = changes.filter(({ path, after }) => after !== null || !sources.has(path))
  return { files: files.slice(0, SHOWN_FILES).map(summaryOf), total: files.length }
}

function summaryOf({ path, before, after, movedFrom, added, removed }: LoggedChange): FileSummary {
  if (movedFrom !== undefined) return { path, kind: 'moved', movedFrom, added: 0, removed: 0 }
  if (!before) return { path, kind: 'created', added, removed }
  return { path, kind: after ? 'changed' : 'deleted', added, removed }
}

/** The changed lines with some context, and a gap before each run of them. */
function linesOf({ oldText, newText, newStart = 1 }: Body<'diff'>['diffs'][number]): DiffLine[] {
  const before = splitLines(oldText ?? '')
  const after = splitLines(newText)
  const lines: DiffLine[] = []
  const add = (sign: DiffLine['sign'], text: string, at: number): void => {
    lines.push({ sign, text: text.replace(/\r?\n?$/, ''), line: newStart + at })
  }
  const addNew = (sign: '+' | ' ', from: number, to: number): void => {
    for (const [offset, text] of after.slice(from, to).entries()) add(sign, text, from + offset)
  }
  const hunks = lineHunks(before, after)
  let shownTo = 0
  for (const [at, { oldFrom, oldTo, newFrom, newTo }] of hunks.entries()) {
    const from = Math.max(shownTo, newFrom - CONTEXT_LINES)
    if (at === 0 || from > shownTo) add('gap', '', from)
    addNew(' ', from, newFrom)
    for (const text of before.slice(oldFrom, oldTo)) add('-', text, newFrom)
    addNew('+', newFrom, newTo)
    shownTo = Math.min(newTo + CONTEXT_LINES, hunks[at + 1]?.newFrom ?? after.length)
    addNew(' ', newTo, shownTo)
  }
  return lines
}

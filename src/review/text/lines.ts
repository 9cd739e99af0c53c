/** Texts as lists of lines, and the edits that turn one list into another. */
import { lineHunks, splitLines } from '../../base/line-diff.ts'
import type { LineCounts } from '../events.ts'

export type Lines = readonly string[]

/** From `from` up to but not including `to`. */
export interface Span {
  readonly from: number
  readonly to: number
}
export interface Edit extends Span {
  readonly lines: Lines
}

/** Gives an ending to a line that was the last of its text and no longer is. */
export function terminated(lines: Lines): string[] {
  const ending = lines.find(line => line.endsWith('\n'))?.endsWith('\r\n') ? '\r\n' : '\n'
  return lines.map((line, at) => (at === lines.length - 1 || line.endsWith('\n') ? line : line + ending))
}

export function sameLines(a: Lines, b: Lines): boolean {
  return a.length === b.length && a.every((line, at) => line === b[at])
}

/** Brackets and blank lines alone match others by chance. */
export function hasWords(lines: Lines): boolean {
  return lines.some(line => /[\p{L}\p{N}]/u.test(line))
}

/** An editor gives all lines of a buffer one ending, and that is not something the user typed. */
export function withoutCr(line: string): string {
  return line.endsWith('\r\n') ? `${line.slice(0, -2)}\n` : line
}

/** In order, and none touching the next. Lines are equal if their keys are. */
export function editsBetween(before: Lines, after: Lines, key?: (line: string) => string): Edit[] {
  return lineHunks(key ? before.map(key) : before, key ? after.map(key) : after).map(
    ({ oldFrom, oldTo, newFrom, newTo }) => ({ from: oldFrom, to: oldTo, lines: after.slice(newFrom, newTo) }),
  )
}

/** The lines of `span` with the edits, which lie in it, made. */
export function applyEdits(lines: Lines, edits: readonly Edit[], span: Span = { from: 0, to: lines.length }): string[] {
  const parts = edits.flatMap((edit, at) => [lines.slice(edits[at - 1]?.to ?? span.from, edit.from), edit.lines])
  return [...parts, lines.slice(edits.at(-1)?.to ?? span.from, span.to)].flat()
}

/** How many lines longer the edits make a text. */
export function growthOf(edits: readonly Edit[]): number {
  return edits.reduce((sum, { from, to, lines }) => sum + lines.length - (to - from), 0)
}

export function countChanges(before: string, after: string): LineCounts {
  const edits = editsBetween(splitLines(before), splitLines(after))
  const added = edits.reduce((sum, { lines }) => sum + lines.length, 0)
  return { added, removed: added - growthOf(edits) }
}

export interface Cluster<A, B> {
  from: number
  to: number
  readonly left: A[]
  readonly right: B[]
}

/** Groups the spans of two lists that overlap or are the same; with `touching`, also those that only meet. */
export function clustersOf<A extends Span, B extends Span>(
  left: readonly A[],
  right: readonly B[],
  touching = false,
): Cluster<A, B>[] {
  const singles: Cluster<A, B>[] = [
    ...left.map(item => ({ from: item.from, to: item.to, left: [item], right: [] })),
    ...right.map(item => ({ from: item.from, to: item.to, left: [], right: [item] })),
  ]
  const clusters: Cluster<A, B>[] = []
  for (const single of singles.sort((a, b) => a.from - b.from || a.to - b.to)) {
    const last = clusters.at(-1)
    const joinsAtEnd = single.from === last?.to && (touching || single.to === last.from)
    if (last && (single.from < last.to || joinsAtEnd)) {
      last.to = Math.max(last.to, single.to)
      last.left.push(...single.left)
      last.right.push(...single.right)
    } else {
      clusters.push(single)
    }
  }
  return clusters
}

/** Three-way merges, with which a change is taken back from a text that has moved on. */
import {
  applyEdits,
  clustersOf,
  editsBetween,
  growthOf,
  hasWords,
  sameLines,
  terminated,
  withoutCr,
  type Edit,
  type Lines,
} from './lines.ts'

/** A stretch that both sides changed, each in its own way. */
export interface Conflict {
  readonly base: Lines
  readonly ours: Lines
  readonly theirs: Lines
  /** What neither side removed, and what either added. */
  readonly union: Lines
}

/** Makes in `ours` the edits that lead from `base` to `theirs`. */
export function merge(base: Lines, ours: Lines, theirs: Lines, resolve: (conflict: Conflict) => Lines): string[] {
  const edits: Edit[] = []
  let shift = 0
  const ourEdits = editsBetween(base, ours, withoutCr)
  const theirEdits = editsBetween(base, theirs)
    .filter(edit => !ourEdits.some(own => includes(own, edit)))
    .map(edit => ourEdits.reduce(withoutInserted, edit))
  for (const cluster of clustersOf(ourEdits, theirEdits)) {
    const from = cluster.from + shift
    shift += growthOf(cluster.left)
    const to = cluster.to + shift
    if (!cluster.right.length) continue
    const sides = {
      base: base.slice(cluster.from, cluster.to),
      ours: ours.slice(from, to),
      theirs: applyEdits(base, cluster.right, cluster),
    }
    if (!cluster.left.length) edits.push({ from, to, lines: sides.theirs })
    else if (!sameLines(sides.ours.map(withoutCr), sides.theirs.map(withoutCr))) {
      // Edits that overlap leave no line of the stretch alone, so the union is what they added.
      const inOrder = [...cluster.right, ...cluster.left].sort((a, b) => a.from - b.from)
      const union = interleaved(linesOf(cluster.left), linesOf(cluster.right)) ?? linesOf(inOrder)
      edits.push({ from, to, lines: resolve({ ...sides, union }) })
    }
  }
  return applyEdits(ours, edits)
}

const linesOf = (edits: readonly Edit[]): Lines => edits.flatMap(({ lines }) => lines)

/**
 * The lines of both, with those that they share only once, as after a part of a change was undone.
 * Undefined if they share no line with a word in it.
 */
function interleaved(ours: Lines, theirs: Lines): Lines | undefined {
  const edits = editsBetween(ours, theirs, withoutCr)
  const removals = edits.map(edit => ({ ...edit, lines: [] }))
  if (!hasWords(applyEdits(ours, removals))) return undefined
  const additions = edits.map(edit => ({ ...edit, to: edit.from }))
  return applyEdits(ours, additions)
}

/** `edit`, less the lines at its edge that `own` has put there already, as when a removal next to it was undone. */
function withoutInserted(edit: Edit, own: Edit): Edit {
  const isInsertionBeside = own.from === own.to && edit.from < edit.to && [edit.from, edit.to].includes(own.from)
  if (!isInsertionBeside || !hasWords(own.lines)) return edit
  const count = own.lines.length
  const isAtStart = own.from === edit.from
  const edge = isAtStart ? edit.lines.slice(0, count) : edit.lines.slice(-count)
  if (!sameLines(edge.map(withoutCr), own.lines.map(withoutCr))) return edit
  return { ...edit, lines: isAtStart ? edit.lines.slice(count) : edit.lines.slice(0, -count) }
}

/** Whether `own` begins or ends with `edit`, as when a hunk was undone and the line next to it changed. */
function includes(own: Edit, edit: Edit): boolean {
  const count = edit.lines.length
  if (!count || edit.from < own.from || edit.to > own.to) return false
  const matches = (lines: Lines): boolean => sameLines(lines.map(withoutCr), edit.lines.map(withoutCr))
  return (
    (edit.from === own.from && matches(own.lines.slice(0, count))) ||
    (edit.to === own.to && matches(own.lines.slice(-count)))
  )
}

/** A merge that loses nothing of `ours`. `clean` is false if lines of both sides had to be left standing. */
export function mergeKeepingOurs(base: Lines, ours: Lines, theirs: Lines): { lines: string[]; clean: boolean } {
  let clean = true
  const lines = merge(base, ours, theirs, conflict => {
    const merged = mergeWords(conflict)
    if (!merged && conflict.ours.some(line => conflict.union.includes(line))) clean = false
    return merged ?? conflict.union
  })
  return { lines: terminated(lines), clean }
}

/** `theirs`, with the lines that we wrote. Where lines pair off, ours take the place of theirs. */
export function preferOurs({ base, ours, theirs, union }: Conflict): Lines {
  const edits = editsBetween(base, ours, withoutCr)
  const isAllTyped = !interleaved(linesOf(edits), theirs)
  return isAllTyped && base.length === theirs.length ? applyEdits(theirs, edits) : union
}

const wordsOf = (line: string | undefined): string[] => line?.match(/[\p{L}\p{N}_]+|\r\n|./gsu) ?? []

/** Only where the lines pair off, since otherwise what was typed would land in a line that it has nothing to do with. */
export function mergeWords({ base, ours, theirs }: Conflict): Lines | undefined {
  if (!base.length || base.length !== theirs.length || base.length !== ours.length) return undefined
  let clean = true
  const lines = base.map((line, at) =>
    merge(wordsOf(line), wordsOf(ours[at]), wordsOf(theirs[at]), () => {
      clean = false
      return []
    }).join(''),
  )
  return clean && lines.every(line => line && !line.slice(0, -1).includes('\n')) ? lines : undefined
}

/** A text with its pending hunks, and how each kind of edit moves them. */
import { newId } from '../../session/messages.ts'
import type { Author } from '../events.ts'
import type { PendingHunk } from '../service.ts'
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
import { mergeKeepingOurs } from './merge.ts'

const FORMER_IDS = 50

export interface PendingDiff {
  readonly lines: Lines
  readonly hunks: readonly PendingHunk[]
}

const editOf = ({ start, added }: PendingHunk, lines: Lines): Edit => ({ from: start, to: start + added.length, lines })
const spanOf = (hunk: PendingHunk): Edit & { hunk: PendingHunk } => ({ ...editOf(hunk, hunk.added), hunk })
const undone = ({ written, added, removed }: PendingHunk): { lines: Lines; clean: boolean } =>
  sameLines(written, added) ? { lines: removed, clean: true } : mergeKeepingOurs(written, added, removed)

export function uniqueAuthors(authors: readonly Author[]): Author[] {
  return [...new Map(authors.map(author => [keyOf(author), author])).values()]
}

function keyOf({ sessionId, subagentId = '', callId }: Author): string {
  return `${sessionId} ${subagentId} ${callId}`
}

/** The fields that say which hunks a new one grew from. */
function grownFrom(hunks: readonly PendingHunk[]): Pick<PendingHunk, 'formerIds'> {
  const ids = new Set(hunks.flatMap(({ id, formerIds = [] }) => [id, ...formerIds]))
  return ids.size ? { formerIds: [...ids].slice(0, FORMER_IDS) } : {}
}

/** An agent's edit joins the hunks that it meets, or becomes one. With no authors it only takes back from them. */
export function afterAgentEdit({ lines, hunks }: PendingDiff, next: Lines, by: readonly Author[]): PendingDiff {
  let shift = 0
  return {
    lines: next,
    hunks: clustersOf(hunks.map(spanOf), editsBetween(lines, next), true).flatMap(cluster => {
      const touched = cluster.left.map(({ hunk }) => hunk)
      const moved = shift
      shift += growthOf(cluster.right)
      if (!cluster.right.length) return touched.map(hunk => ({ ...hunk, start: hunk.start + moved }))
      const authors = uniqueAuthors([...touched.flatMap(hunk => hunk.authors), ...by])
      if (!authors.length) return []
      const undos = touched.map(hunk => editOf(hunk, undone(hunk).lines))
      const old = terminated(applyEdits(lines, undos, cluster))
      let offset = cluster.from + moved
      return editsBetween(old, applyEdits(lines, cluster.right, cluster)).map(edit => {
        const start = edit.from + offset
        offset += growthOf([edit])
        return {
          id: newId(),
          ...grownFrom(touched),
          start,
          added: edit.lines,
          written: edit.lines,
          removed: old.slice(edit.from, edit.to),
          authors,
        }
      })
    }),
  }
}

/** Typing outside the hunks only moves them. Typing inside joins its hunk, which ends if it is typed back to what it replaced. */
export function afterTyping({ lines, hunks }: PendingDiff, next: Lines): PendingDiff {
  const typed = editsBetween(lines, next, withoutCr)
  const standing = hunks.filter(hunk => !isTakenBack(hunk, typed))
  let shift = 0
  return {
    lines: next,
    hunks: clustersOf(standing.map(spanOf), typed).flatMap(cluster => {
      const touched = cluster.left.map(({ hunk }) => hunk)
      const start = cluster.from + shift
      shift += growthOf(cluster.right)
      if (!touched[0]) return []
      const side = (name: 'written' | 'removed'): Lines => {
        const edits = touched.map(hunk => editOf(hunk, hunk[name]))
        return applyEdits(lines, edits, cluster)
      }
      const added = next.slice(start, cluster.to + shift)
      const removed = side('removed')
      const key = cluster.right.length ? withoutCr : (line: string): string => line
      if (sameLines(added.map(key), removed.map(key))) return []
      return {
        ...touched[0],
        ...(touched.length > 1 && grownFrom(touched)),
        start,
        added,
        written: side('written'),
        removed,
        authors: uniqueAuthors(touched.flatMap(hunk => hunk.authors)),
      }
    }),
  }
}

/** Whether one edit has put back what the hunk replaced, whatever else it did to the lines around. */
function isTakenBack({ start, added, removed, written }: PendingHunk, edits: readonly Edit[]): boolean {
  if (!removed.length) return false
  const end = start + added.length
  // All that a removal has added is typing, which may stay beside the lines that came back.
  const reaches = ({ from, to }: Edit): boolean =>
    written.length ? from <= start && end <= to : from <= end && start <= to
  const textOf = (lines: Lines): string => `\n${lines.map(withoutCr).join('')}`
  return edits.some(edit => reaches(edit) && textOf(edit.lines).includes(textOf(removed)))
}

/** `diff` with the hunks of `source` that its text has gained, whole, since it was `before`. */
export function withReturnedHunks(diff: PendingDiff, before: Lines, source: PendingDiff): PendingDiff {
  const ids = new Set(diff.hunks.map(({ id }) => id))
  const missing = { ...source, hunks: source.hunks.filter(({ id }) => !ids.has(id)) }
  if (!missing.hunks.length) return diff
  const already = new Set(wholeIn(before, missing).map(({ id }) => id))
  const gained = wholeIn(diff.lines, missing).filter(({ id }) => !already.has(id))
  if (!gained.length) return diff
  const hunks = clustersOf(diff.hunks.map(spanOf), gained.map(spanOf), true).flatMap(({ from, to, left, right }) => {
    // As when the editor's Undo goes back from the agent's second try to its first.
    const isTypedOver = left.every(({ hunk }) => !sameLines(hunk.added, hunk.written))
    const replaces = isTypedOver && right.some(span => span.from === from && span.to === to)
    return (!left.length || replaces ? right : left).map(({ hunk }) => hunk)
  })
  return { lines: diff.lines, hunks }
}

/** `diff` with a hunk for each edit since `before` that is made of parts of the `earlier` hunks. */
export function withReturnedParts(diff: PendingDiff, before: Lines, earlier: readonly PendingHunk[]): PendingDiff {
  const writers = new Map(earlier.flatMap(hunk => hunk.written.map(line => [line, hunk])))
  const removers = new Map(earlier.flatMap(hunk => hunk.removed.map(line => [line, hunk])))
  let shift = 0
  const parts = editsBetween(before, diff.lines).flatMap(edit => {
    const start = edit.from + shift
    shift += growthOf([edit])
    const added = edit.lines
    const removed = before.slice(edit.from, edit.to)
    if (!hasWords([...added, ...removed])) return []
    const sources = [...added.map(line => writers.get(line)), ...removed.map(line => removers.get(line))]
    if (!sources.every(source => source !== undefined)) return []
    const authors = uniqueAuthors(sources.flatMap(source => source.authors))
    return [{ id: newId(), start, added, written: added, removed, authors }]
  })
  const clusters = clustersOf(diff.hunks.map(spanOf), parts.map(spanOf), true)
  const spans = clusters.flatMap(({ left, right }) => (left.length ? left : right))
  return { lines: diff.lines, hunks: spans.map(({ hunk }) => hunk) }
}

/** Gives a quick test of whether the way from `before` to `after` may have brought a hunk. It spares most typing the diffs. */
export function mayHaveBrought(before: Lines, after: Lines): (hunk: PendingHunk) => boolean {
  const edits = editsBetween(before, after, withoutCr)
  const gained = new Set(edits.flatMap(({ lines }) => lines).map(withoutCr))
  const lost = new Set(edits.flatMap(({ from, to }) => before.slice(from, to)).map(withoutCr))
  return ({ added, removed }) =>
    added.some(line => gained.has(withoutCr(line))) || removed.some(line => lost.has(withoutCr(line)))
}

/** The hunks that `lines` hold unchanged, as they lie there. One is not whole if a line that it removed stands beside it. */
export function wholeIn(lines: Lines, diff: PendingDiff): PendingHunk[] {
  const edits = editsBetween(diff.lines, lines, withoutCr)
  const untouched = diff.hunks.filter(({ start, added, removed }) => {
    const beside = edits.filter(({ from, to }) => from <= start + added.length && start <= to)
    const gone = new Set(removed.map(withoutCr))
    return !beside.some(edit => edit.lines.some(line => gone.has(withoutCr(line))))
  })
  const added = new Map(untouched.map(hunk => [hunk.id, hunk.added.map(withoutCr)]))
  const { hunks } = afterTyping({ ...diff, hunks: untouched }, lines)
  return hunks.filter(hunk => sameLines(hunk.added.map(withoutCr), added.get(hunk.id) ?? []))
}

/** The hunks of `diff` that stand for the same changes as `hunks` do in another version of the text, `lines`. */
export function counterparts(diff: PendingDiff, lines: Lines, hunks: readonly PendingHunk[]): PendingHunk[] {
  let shift = 0
  return clustersOf(diff.hunks.map(spanOf), editsBetween(diff.lines, lines, withoutCr)).flatMap(cluster => {
    const from = cluster.from + shift
    shift += growthOf(cluster.right)
    const to = cluster.to + shift
    const here = hunks.filter(({ start, added }) => start <= to && from <= start + added.length)
    const calls = new Set(here.flatMap(({ authors }) => authors.map(keyOf)))
    return cluster.left.map(({ hunk }) => hunk).filter(({ authors }) => authors.some(each => calls.has(keyOf(each))))
  })
}

/** `clean` is false if lines that the user had edited were left standing. */
export function afterUndo(
  { lines, hunks }: PendingDiff,
  chosen: (hunk: PendingHunk) => boolean,
): PendingDiff & { clean: boolean } {
  const edits: Edit[] = []
  const left: PendingHunk[] = []
  let shift = 0
  let clean = true
  for (const hunk of hunks) {
    if (!chosen(hunk)) {
      left.push({ ...hunk, start: hunk.start + shift })
      continue
    }
    const result = undone(hunk)
    edits.push(editOf(hunk, result.lines))
    shift += result.lines.length - hunk.added.length
    if (!result.clean) clean = false
  }
  return { lines: terminated(applyEdits(lines, edits)), hunks: left, clean }
}

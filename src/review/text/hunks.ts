/** A text with its pending hunks, and how each kind of edit moves them. */
import { newId } from '../../session/messages.ts'
import type { Author } from '../events.ts'
import type { PendingHunk } from '../service.ts'
import {
  applyEdits,
  clustersOf,
  editsBetween,
  growthOf,
  sameLines,
  terminated,
  withoutCr,
  type Edit,
  type Lines,
} from './lines.ts'
import { mergeKeepingOurs } from './merge.ts'

export interface PendingDiff {
  readonly lines: Lines
  readonly hunks: readonly PendingHunk[]
}

const editOf = ({ start, added }: PendingHunk, lines: Lines): Edit => ({ from: start, to: start + added.length, lines })
const spanOf = (hunk: PendingHunk): Edit & { hunk: PendingHunk } => ({ ...editOf(hunk, hunk.added), hunk })
const undone = ({ written, added, removed }: PendingHunk): { lines: Lines; clean: boolean } =>
  sameLines(written, added) ? { lines: removed, clean: true } : mergeKeepingOurs(written, added, removed)

export function uniqueAuthors(authors: readonly Author[]): Author[] {
  return [
    ...new Map(authors.map(author => [`${author.subagentId ?? author.sessionId} ${author.callId}`, author])).values(),
  ]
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
  let shift = 0
  return {
    lines: next,
    hunks: clustersOf(hunks.map(spanOf), editsBetween(lines, next, withoutCr)).flatMap(cluster => {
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
        id: touched[0].id,
        start,
        added,
        written: side('written'),
        removed,
        authors: uniqueAuthors(touched.flatMap(hunk => hunk.authors)),
      }
    }),
  }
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

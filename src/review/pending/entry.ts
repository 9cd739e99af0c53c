/** What waits for review in one version of a file. */
import { defined } from '../../base/json.ts'
import { splitLines } from '../../base/line-diff.ts'
import { countsOf, sameContent, sameMode, statusOf, textIn, type Contents } from '../contents.ts'
import type { Author } from '../events.ts'
import type { Change, Content, PendingFile, PendingHunk, ReviewTarget } from '../service.ts'
import { afterAgentEdit, afterTyping, afterUndo, uniqueAuthors, type PendingDiff } from '../text/hunks.ts'
import { sameLines } from '../text/lines.ts'

export interface Entry {
  readonly path: string
  /** The file before the first pending change. With `diff`, only its being there, its encoding and its mode still count. */
  readonly original: Content | null
  readonly latest: Content | null
  /** Undefined for a file that is decided as a whole. */
  readonly diff: PendingDiff | undefined
  /** Empty if nothing is pending. */
  readonly authors: readonly Author[]
  readonly movedFrom?: string | undefined
}

export const isPending = ({ authors }: Entry): boolean => authors.length > 0
export const hunksOf = ({ diff }: Entry): readonly PendingHunk[] => diff?.hunks ?? []

/** The entry of a version in which nothing is pending. */
export function settled(path: string, content: Content | null): Entry {
  return { path, original: content, latest: content, diff: undefined, authors: [] }
}

export function withHunks(entry: Entry, latest: Content | null, diff: PendingDiff): Entry {
  if (!diff.hunks.length) return settled(entry.path, latest)
  return { ...entry, latest, diff, authors: uniqueAuthors(diff.hunks.flatMap(hunk => hunk.authors)) }
}

/** The same text, with these hunks no longer pending. An entry that has no hunks ends. */
export function withoutHunks(entry: Entry, hunks: readonly PendingHunk[]): Entry {
  const gone = new Set(hunks)
  const left = hunksOf(entry).filter(hunk => !gone.has(hunk))
  return withHunks(entry, entry.latest, { lines: entry.diff?.lines ?? [], hunks: left })
}

/** What is left of the entry, given that all the way from its `latest` to `current` is the user's doing. */
export function afterUserEdit(entry: Entry, current: Content | null): Entry {
  if (!isPending(entry)) return settled(entry.path, current)
  const { diff, latest } = entry
  const isUnchanged = diff ? current !== null && textIn(current) === textIn(latest) : sameContent(latest, current)
  if (isUnchanged) {
    return { ...entry, latest: current && latest?.mode !== undefined ? { ...current, mode: latest.mode } : current }
  }
  if (!diff || !current?.file) return settled(entry.path, current)
  return withHunks(entry, current, afterTyping(diff, splitLines(current.file.text)))
}

/** The file as an undo of hunks leaves it. `whole` says that none is left. */
export async function contentAfterUndo(
  { path, original, latest }: Entry,
  text: string,
  whole: boolean,
  contents: Contents,
): Promise<Content | null> {
  if (whole && text === textIn(original)) return original
  // Text that the change left as plain ASCII no longer shows what encoding the file has.
  const like = original?.file && original.bytes && /^[\0-\x7f]*$/.test(textIn(latest) ?? '') ? original : latest
  return { ...(await contents.fromText(path, text, like)), mode: whole ? original?.mode : undefined }
}

export function baselineOf({ diff, original }: Entry): string | undefined {
  return diff ? afterUndo(diff, () => true).lines.join('') : textIn(original)
}

/** The entry after a change by `by`. A change by nobody, as a rewind is, starts no review and only takes back from one. */
export async function afterChange(
  previous: Entry,
  change: Change,
  by: readonly Author[],
  contents: Contents,
): Promise<Entry> {
  const { path, before, after } = change
  const open = isPending(previous) ? previous : undefined
  if (!open && !by.length) return settled(path, after)
  const authors = uniqueAuthors([...(open?.authors ?? []), ...by])
  const first = open ? open.original : before
  // A mode that no change has touched is the user's to keep.
  const mode = open?.original?.mode ?? (after && sameMode(before, after) ? undefined : before?.mode)
  const entry: Entry = {
    path,
    original: first && first.mode !== mode ? { ...first, mode } : first,
    latest: after,
    diff: undefined,
    authors,
    movedFrom: open?.movedFrom ?? change.movedFrom,
  }

  const oldText = textIn(entry.original)
  if (after?.file && oldText !== undefined) {
    const lines = splitLines(after.file.text)
    const diff = open?.diff
      ? afterAgentEdit(open.diff, lines, by)
      : afterAgentEdit({ lines: splitLines(oldText), hunks: [] }, lines, authors)
    if (!sameLines(afterUndo(diff, () => true).lines, lines)) return withHunks(entry, after, diff)
    if (open?.diff && entry.original) return settled(path, after)
  }
  const original = open?.diff
    ? await contentAfterUndo({ ...open, original: entry.original }, baselineOf(open) ?? '', true, contents)
    : entry.original
  return sameContent(original, after) && sameMode(original, after) ? settled(path, after) : { ...entry, original }
}

export function isBy(authors: readonly Author[], { sessionId, callId }: ReviewTarget): boolean {
  return authors.some(
    author =>
      (sessionId === undefined || sessionId === author.sessionId || sessionId === author.subagentId) &&
      (callId === undefined || callId === author.callId),
  )
}

function isNamed({ id, formerIds = [] }: PendingHunk, { hunkId = id, followEdits = false }: ReviewTarget): boolean {
  return hunkId === id || (followEdits && formerIds.includes(hunkId))
}

/** The part of the entry that the target selects. */
export function select(
  { path, original, latest, diff, authors, movedFrom }: Entry,
  target: ReviewTarget,
): PendingFile | undefined {
  if (!isBy(authors, target)) return undefined
  const file = defined({ path, status: statusOf(original, latest), movedFrom })
  if (!diff)
    return target.hunkId === undefined ? { ...file, hunks: [], authors, ...countsOf(original, latest) } : undefined
  const hunks = diff.hunks.filter(hunk => isBy(hunk.authors, target) && isNamed(hunk, target))
  if (!hunks.length) return undefined
  const count = (side: 'added' | 'removed'): number => hunks.reduce((sum, hunk) => sum + hunk[side].length, 0)
  return {
    ...file,
    hunks,
    authors: uniqueAuthors(hunks.flatMap(hunk => hunk.authors)),
    added: count('added'),
    removed: count('removed'),
  }
}

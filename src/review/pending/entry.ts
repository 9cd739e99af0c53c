/** What waits for review in one file. */
import { splitLines } from '../../base/line-diff.ts'
import { countsOf, sameContent, sameMode, textIn, type Contents } from '../contents.ts'
import type { Author } from '../events.ts'
import type { Change, Content, PendingFile, ReviewTarget } from '../service.ts'
import { afterAgentEdit, afterTyping, afterUndo, uniqueAuthors, type Marked } from '../text/hunks.ts'
import { sameLines } from '../text/lines.ts'

export interface Entry {
  readonly path: string
  /** The file before the first pending change. With `marked`, only its being there, its encoding and its mode still count. */
  readonly original: Content | null
  readonly latest: Content | null
  /** Undefined for a file that is decided as a whole. */
  readonly marked: Marked | undefined
  readonly authors: readonly Author[]
  readonly movedFrom?: string | undefined
}

export function withHunks(entry: Entry, latest: Content | null, marked: Marked): Entry | undefined {
  return marked.hunks.length
    ? { ...entry, latest, marked, authors: uniqueAuthors(marked.hunks.flatMap(hunk => hunk.authors)) }
    : undefined
}

/** What is left of the entry, given that all the way from its `latest` to `current` is the user's doing. */
export function seenIn(entry: Entry | undefined, current: Content | null): Entry | undefined {
  if (!entry) return undefined
  if (entry.marked ? current && textIn(current) === textIn(entry.latest) : sameContent(entry.latest, current)) {
    return {
      ...entry,
      latest: current && entry.latest?.mode !== undefined ? { ...current, mode: entry.latest.mode } : current,
    }
  }
  return (
    (entry.marked &&
      current?.file &&
      withHunks(entry, current, afterTyping(entry.marked, splitLines(current.file.text)))) ||
    undefined
  )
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

export function baselineOf({ marked, original }: Entry): string | undefined {
  return marked ? afterUndo(marked, () => true).lines.join('') : textIn(original)
}

/** The entry after a change by `by`. A change by nobody, as a rewind is, starts no review and only takes back from one. */
export async function afterChange(
  previous: Entry | undefined,
  change: Change,
  by: readonly Author[],
  contents: Contents,
): Promise<Entry | undefined> {
  const { path, before, after } = change
  const seen = seenIn(previous, before)
  if (!seen && !by.length) return undefined
  const authors = uniqueAuthors([...(seen?.authors ?? []), ...by])
  const first = seen ? seen.original : before
  // A mode that no change has touched is the user's to keep.
  const mode = seen?.original?.mode ?? (after && sameMode(before, after) ? undefined : before?.mode)
  const entry: Entry = {
    path,
    original: first && first.mode !== mode ? { ...first, mode } : first,
    latest: after,
    marked: undefined,
    authors,
    movedFrom: seen?.movedFrom ?? change.movedFrom,
  }

  const oldText = textIn(entry.original)
  if (after?.file && oldText !== undefined) {
    const lines = splitLines(after.file.text)
    const marked = seen?.marked
      ? afterAgentEdit(seen.marked, lines, by)
      : afterAgentEdit({ lines: splitLines(oldText), hunks: [] }, lines, authors)
    if (!sameLines(afterUndo(marked, () => true).lines, lines)) return withHunks(entry, after, marked)
    if (seen?.marked && entry.original) return undefined
  }
  const original = seen?.marked
    ? await contentAfterUndo({ ...seen, original: entry.original }, baselineOf(seen) ?? '', true, contents)
    : entry.original
  return sameContent(original, after) && sameMode(original, after) ? undefined : { ...entry, original }
}

export function isBy(authors: readonly Author[], { sessionId, callId }: ReviewTarget): boolean {
  return authors.some(
    author =>
      (sessionId === undefined || sessionId === author.sessionId || sessionId === author.subagentId) &&
      (callId === undefined || callId === author.callId),
  )
}

/** The part of the entry that the target selects. */
export function selected(
  { path, original, latest, marked, authors, movedFrom }: Entry,
  target: ReviewTarget,
): PendingFile | undefined {
  if (!isBy(authors, target)) return undefined
  const file = {
    path,
    status: !latest ? 'deleted' : original ? 'modified' : 'created',
    ...(movedFrom !== undefined && { movedFrom }),
  } as const
  if (!marked)
    return target.hunkId === undefined ? { ...file, hunks: [], authors, ...countsOf(original, latest) } : undefined
  const hunks = marked.hunks.filter(hunk => isBy(hunk.authors, target) && (target.hunkId ?? hunk.id) === hunk.id)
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

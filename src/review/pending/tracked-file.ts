/** All that review knows of one file: an entry for each of its versions, and earlier entries whose changes may come back. */
import { splitLines } from '../../base/line-diff.ts'
import { sameContent, sameMode, textIn, type Contents } from '../contents.ts'
import type { Author } from '../events.ts'
import type { Change, Content, PendingFile, PendingHunk, ReviewTarget } from '../service.ts'
import { counterparts, mayHaveBrought, uniqueAuthors, withReturnedHunks, withReturnedParts } from '../text/hunks.ts'
import { sameLines } from '../text/lines.ts'
import { comesFromBuffer, versionsAt, type Versions } from '../versions.ts'
import {
  afterChange,
  afterUserEdit,
  hunksOf,
  isPending,
  select,
  settled,
  withoutHunks,
  withHunks,
  type Entry,
} from './entry.ts'

const PAST_ENTRIES = 6

export interface Entries {
  readonly disk: Entry
  /** Undefined if the file has no unsaved text. */
  readonly buffer?: Entry | undefined
}

export interface TrackedFile extends Entries {
  /** Newest first. Each holds a change that went away without being kept: it was undone, rewound, stashed or edited again. */
  readonly past: readonly Entry[]
}

/** The entries as they are now. `diskOnly` is the part of `disk` that the buffer hides. */
export interface FileView extends Entries {
  readonly diskOnly?: Entry | undefined
}

export const visibleIn = ({ disk, buffer }: Entries): Entry => buffer ?? disk
export const listOf = (entries: Entries | undefined): Entry[] =>
  [entries?.buffer, entries?.disk].filter(entry => entry !== undefined)
export const hasPending = (entries: Entries | undefined): boolean => listOf(entries).some(isPending)
export const versionsIn = ({ disk, buffer }: Entries): Versions => ({
  disk: disk.latest,
  buffer: buffer?.latest ?? undefined,
})

/** The ids of the hunks that `entries` have and `others` lack. */
export function hunkIdsOnlyIn(entries: Entries, others: Entries): Set<string> {
  const idsIn = (each: Entries): string[] =>
    listOf(each)
      .flatMap(hunksOf)
      .map(({ id }) => id)
  const known = new Set(idsIn(others))
  return new Set(idsIn(entries).filter(id => !known.has(id)))
}

export function mapEntries({ disk, buffer, past }: TrackedFile, change: (entry: Entry) => Entry): TrackedFile {
  return { disk: change(disk), buffer: buffer && change(buffer), past: past.map(change).filter(isPending) }
}

/** What is pending in one version, given that all the way from the file as it was saved to `current` is the user's doing. */
export function entryFor(file: TrackedFile, current: Content | null, isHidden = false): Entry {
  const base = file.buffer && comesFromBuffer(current, versionsIn(file), isHidden) ? file.buffer : file.disk
  const others = [...listOf(file), ...file.past].filter(entry => entry !== base)
  return withReturned(afterUserEdit(base, current), base.latest, others)
}

export function entriesFor(file: TrackedFile, { disk, buffer }: Versions): Entries {
  return { disk: entryFor(file, disk, buffer !== undefined), buffer: buffer && entryFor(file, buffer) }
}

export function viewOf({ disk, buffer }: Entries): FileView {
  if (!buffer || !isPending(disk)) return { disk, buffer }
  if (!disk.diff) return { disk, buffer, diskOnly: disk }
  return { disk, buffer, diskOnly: withoutHunks(disk, sameHunksIn(disk, buffer, hunksOf(buffer))) }
}

/** The entry, with the changes of `sources` that the file has gained since it held `before`. */
export function withReturned(entry: Entry, before: Content | null, sources: readonly Entry[]): Entry {
  const current = entry.latest
  if (sameContent(before, current) && sameMode(before, current)) return entry
  const earlier = sources.filter(isPending)
  const whole = earlier.find(
    ({ diff, original, latest }) => !diff && sameContent(original, before) && sameContent(latest, current),
  )
  if (whole) return afterUserEdit(whole, current)
  if (!earlier.length || !current?.file || (isPending(entry) && !entry.diff)) return entry

  const oldLines = splitLines(textIn(before) ?? '')
  let diff = entry.diff ?? { lines: splitLines(current.file.text), hunks: [] }
  const mayBeBack = mayHaveBrought(oldLines, diff.lines)
  let result = entry
  for (const source of earlier) {
    if (!source.diff?.hunks.some(mayBeBack)) continue
    diff = withReturnedHunks(diff, oldLines, source.diff)
    result = withHunks(isPending(result) ? result : source, current, diff)
  }
  return result
}

/** The file with new entries. What the old ones held and these lack goes to its past. `seen` is newer than the file. */
export function advance(file: TrackedFile, next: Entries, seen?: Entries): TrackedFile {
  const live = listOf(next)
  const liveIds = new Set(live.flatMap(hunksOf).map(({ id }) => id))
  const past: Entry[] = []
  function addsToPast(entry: Entry, known: readonly Entry[]): boolean {
    if (!isPending(entry)) return false
    if (!entry.diff) return ![...live, ...known].some(other => isPending(other) && sameWhole(other, entry))
    const remembered = Map.groupBy(known.flatMap(hunksOf), ({ id }) => id)
    const isRemembered = ({ id, added }: PendingHunk): boolean =>
      remembered.get(id)?.some(other => sameLines(other.added, added)) ?? false
    return entry.diff.hunks.some(hunk => !liveIds.has(hunk.id) && !isRemembered(hunk))
  }
  const older = file.past.filter(entry => addsToPast(entry, []))
  for (const entry of [...listOf(seen), ...listOf(file)]) if (addsToPast(entry, [...past, ...older])) past.push(entry)
  return { disk: next.disk, buffer: next.buffer, past: [...past, ...older].slice(0, PAST_ENTRIES) }
}

/** The file after a change by `by`. A change by nobody, as a rewind is, may bring back what was pending before. */
export async function afterFileChange(
  known: TrackedFile | undefined,
  change: Change,
  by: readonly Author[],
  contents: Contents,
): Promise<TrackedFile> {
  const before = versionsAt(change, 'before')
  const after = versionsAt(change, 'after')
  const saved = known ?? { disk: settled(change.path, before.disk), past: [] }
  const file = advance(saved, entriesFor(saved, before))
  async function changed(entry: Entry, from: Content | null, to: Content | null): Promise<Entry> {
    if (sameContent(from, to) && sameMode(from, to)) return entry
    const next = await afterChange(entry, { ...change, before: from, after: to }, by, contents)
    return by.length ? next : withReturned(withRewound(next, from, file.past), from, file.past)
  }
  return advance(file, {
    disk: await changed(file.disk, before.disk, after.disk),
    buffer: file.buffer && (await changed(file.buffer, before.buffer ?? null, after.buffer ?? null)),
  })
}

/** A rewind writes only what a session once wrote, so even a part of an earlier hunk is known for the agent's. */
function withRewound(entry: Entry, before: Content | null, past: readonly Entry[]): Entry {
  const { latest } = entry
  if (!past.length || !before?.file || !latest?.file || (isPending(entry) && !entry.diff)) return entry
  const diff = entry.diff ?? { lines: splitLines(latest.file.text), hunks: [] }
  const next = withReturnedParts(diff, splitLines(before.file.text), past.flatMap(hunksOf))
  return withHunks(isPending(entry) ? entry : { ...entry, original: before }, latest, next)
}

/** The hunks of `entry` that stand for the same changes as `hunks` do in `other`. */
export function sameHunksIn(entry: Entry, other: Entry, hunks: readonly PendingHunk[]): readonly PendingHunk[] {
  if (entry === other) return hunks
  if (!entry.diff || !other.diff || !hunks.length) return []
  return counterparts(entry.diff, other.diff.lines, hunks)
}

/** The part of the file that the target selects. */
export function selectIn(view: FileView, target: ReviewTarget): PendingFile | undefined {
  const shown = select(visibleIn(view), target)
  const hidden = view.diskOnly && target.hunkId === undefined ? select(view.diskOnly, target) : undefined
  if (!hidden) return shown
  return {
    ...hidden,
    diskOnly: true,
    hunks: shown?.hunks ?? [],
    authors: uniqueAuthors([...(shown?.authors ?? []), ...hidden.authors]),
    added: hidden.added + (shown?.added ?? 0),
    removed: hidden.removed + (shown?.removed ?? 0),
  }
}

export function sameWhole(a: Entry, b: Entry): boolean {
  return !a.diff && !b.diff && sameContent(a.latest, b.latest)
}

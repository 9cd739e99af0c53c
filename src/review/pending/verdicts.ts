/** What Keep, Undo and its reversal make of a file. Each acts on the disk and on the unsaved text alike. */
import type { Contents } from '../contents.ts'
import type { PendingHunk, ReviewTarget } from '../service.ts'
import { afterUndo, wholeIn } from '../text/hunks.ts'
import { contentAfterUndo, hunksOf, isPending, select, settled, withHunks, withoutHunks, type Entry } from './entry.ts'
import {
  advance,
  hunkIdsOnlyIn,
  sameHunksIn,
  sameWhole,
  versionsIn,
  type Entries,
  type TrackedFile,
} from './tracked-file.ts'

/** The hunks to decide in each entry that has a part in a decision. An entry with no diff has none, and goes as a whole. */
type Choice = ReadonlyMap<Entry, readonly PendingHunk[]>

export function afterKeep(file: TrackedFile, target: ReviewTarget): TrackedFile {
  const choice = choose(file, target)
  function kept(entry: Entry): Entry {
    const hunks = choice.get(entry)
    return hunks ? withoutHunks(entry, hunks) : entry
  }
  const past = file.past.map(entry => withoutKept(entry, choice)).filter(isPending)
  return { disk: kept(file.disk), buffer: file.buffer && kept(file.buffer), past }
}

/** An earlier entry, less what has just been kept. That must not be pending again when it is taken out and put back. */
function withoutKept(earlier: Entry, choice: Choice): Entry {
  const { diff } = earlier
  if (!diff) return [...choice.keys()].some(entry => sameWhole(entry, earlier)) ? withoutHunks(earlier, []) : earlier
  const kept = [...choice].flatMap(([entry, hunks]) => {
    const standing = new Set(wholeIn(entry.diff?.lines ?? [], diff).map(({ id }) => id))
    return sameHunksIn(earlier, entry, hunks).filter(({ id }) => standing.has(id))
  })
  return withoutHunks(earlier, kept)
}

/** Writes the file. `clean` is false if lines that the user had edited were left standing. */
export async function undoIn(
  file: TrackedFile,
  target: ReviewTarget,
  contents: Contents,
): Promise<{ file: TrackedFile; clean: boolean }> {
  const choice = choose(file, target)
  let clean = true
  async function undone(entry: Entry): Promise<Entry> {
    const hunks = choice.get(entry)
    if (!hunks) return entry
    if (!entry.diff) return settled(entry.path, entry.original)
    const chosen = new Set(hunks)
    const diff = afterUndo(entry.diff, hunk => chosen.has(hunk))
    if (!diff.clean) clean = false
    return withHunks(entry, await contentAfterUndo(entry, diff.lines.join(''), !diff.hunks.length, contents), diff)
  }
  const next = { disk: await undone(file.disk), buffer: file.buffer && (await undone(file.buffer)) }
  return { file: await write(file, next, contents), clean }
}

/** Writes the file as it was `before` an undo that led to `after`. What has been kept since stays kept. */
export function redoIn(file: TrackedFile, before: Entries, after: Entries, contents: Contents): Promise<TrackedFile> {
  const keptIds = hunkIdsOnlyIn(after, file)
  function restored(entry: Entry): Entry {
    const kept = hunksOf(entry).filter(({ id }) => keptIds.has(id))
    return kept.length ? withoutHunks(entry, kept) : entry
  }
  return write(file, { disk: restored(before.disk), buffer: before.buffer && restored(before.buffer) }, contents)
}

/** A hunk is known by its id only in the version that the user sees. */
function choose({ disk, buffer }: Entries, target: ReviewTarget): Choice {
  const choice = new Map<Entry, readonly PendingHunk[]>()
  const shown = buffer && select(buffer, target)
  if (shown) choice.set(buffer, shown.hunks)
  const named = buffer && target.hunkId !== undefined ? undefined : select(disk, target)
  const same = shown ? sameHunksIn(disk, buffer, shown.hunks) : []
  if (named || same.length) choice.set(disk, [...(named?.hunks ?? []), ...same])
  return choice
}

async function write(file: TrackedFile, { disk, buffer }: Entries, contents: Contents): Promise<TrackedFile> {
  const current = versionsIn(file)
  const target = await contents.fitted(disk.path, current, { disk: disk.latest, buffer: buffer?.latest })
  await contents.write(disk.path, current, target)
  return advance(file, {
    disk: { ...disk, latest: target.disk },
    buffer: buffer && { ...buffer, latest: target.buffer ?? null },
  })
}

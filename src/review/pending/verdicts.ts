/** What Keep, Undo and its reversal make of a file. Each acts on the disk and on the unsaved text alike. */
import type { Contents } from '../contents.ts'
import type { PendingHunk, ReviewTarget } from '../service.ts'
import { afterUndo } from '../text/hunks.ts'
import { contentAfterUndo, hunksOf, isPending, select, settled, withHunks, withoutHunks, type Entry } from './entry.ts'
import { advance, hunkIdsOnlyIn, sameHunksIn, versionsIn, type Entries, type TrackedFile } from './tracked-file.ts'

/** The hunks to decide in each entry that has a part in a decision. An entry with no diff has none, and goes as a whole. */
type Choice = ReadonlyMap<Entry, readonly PendingHunk[]>

export function afterKeep(file: TrackedFile, target: ReviewTarget): TrackedFile {
  const choice = choose(file, target)
  function kept(entry: Entry): Entry {
    const hunks = choice.get(entry)
    return hunks ? withoutHunks(entry, hunks) : entry
  }
  // Or it would be pending again when the user next takes it out and puts it back.
  function forgotten(entry: Entry): Entry {
    if (!entry.diff) return entry
    const same = [...choice].flatMap(([other, hunks]) => sameHunksIn(entry, other, hunks))
    return withoutHunks(entry, same)
  }
  const isWhole = choice.has(file.disk) && !file.disk.diff
  const past = isWhole ? [] : file.past.map(forgotten).filter(isPending)
  return { disk: kept(file.disk), buffer: file.buffer && kept(file.buffer), past }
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

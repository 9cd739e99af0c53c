/** Turns what a snapshot saw during a command into the changes that are the command's, and notes on the rest. */
import { createHash } from 'node:crypto'
import { constants } from 'node:fs'
import { dirname, join } from 'node:path'
import { statOf } from '../../base/disk.ts'
import { ReinsError } from '../../base/errors.ts'
import {
  deletionsFirst,
  involvesLink,
  linkTo,
  mapInBatches,
  sameContent,
  sameMode,
  type Contents,
} from '../contents.ts'
import type { Change, Content } from '../service.ts'
import { folderOf } from './ignore-rules.ts'
import type { OtherWriters } from './journal.ts'
import type { Difference, FileState, Recording, Snapshot } from './snapshot.ts'

const MAX_CHANGED_FILES = 5000
const NAMES_SHOWN = 5

const GAPS = {
  unread: 'Too large or unreadable, so not recorded',
  missed: 'Changed earlier with no notice from the system, so not recorded',
  byOthers: 'Saved by you or another session while a command ran, so not counted as its change',
  swapped: 'A folder and a link changed places, which was not recorded',
  movedIn: 'Moved in from an ignored folder or from outside, so left in place',
}

export interface CommandChanges {
  readonly changes: Change[]
  /** What may have changed beyond them, and why it was not recorded. */
  readonly gaps: string[]
}

export interface RecordedFolder {
  readonly folder: string
  readonly snapshot: Snapshot
  readonly recording: Recording
}

interface Candidate extends Change {
  readonly name: string
  readonly states: Difference
}

export async function changesOf(
  recorded: RecordedFolder,
  others: OtherWriters,
  contents: Contents,
): Promise<CommandChanges> {
  const { folder, recording } = recorded
  const { loaded, unread } = await load(recorded, contents)
  const gaps: string[] = []
  let candidates = loaded
  function report(why: string, names: string[]): void {
    const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : ''
    if (names.length) gaps.push(`${why}: ${names.toSorted().slice(0, NAMES_SHOWN).join(', ')}${more}.`)
  }
  function exclude(test: (candidate: Candidate) => boolean): string[] {
    const excluded = new Set(candidates.filter(test))
    candidates = candidates.filter(candidate => !excluded.has(candidate))
    return [...excluded].map(({ name }) => name)
  }
  const isByOthers = (path: string): boolean =>
    others.paths.has(path) || (path.length > folder.length && isByOthers(dirname(path)))

  report(GAPS.unread, unread)
  const swaps = swappedFolders(candidates)
  const missed = new Set(recording.missed)
  const unreported = exclude(({ name }) => missed.has(name))
  report(GAPS.missed, unreported)
  const byOthers = exclude(({ path }) => isByOthers(path))
  report(GAPS.byOthers, byOthers)
  exclude(({ name }) => swaps.some(link => `${name}/`.startsWith(link)))
  report(GAPS.swapped, swaps)

  const moves = movesAmong(candidates, recording)
  // Rewind would delete the only copy of a file that is older than the command and was not covered before it.
  const restorable = new Set([...recording.differences.values()].map(({ before }) => before?.content && before.ino))
  const remaining = new Set(candidates)
  for (const candidate of loaded) if (!remaining.has(candidate)) restorable.delete(candidate.states.before?.ino)
  const older = exclude(candidate => {
    if (candidate.before || moves.has(candidate) || restorable.has(candidate.states.after?.ino)) return false
    return !isNew(candidate, recording)
  })
  const movedIn = older.filter(name => !recording.newRulesIn.some(prefix => name.startsWith(prefix)))
  report(GAPS.movedIn, movedIn)

  const changes = candidates.map(candidate => ({
    path: candidate.path,
    before: candidate.before,
    after: candidate.after,
    movedFrom: moves.get(candidate),
    shared: others.stillRunning || undefined,
  }))
  return { changes: deletionsFirst(changes), gaps }
}

/** Gives the files that do differ, in the order of their names. */
async function load(recorded: RecordedFolder, contents: Contents): Promise<{ loaded: Candidate[]; unread: string[] }> {
  const { folder, snapshot, recording } = recorded
  const differences = [...recording.differences].filter(([, { before, after }]) => before !== after)
  const unread: string[] = []
  let count = 0

  async function contentOf(path: string, state: FileState | undefined, mask = 0): Promise<Content | null | undefined> {
    if (!state) return null
    const bytes = await snapshot.read(state)
    if (!bytes) return undefined
    if ((state.mode & constants.S_IFMT) === constants.S_IFLNK) return linkTo(bytes)
    return contents.fromBytes(path, bytes, state.mode & 0o7777 & ~mask)
  }

  differences.sort(([a], [b]) => (a < b ? -1 : 1))
  const loaded = await mapInBatches(differences, async ([name, states]) => {
    const path = join(folder, name)
    const before = await contentOf(path, states.before, states.after ? 0 : maskOfDeletedFolders(name, recorded))
    const after = await contentOf(path, states.after)
    if (before === undefined || after === undefined) {
      if (states.before?.ctimeMs !== states.after?.ctimeMs) unread.push(name)
      return []
    }
    if (sameContent(before, after) && sameMode(before, after)) return []
    count++
    if (count > MAX_CHANGED_FILES) {
      const limit = MAX_CHANGED_FILES.toLocaleString('en-US')
      throw new ReinsError('TOO_MANY_CHANGES', `One of them changed more than ${limit} files.`)
    }
    return [{ name, path, states, before, after }]
  })
  return { loaded: loaded.flat(), unread }
}

/** Folders that went with a file come back open to all, so the file takes over what they kept out. */
function maskOfDeletedFolders(name: string, { folder, snapshot }: RecordedFolder): number {
  let mask = 0
  for (let parent = folderOf(name); parent && !statOf(join(folder, parent)); parent = folderOf(parent)) {
    const mode = snapshot.folderModes.get(parent) ?? 0o777
    if (!(mode & 0o010)) mask |= 0o070
    if (!(mode & 0o001)) mask |= 0o007
  }
  return mask
}

/** The links that were a folder, or the reverse, each with a final slash. */
function swappedFolders(candidates: readonly Candidate[]): string[] {
  return candidates
    .filter(involvesLink)
    .map(({ name }) => `${name}/`)
    .filter(link => candidates.some(({ name }) => name.startsWith(link)))
}

/** For each file that was moved, the path that it had. It is known by its inode, or else by its bytes. */
function movesAmong(candidates: readonly Candidate[], recording: Recording): Map<Candidate, string> {
  const deleted = new Map<number | string | undefined, Candidate>()
  const moves = new Map<Candidate, string>()
  const taken = new Set<Candidate>()
  for (const candidate of candidates.filter(({ after }) => !after)) {
    deleted.set(candidate.states.before?.ino, candidate).set(hashOf(candidate.before), candidate)
  }
  if (!deleted.size) return moves
  for (const candidate of candidates.filter(({ before }) => !before)) {
    const sameInode = deleted.get(candidate.states.after?.ino)
    const sameBytes = deleted.get(hashOf(candidate.after))
    // A new file may have been given the inode of a deleted one.
    const source = sameInode && !isNew(candidate, recording) ? sameInode : sameBytes
    if (!source || taken.has(source)) continue
    taken.add(source)
    moves.set(candidate, source.path)
  }
  return moves
}

function hashOf(content: Content | null): string {
  return createHash('sha256')
    .update(content?.bytes ?? '')
    .digest('hex')
}

/** A new name for a file that has others is new too, since deleting it loses nothing. */
function isNew({ path }: Candidate, { startedAt }: Recording): boolean {
  const stats = statOf(path)
  if (!stats) return true
  return (stats.birthtimeMs || stats.ctimeMs) >= startedAt || (stats.nlink > 1 && stats.ctimeMs >= startedAt)
}

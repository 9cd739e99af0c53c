/** A file with unsaved text has two versions, which change apart: tools and the user write the buffer, and commands the disk. */
import { splitLines } from '../base/line-diff.ts'
import type { Transition } from './events.ts'
import type { Change, Content } from './service.ts'
import { clustersOf, editsBetween, withoutCr } from './text/lines.ts'

export interface Versions {
  readonly disk: Content | null
  /** Undefined if the file has no unsaved text. */
  readonly buffer?: Content | undefined
}

export function unsavedText(text: string): Content {
  return { bytes: undefined, file: { text, version: '', encoding: 'utf8', bom: false, unsaved: true } }
}

/** The file's versions on one side of a change. */
export function versionsAt(change: Change, side: keyof Transition<Content>): Versions {
  const own = change[side]
  if (!own?.file?.unsaved) return { disk: own, buffer: change.other?.[side] ?? undefined }
  return { disk: change.other?.[side] ?? null, buffer: own }
}

/**
 * Whether `current` grew from the buffer of an earlier moment, as after a save, and not from its disk, as after a revert.
 * Nothing records which happened, since Reins may not have been running. It shows in the lines where the two differed.
 */
export function comesFromBuffer(current: Content | null, earlier: Versions, isHidden: boolean): boolean {
  const text = current?.file?.text
  const disk = earlier.disk?.file?.text
  const buffer = earlier.buffer?.file?.text
  if (text === undefined || buffer === undefined) return false
  if (disk === buffer) return !isHidden
  if (text === disk) return false
  if (text === buffer || disk === undefined) return true
  const base = splitLines(disk)
  const unsaved = editsBetween(base, splitLines(buffer), withoutCr)
  const since = editsBetween(base, splitLines(text), withoutCr)
  return clustersOf(unsaved, since).some(({ left, right }) => left.length && right.length)
}

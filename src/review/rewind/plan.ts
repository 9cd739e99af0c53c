/** Works out what each file holds once some logged changes are taken back, and all that others did to it is not. */
import { readlink } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { contains } from '../../capabilities/fs/service.ts'
import { messageOf } from '../../base/errors.ts'
import { splitLines } from '../../base/line-diff.ts'
import {
  involvesLink,
  mapInBatches,
  restrictedMode,
  sameContent,
  sameMode,
  textIn,
  type Contents,
} from '../contents.ts'
import type { FileVersion, LoggedChange, Transition } from '../events.ts'
import type { Change, ConflictChoice, Content } from '../service.ts'
import { sameLines, terminated } from '../text/lines.ts'
import { merge, preferOurs } from '../text/merge.ts'
import { comesFromBuffer, type Versions } from '../versions.ts'

export interface PlannedChange extends Change {
  readonly conflict: boolean
  /** False if keeping the other side of a conflict leaves nothing to do. */
  readonly differs: boolean
  /** It is about the link at the path, and not what that leads to. */
  readonly linkItself: boolean
  readonly isShared: boolean
}
export interface Plan {
  readonly changes: PlannedChange[]
  readonly gaps: string[]
}

type Step = Pick<LoggedChange, 'before' | 'after' | 'other' | 'shared'>

const IN_GIT = /(?:^|[/\\])\.git(?:[/\\]|$)/i

export async function planReversal(
  logged: readonly LoggedChange[],
  onConflict: ConflictChoice,
  contents: Contents,
): Promise<Plan> {
  const gaps: string[] = []
  const byPath = new Map<string, Step[]>()
  for (const change of logged) byPath.set(change.path, [...(byPath.get(change.path) ?? []), change])
  const swapped = await swappedFolders(logged)
  const planned = await mapInBatches([...byPath], async ([path, changes]) => {
    try {
      const swap = swapped.find(folder => contains(folder, path))
      if (swap !== undefined) gaps.push(`${swap} is left alone, since a folder and a link changed places there.`)
      else if (IN_GIT.test(path)) gaps.push(`${path} belongs to Git, and is left alone.`)
      else return await planFile(path, changes, onConflict, contents)
    } catch (error) {
      gaps.push(`${path} cannot be restored. ${messageOf(error)}`)
    }
    return undefined
  })
  return {
    gaps,
    changes: planned.filter(change => change !== undefined).filter(({ differs, conflict }) => differs || conflict),
  }
}

/** The paths that were a folder at one time and a link at another, and where they lead. One file has two names there, so deleting either may lose it. */
async function swappedFolders(logged: readonly LoggedChange[]): Promise<string[]> {
  const links = logged
    .filter(involvesLink)
    .map(({ path }) => path)
    .filter(link => logged.some(({ path }) => path !== link && contains(link, path)))
  const targets = await Promise.all(
    links.map(async link => resolve(dirname(link), await readlink(link).catch(() => link))),
  )
  return [...links, ...targets]
}

/** Changes with nothing between them become one step, so what they did and took back again cannot conflict. */
function stepsOf(changes: readonly Step[]): Step[] {
  const steps: Step[] = []
  for (const change of changes) {
    const last = steps.at(-1)
    if (last && continues(change, last)) {
      const other = last.other && change.other && { before: last.other.before, after: change.other.after }
      steps[steps.length - 1] = { ...last, after: change.after, ...(other && { other }) }
    } else {
      steps.push(change)
    }
  }
  return steps
}

function continues(step: Step, last: Step): boolean {
  const same = (a: FileVersion | null | undefined, b: FileVersion | null | undefined): boolean =>
    a?.blob === b?.blob && a?.unsaved === b?.unsaved
  if (step.shared !== last.shared || Boolean(step.other) !== Boolean(last.other)) return false
  // If the file is back, as after an Undo, it still holds the edits from before it was deleted.
  if (last.before && !step.after) return false
  return same(last.after, step.before) && same(last.other?.after, step.other?.before)
}

async function planFile(
  path: string,
  changes: readonly Step[],
  onConflict: ConflictChoice,
  contents: Contents,
): Promise<PlannedChange> {
  const linkItself = changes.some(involvesLink)
  const now = await contents.versions(path, linkItself)
  const reversal = new Reversal(path, stepsOf(changes), onConflict, contents)
  const wanted = await contents.fitted(path, now, {
    disk: await reversal.of(now.disk, now.buffer !== undefined),
    buffer: now.buffer && (await reversal.of(now.buffer, false)),
  })
  const actual = now.disk && !now.disk.link ? await contents.modeOf(path) : undefined
  const disk = {
    before: now.disk && { ...now.disk, mode: actual },
    after: wanted.disk && { ...wanted.disk, mode: wanted.disk.link ? undefined : modeBefore(changes, actual) },
  }
  const buffer = now.buffer && { before: now.buffer, after: wanted.buffer ?? null }
  const { conflict, isShared } = reversal
  const file = { path, conflict, isShared, linkItself, differs: differs(disk) || differs(buffer) }
  // The version that a preview should show comes first.
  const showsBuffer = buffer && differs(buffer) && Boolean(disk.before) === Boolean(disk.after)
  return showsBuffer ? { ...file, ...buffer, other: disk } : { ...file, ...disk, other: buffer }
}

function differs(transition: Transition<Content> | undefined): boolean {
  if (!transition) return false
  return !sameContent(transition.before, transition.after) || !sameMode(transition.before, transition.after)
}

/** Takes the steps of one file back from each of its versions, and notes the conflicts on the way. */
class Reversal {
  conflict = false
  isShared = false
  private readonly path: string
  private readonly steps: readonly Step[]
  private readonly keeps: boolean
  private readonly contents: Contents

  constructor(path: string, steps: readonly Step[], onConflict: ConflictChoice, contents: Contents) {
    this.path = path
    this.steps = steps
    this.keeps = onConflict === 'keep'
    this.contents = contents
  }

  /** `isHidden` says that this is the disk under an unsaved buffer. */
  async of(current: Content | null, isHidden: boolean): Promise<Content | null> {
    let state = current
    for (const step of this.steps.toReversed()) {
      const transition = await this.transitionFor(state, step, isHidden)
      if (transition) state = await this.without(state, transition, step)
    }
    return state
  }

  /** What the step did to the version that `state` grew from. */
  private async transitionFor(
    state: Content | null,
    step: Step,
    isHidden: boolean,
  ): Promise<Transition<Content> | undefined> {
    const own = await this.load(step)
    const isBuffer = step.before?.unsaved ?? step.after?.unsaved
    if (!step.other) return isBuffer && isHidden ? undefined : own
    const other = await this.load(step.other)
    const [disk, buffer] = isBuffer ? [other, own] : [own, other]
    const then: Versions = { disk: disk.after, buffer: buffer.after ?? undefined }
    return comesFromBuffer(state, then, isHidden) ? buffer : disk
  }

  private async without(
    state: Content | null,
    { before, after }: Transition<Content>,
    { shared }: Step,
  ): Promise<Content | null> {
    if (shared && !sameContent(state, before)) {
      this.isShared = true
      if (this.choose(true, false)) return state
    }
    if (sameContent(state, after) || sameContent(state, before)) return before
    if (sameContent(before, after)) return state
    const old = textIn(before)
    if (!state?.file || !after?.file || old === undefined) return this.choose(state, before)

    const lines = merge(splitLines(after.file.text), splitLines(state.file.text), splitLines(old), sides => {
      const kept = preferOurs(sides)
      return sameLines(kept, sides.theirs) ? kept : this.choose(kept, sides.theirs)
    })
    const content = await this.contents.fromText(this.path, terminated(lines).join(''), state)
    if (before) return content
    return lines.length ? this.choose(content, null) : null
  }

  private choose<T>(ours: T, theirs: T): T {
    this.conflict = true
    return this.keeps ? ours : theirs
  }

  private async load(versions: Transition<FileVersion>): Promise<Transition<Content>> {
    const { contents, path } = this
    const [before, after] = await Promise.all([
      contents.load(path, versions.before),
      contents.load(path, versions.after),
    ])
    return { before, after }
  }
}

/** A mode that none of the changes touched is the user's to keep. A file that has to be made anew gets the last one known. */
function modeBefore(changes: readonly Step[], actual: number | undefined): number | undefined {
  const mode = changes.find(
    ({ before, after }) => before?.mode !== undefined && (!after || after.link === true || !sameMode(before, after)),
  )?.before?.mode
  const known = changes.flatMap(({ before, after }) => [before?.mode, after?.mode]).filter(each => each !== undefined)
  if (actual === undefined) return mode ?? known.at(-1)
  if (mode === undefined) return undefined
  return restrictedMode(mode, changes.findLast(({ after }) => after?.mode !== undefined)?.after?.mode, actual)
}

/** Works out what each file holds once some logged changes are taken back, and all that others did to it is not. */
import { readlink } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { contains } from '../../capabilities/fs/service.ts'
import { messageOf } from '../../base/errors.ts'
import { splitLines } from '../../base/line-diff.ts'
import { involvesLink, mapInBatches, restrictedMode, sameContent, sameMode, type Contents } from '../contents.ts'
import type { LoggedChange } from '../events.ts'
import type { Change, ConflictChoice } from '../service.ts'
import { terminated } from '../text/lines.ts'
import { merge } from '../text/merge.ts'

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

type Step = Pick<LoggedChange, 'before' | 'after' | 'shared'>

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
    const continuesLast = last && last.shared === change.shared && last.after?.blob === change.before?.blob
    if (continuesLast) steps[steps.length - 1] = { ...change, before: last.before }
    else steps.push(change)
  }
  return steps
}

async function planFile(
  path: string,
  changes: readonly Step[],
  onConflict: ConflictChoice,
  contents: Contents,
): Promise<PlannedChange> {
  const linkItself = changes.some(involvesLink)
  const current = await contents.read(path, linkItself)
  let state = current
  let conflict = false
  let isShared = false
  const choose = <T>(ours: T, theirs: T): T => {
    conflict = true
    return onConflict === 'keep' ? ours : theirs
  }
  for (const step of stepsOf(changes).toReversed()) {
    const [before, after] = await Promise.all([contents.load(path, step.before), contents.load(path, step.after)])
    if (step.shared && !sameContent(state, before)) {
      isShared = true
      if (choose(true, false)) continue
    }
    if (sameContent(state, after) || sameContent(state, before)) state = before
    else if (sameContent(before, after)) continue
    else if (!state?.file || !before?.file || !after?.file) state = choose(state, before)
    else {
      const [base, ours, theirs] = [
        splitLines(after.file.text),
        splitLines(state.file.text),
        splitLines(before.file.text),
      ]
      const text = terminated(merge(base, ours, theirs, sides => choose(sides.ours, sides.theirs))).join('')
      state = await contents.fromText(path, text, state)
    }
  }
  const actual = current && !current.link ? await contents.modeOf(path) : undefined
  const after = state && { ...state, mode: state.link ? undefined : modeBefore(changes, actual) }
  const before = current && { ...current, mode: actual }
  return {
    path,
    before,
    after,
    conflict,
    isShared,
    linkItself,
    differs: !sameContent(before, after) || !sameMode(before, after),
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

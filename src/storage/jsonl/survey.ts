/** Finds the logs of a root that may have changed, from the writers' marks and the revisions of its folders. It looks at no log. */
import { statSync } from 'node:fs'
import { sep } from 'node:path'
import { attempt } from '../../base/errors.ts'
import type { Survey } from '../backend.ts'
import { namesIn, revisionOf } from '../files.ts'
import { readMarks } from './marks.ts'
import { decodeId, isProject } from './paths.ts'

interface State {
  readonly revision: string | null
  readonly marks: string
  /** With the names in each as one text, which costs next to nothing to read while it is not needed. */
  readonly projects: Readonly<Record<string, readonly [revision: string | null, names: string]>>
}

export function survey(root: string, earlier: unknown): Survey {
  const known = earlier as State | undefined
  // Each revision is taken before what it vouches for is read.
  const revision = folderRevision(root)
  const marks = readMarks(root, known?.marks)
  const before = revision !== null && revision === known?.revision && marks.folders ? known.projects : undefined
  const changed = before ? (marks.folders ?? []) : []
  const states = (before ? Object.keys(before) : namesIn(root).filter(isProject)).map(project => {
    const [old, now] = [before?.[project], folderRevision(root + sep + project)]
    if (now !== null && now === old?.[0]) return [project, old] as const
    const names = namesIn(root + sep + project)
    const gone = new Set(old?.[1] ? old[1].split('/') : [])
    for (const name of names) if (!gone.delete(name)) changed.push(name)
    for (const name of gone) changed.push(name)
    return [project, [now, names.join('/')]] as const
  })
  const state: State = { revision, marks: marks.cursor, projects: Object.fromEntries(states) }
  return { state, ids: changed.map(decodeId), sufficient: before !== undefined }
}

/** Null while another change could still get the same time. File systems count in a few milliseconds, or in up to two whole seconds. */
function folderRevision(path: string): string | null {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }))
  if (!stats) return 'none'
  return Math.abs(Date.now() - stats.ctimeMs) < (stats.ctimeMs % 1000 ? 50 : 2000) ? null : revisionOf(stats)
}

/** Turns a session's rights, one command's grants and what the workspace holds into that command's layout. */
import { contains, type FileSystem } from '../../capabilities/fs/service.ts'
import type { Places } from '../places.ts'
import type { Opening } from './git.ts'
import { TEMP_FOLDERS, under, type Layout } from './layout.ts'
import type { Landmark } from './lookout.ts'

export interface Situation extends Pick<Layout, 'cwd' | 'temp' | 'network' | 'visible' | 'links' | 'copies'> {
  readonly places: Places
  readonly landmarks: readonly Landmark[]
  readonly repositories: readonly Opening[]
  /** The granted folders and files that are to be writable, the workspace among them unless the session is read-only. */
  readonly writable: readonly string[]
  /** The guarded paths and the secrets that the user has approved. A grant of a folder that merely holds some does not open them. */
  readonly unguarded: readonly string[]
  readonly unmasked: readonly string[]
}

export async function arrange(
  { cwd, temp, network, places, repositories, links, copies, unguarded, unmasked, ...situation }: Situation,
  fs: FileSystem,
): Promise<Layout> {
  const landmarks = (await Promise.all(situation.landmarks.map(landmark => target(landmark, fs)))).flat()
  const writable = [
    ...situation.writable,
    ...(under(situation.writable, places.roots[0] ?? '') ? repositories.flatMap(opening => opening.writable) : []),
  ]

  const shown = [...places.roots, ...places.shared, ...unmasked]
  const visible = [...new Set([...situation.visible, ...shown])].filter(path => !under(['/proc', '/dev'], path))
  const readable = [...visible, ...writable]
  // Even the whole disk comes without the folders in which other programs keep their sockets.
  const inSight = (path: string): boolean =>
    under(under([...TEMP_FOLDERS, '/run'], path) ? readable.filter(folder => folder !== '/') : readable, path)
  const hidden = landmarks.filter(
    ({ role, path, real }) =>
      role !== 'guarded' && inSight(real) && (role === 'socket' || (!under(unmasked, path) && !under(unmasked, real))),
  )
  const masks = new Map(hidden.map(({ real, kind }) => [real, kind === 'folder']))
  // What lies in a masked folder needs no mask of its own, unless it is in a part that is shown again.
  const covered = (path: string): boolean =>
    [...masks.keys()].some(
      outer =>
        outer !== path &&
        contains(outer, path) &&
        !shown.some(inner => contains(outer, inner) && contains(inner, path)),
    )
  const masked = [...masks].filter(([path]) => !covered(path)).map(([path, folder]) => ({ path, folder }))

  const guards = landmarks
    .filter(({ role, path, real }) => role === 'guarded' && !under(unguarded, path) && !under(unguarded, real))
    .map(({ real }) => real)
  const kept = repositories.flatMap(opening => opening.guarded).filter(path => !under(unguarded, path))
  const keptAnyway = (path: string): boolean =>
    kept.some(
      outer =>
        outer !== path &&
        contains(outer, path) &&
        !writable.some(inner => contains(outer, inner) && contains(inner, path)),
    )
  const guarded = [...new Set([...guards, ...kept])].filter(
    path => under(writable, path) && !masks.has(path) && !covered(path) && !keptAnyway(path),
  )
  // A mount of its own would keep git from replacing its config by a rename.
  const outermost = writable.filter(
    path =>
      !writable.some(outer => outer !== path && contains(outer, path)) ||
      under(guarded, path) ||
      under([...masks.keys()], path),
  )
  return {
    cwd,
    home: places.home,
    temp,
    network,
    visible,
    links,
    writable: [...new Set(outermost)],
    guarded,
    masked,
    copies,
  }
}

/** What a link leads to is what gets protected. One that leads nowhere, or to a device, needs nothing. */
async function target(landmark: Landmark, fs: FileSystem): Promise<Landmark[]> {
  if (landmark.kind !== 'link') return [landmark]
  const kind = (await fs.stat(landmark.real).catch(() => undefined))?.kind
  return kind === 'file'
    ? [{ ...landmark, kind }]
    : kind === 'directory' && landmark.role === 'guarded'
      ? [{ ...landmark, kind: 'folder' }]
      : []
}

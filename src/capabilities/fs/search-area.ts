/** Where a search looks, worked out from its arguments alone, so that policy can judge it first. */
import { isAbsolute, join, sep } from 'node:path'
import type { GrepArgs } from './inputs.ts'

type Filters = Pick<GrepArgs, 'exclude' | 'type' | 'no_ignore'>

/** `glob` is matched against paths from each of `paths`, or with `anyDepth` against names. */
export interface Area extends Filters {
  readonly paths: readonly string[]
  readonly glob: string | undefined
  readonly anyDepth: boolean
}

/** With no `path`, a session of this workspace searches all its folders. */
export function areaOf(
  { path, paths = [], exclude, type, no_ignore }: Filters & Pick<GrepArgs, 'path' | 'paths'>,
  glob: string | undefined,
  cwd: string | undefined,
  roots: readonly string[],
): Area {
  const filters = { exclude, type, no_ignore }
  if (glob && (isAbsolute(glob) || /^(~|\.\.)\//.test(glob))) {
    // A glob such as `/srv/app/*.ts` or `../lib/**` names a folder of its own.
    const [, base = '', rest] = /^([^*?{]*(?:\/|$))?(.*)$/s.exec(glob.replaceAll(sep, '/')) ?? []
    return { ...filters, paths: [glob.startsWith('..') ? join(path ?? '', base) : base], glob: rest, anyDepth: false }
  }
  const named = path ? [path, ...paths] : paths
  const workspace = cwd !== undefined && roots.includes(cwd) ? roots : ['.']
  return { ...filters, paths: named.length ? named : workspace, glob, anyDepth: !glob?.includes('/') }
}

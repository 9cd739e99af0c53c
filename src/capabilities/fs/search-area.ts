/** Where a search looks, worked out from its arguments alone, so that policy can judge it first. */
import { isAbsolute, join, sep } from 'node:path'

/** `glob` is matched against paths from each of `paths`, or with `anyDepth` against names. */
export interface Area {
  readonly paths: readonly string[]
  readonly glob: string | undefined
  readonly anyDepth: boolean
}

/** With no `path`, a session of this workspace searches all its folders. */
export function areaOf(
  path: string | undefined,
  glob: string | undefined,
  cwd: string | undefined,
  roots: readonly string[],
): Area {
  if (!glob || !(isAbsolute(glob) || /^(~|\.\.)\//.test(glob))) {
    return {
      paths: path ? [path] : cwd !== undefined && roots.includes(cwd) ? roots : ['.'],
      glob,
      anyDepth: !glob?.includes('/'),
    }
  }
  // A glob such as `/srv/app/*.ts` or `../lib/**` names a place of its own.
  const [, base = '', rest] = /^([^*?{]*(?:\/|$))?(.*)$/s.exec(glob.replaceAll(sep, '/')) ?? []
  return { paths: [glob.startsWith('..') ? join(path ?? '', base) : base], glob: rest, anyDepth: false }
}

/** How paths are shown. */
import { sep } from 'node:path'
import { contains } from './service.ts'

/** The way from `folder` to `path` with `/` between its parts, or undefined if the path lies outside. */
export function relativeTo(folder: string, path: string): string | undefined {
  return contains(folder, path)
    ? path.slice(folder.length + (folder.endsWith(sep) ? 0 : 1)).replaceAll(sep, '/')
    : undefined
}

/** Relative inside the session's directory, else absolute. Either can be given back to a tool. */
export function shownPath(path: string, cwd: string | undefined): string {
  const way = cwd === undefined ? undefined : relativeTo(cwd, path)
  return way && !/^~(\/|$)/.test(way) ? way : path
}

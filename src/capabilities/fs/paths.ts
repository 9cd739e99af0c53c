/** Which paths are shown, and how. */
import { sep } from 'node:path'
import type { Agent } from '../../agent/service.ts'
import { contains, type PathTest } from './service.ts'

/** `path` relative to `folder`, with `/` between its parts, or undefined if the path lies outside. */
export function relativeTo(folder: string, path: string): string | undefined {
  return contains(folder, path)
    ? path.slice(folder.length + (folder.endsWith(sep) ? 0 : 1)).replaceAll(sep, '/')
    : undefined
}

/** Relative inside the session's directory, else absolute. Either can be given back to a tool. */
export function shownPath(path: string, cwd: string | undefined): string {
  const relative = cwd === undefined ? undefined : relativeTo(cwd, path)
  return relative && !/^~(\/|$)/.test(relative) ? relative : path
}

/** Tests a real path for whether policy keeps it out of listings. */
export function hiddenFrom(agent: Agent): Promise<PathTest> {
  return agent.events.waterfall('fs/hidden', agent, () => Promise.resolve<PathTest>(() => false))
}

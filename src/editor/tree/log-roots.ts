/** Finds the logs of this editor's other workspaces, so that they do not depend on the registry that lists them. */
import { readdir, stat } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type {} from '../../history/workspace/service.ts'
import { ignoreMissing, messageOf } from '../../base/errors.ts'
import type {} from '../../storage/service.ts'

/** This window lists them even if the registry cannot be read, and records them for the terminal, again if the registry is lost. */
export function keepLogRootsKnown(ctx: Context, storageDir: string): void {
  const warn = (error: unknown): string[] => {
    ctx.logger.warn('%s', messageOf(error))
    return []
  }
  const scan = (): Promise<string[]> => siblingLogRoots(storageDir, ctx.sessionPersistence.root).catch(warn)
  let found: Promise<string[]> | undefined
  const record = (): void => {
    found = scan()
    found.then(roots => ctx.workspaceRegistry.addLogRoots(roots)).catch(warn)
  }
  ctx.on('session-persistence/roots', async roots => {
    found ??= scan()
    for (const root of await found) roots.add(root)
  })
  ctx.on('app/ready', record)
  ctx.on('workspace/changed', items => {
    if (!items.length) record()
  })
}

/** `root` lies in `storageDir`, which is `<workspaceStorage>/<workspace>/<extension>`. */
async function siblingLogRoots(storageDir: string, root: string): Promise<string[]> {
  const own = dirname(storageDir)
  const inside = relative(own, root)
  if (!root.startsWith(storageDir)) return []
  const workspaces = (await readdir(dirname(own)).catch(ignoreMissing)) ?? []
  const candidates = workspaces.map(workspace => join(dirname(own), workspace, inside))
  const stats = await Promise.allSettled(candidates.map(path => stat(path)))
  return candidates.filter((_, at) => stats[at]?.status === 'fulfilled')
}

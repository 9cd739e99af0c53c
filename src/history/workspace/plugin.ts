/** The `workspace` row: provides `ctx.workspaceRegistry`, and tells persistence where other windows keep their logs. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { messageOf } from '../../base/errors.ts'
import { lazy } from '../../base/lazy.ts'

export const name = 'workspace'
export const inject = ['app', 'sessions', 'sessionPersistence', 'storageDomain']

export function apply(ctx: Context): void {
  const registry = lazy(async () => new (await import('./registry.ts')).Registry(ctx))
  ctx.provide(
    'workspaceRegistry',
    registry.methods(
      'create',
      'get',
      'list',
      'delete',
      'insertBefore',
      'resolveByPath',
      'adopt',
      'archiveSession',
      'unarchiveSession',
      'addLogRoots',
      'watch',
    ),
  )

  let recording: Promise<unknown> | undefined
  ctx.on('session-persistence/created', (_, root) => {
    if (root === join(ctx.app.home, 'sessions')) return
    recording = ctx.workspaceRegistry.addLogRoots([root]).catch((error: unknown) => {
      ctx.logger.warn('Other windows will not find the sessions in %s: %s', root, messageOf(error))
    })
  })
  ctx.on('app/shutdown', async () => {
    await recording
  })
  ctx.on('session-persistence/roots', async roots => {
    // A registry that cannot be read must not hide the logs that are within reach. Whoever lists workspaces reports it.
    for (const root of await (await registry.get()).logRoots().catch(() => [])) roots.add(root)
  })
}

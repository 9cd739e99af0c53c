/** The `sessions-tree` row: the Sessions and Archived views, and their commands. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { messageOf } from '../../base/errors.ts'
import type {} from '../service.ts'
import { archive, rename, unarchive } from './actions.ts'
import { keepLogRootsKnown } from './log-roots.ts'
import { searchSessions } from './search.ts'
import { GROUPING, Views } from './views.ts'

export const name = 'sessions-tree'
export const inject = [
  'app',
  'editor',
  'agents',
  'sessionFeed',
  'sessionPersistence',
  'sessionQuery',
  'sessionTitle',
  'workspaceRegistry',
]

export function apply(ctx: Context): void {
  const { editor } = ctx
  const group = (on: boolean) => (): Thenable<void> => {
    const settings = vscode.workspace.getConfiguration()
    return settings.update(GROUPING, on, settings.inspect(GROUPING)?.workspaceValue === undefined)
  }
  ctx.provide('sessionViews', new Views(ctx))
  editor.command(ctx, 'reins.searchSessions', () => {
    searchSessions(ctx)
  })
  editor.command(ctx, 'reins.renameSession', (target: unknown) => rename(ctx, target))
  editor.command(ctx, 'reins.archiveSession', (target: unknown) => archive(ctx, target))
  editor.command(ctx, 'reins.unarchiveSession', (target: unknown) => unarchive(ctx, target))
  editor.command(ctx, 'reins.showSessionsFlat', group(false))
  editor.command(ctx, 'reins.showSessionsGrouped', group(true))
  ctx.on('app/ready', () => {
    ctx.workspaceRegistry.watch().catch((error: unknown) => {
      ctx.logger.warn('%s', messageOf(error))
    })
  })
  if (editor.extension.storageUri) keepLogRootsKnown(ctx, editor.extension.storageUri.fsPath)
}

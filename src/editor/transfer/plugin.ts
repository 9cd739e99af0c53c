/** The commands that fork, export and import sessions. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../service.ts'

export const name = 'editor-transfer'
export const inject = ['app', 'editor', 'sessionPersistence', 'sessionTransfer']

export function apply(ctx: Context): void {
  ctx.editor.command(ctx, 'reins.forkSession', async (...args: unknown[]) =>
    (await import('./commands.ts')).fork(ctx, args),
  )
  ctx.editor.command(ctx, 'reins.exportSession', async (...args: unknown[]) =>
    (await import('./commands.ts')).exportToFile(ctx, args),
  )
  ctx.editor.command(ctx, 'reins.importDsh', async () => (await import('./commands.ts')).importDsh(ctx))
}

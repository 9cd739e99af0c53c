/** The `session-transfer` row. It only wires: the work is loaded when first asked for. */
import type { Context } from '@deepseek-ai/cordis'
import type { SessionTransfer } from './service.ts'

export const name = 'session-transfer'
export const inject = ['app', 'sessions', 'sessionPersistence', 'storage']

export function apply(ctx: Context): void {
  const transfer: SessionTransfer = {
    fork: async (id, boundary) => (await import('./fork.ts')).forkSession(ctx, id, boundary),
    continueInCopy: id => transfer.fork(id),
    export: async (id, format) =>
      (await import('./export.ts')).exportSession(await ctx.sessionPersistence.inspect(id), format),
    import: async source => (await import('./import.ts')).importSessions(ctx, source),
  }
  ctx.provide('sessionTransfer', transfer)
}

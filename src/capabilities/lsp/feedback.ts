/** After every change by a tool, tells the model of the errors that it introduced. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { messageOf } from '../../base/errors.ts'
import type {} from '../fs/service.ts'
import type {} from './service.ts'

export const name = 'lsp-feedback'
export const inject = ['app', 'fs', 'lsp']

/** A model that reads a file and then pauses may be about to edit it. */
const PREPARE_AFTER_MS = 300

export function apply(ctx: Context): void {
  const { app, fs, lsp } = ctx
  const failed = (error: unknown): undefined => {
    ctx.logger.warn('The language servers could not check a file: %s', messageOf(error))
  }
  let timer: NodeJS.Timeout | undefined
  ctx.effect(() => () => {
    clearTimeout(timer)
  })
  ctx.on('fs/observed', (_, path, version) => {
    clearTimeout(timer)
    if (version !== undefined) timer = setTimeout(() => void lsp.prepare(path).catch(failed), PREPARE_AFTER_MS)
  })

  ctx.on('fs/changes', async (exec, paths, notes, next) => {
    const compare = await lsp.watch(paths, exec.signal).catch(failed)
    const changes = await next()
    if (!changes.length) return changes
    // The files have changed by now, so neither a stop nor a failed check may fail the call.
    const comparisons = (await compare?.().catch(failed)) ?? []
    const { report } = await import('./report.ts')
    notes.push(...(await report({ app, fs, lsp, exec }, changes, comparisons)))
    return changes
  })
}

/** The `review` row: `ctx.review`, for front ends in which the user can keep or undo changes. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type {} from '../../history/transfer/service.ts'
import { PendingReview } from './review.ts'

export const name = 'review'
export const inject = ['app', 'fs', 'blobs', 'storageDomain', 'sessions', 'sessionPersistence', 'agents']

const CLEAN_UP_DELAY_MS = 5 * 60_000

export function apply(ctx: Context): void {
  const review = new PendingReview(ctx)
  ctx.provide('review', review)
  ctx.on('review/changing', (cause, next) => review.around(cause, next))
  ctx.on('session/forked', header => review.forked(header))
  ctx.effect(() => review.followOtherWindows())
  ctx.on('app/shutdown', () => review.idle())
  ctx.effect(() => {
    const timer = setTimeout(() => {
      import('../cleanup.ts')
        .then(({ dropUnusedBlobs }) => dropUnusedBlobs(ctx))
        .catch((error: unknown) => {
          ctx.logger.warn(error)
        })
    }, CLEAN_UP_DELAY_MS).unref()
    return () => {
      clearTimeout(timer)
    }
  })
}

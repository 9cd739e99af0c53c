/** The `review` row: `ctx.review`, for front ends in which the user can keep or undo changes. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type {} from '../../history/transfer/service.ts'
import type {} from '../../orchestration/worktrees/service.ts'
import { PendingReview } from './review.ts'

export const name = 'review'
export const inject = ['app', 'fs', 'blobs', 'storageDomain', 'sessions', 'sessionPersistence', 'agents']

const CLEAN_UP_DELAY_MS = 5 * 60_000

export function apply(ctx: Context): void {
  const review = new PendingReview(ctx)
  ctx.provide('review', review)
  ctx.on('review/changing', (cause, next) => review.around(cause, next))
  ctx.on('session/forked', header => review.forked(header))
  // Review goes where the work has gone. Conflicts are resolved at their markers instead.
  ctx.on('worktree/applied', async ({ path, repository }, files, conflicts) => {
    for (const file of conflicts) await review.keep({ path: join(path, file) })
    await review.movedFiles(new Map(files.map(file => [join(path, file), join(repository, file)])))
  })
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

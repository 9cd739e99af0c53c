/** The provider of `ctx.worktrees`. It also gives a session whose worktree was removed a fresh one. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import { translatable } from '../../base/phrase.ts'
import type {} from '../../boot/service.ts'
import { FailureError, messageOf, ReinsError } from '../../base/errors.ts'
import { standIns } from '../../base/lazy.ts'
import { noticeMessage } from '../../session/messages.ts'
import { worktreeAt, type Worktree, type Worktrees } from './service.ts'

export const name = 'worktrees'
export const inject = ['app', 'agents', 'fs', 'subprocess']

const RESTORED = translatable('The worktree had been removed, and was made afresh from the main checkout.')

export function apply(ctx: Context): void {
  const load = async (): Promise<Worktrees> => {
    if (!ctx.app.trusted())
      throw new ReinsError('UNTRUSTED', 'Worktree sessions run git, so they need a trusted workspace.')
    return new (await import('./worktrees.ts')).GitWorktrees(ctx)
  }
  const worktrees: Worktrees = standIns(load, 'create', 'restore', 'list', 'status', 'apply', 'remove')
  ctx.provide('worktrees', worktrees)

  // Otherwise it would write into a bare folder, from which nothing can be applied.
  const restoreIfGone = async (worktree: Worktree): Promise<boolean> => {
    if (await ctx.fs.stat(join(worktree.path, '.git'))) return false
    await worktrees.restore(worktree).catch((error: unknown) => {
      throw new FailureError({
        code: 'NO_WORKTREE',
        message: `This session's worktree, ${worktree.path}, is gone and could not be made again. ${messageOf(error)}`,
      })
    })
    return true
  }
  ctx.on(
    'agent/pre-step',
    ({ agent, step, messages }, next) => {
      if (step !== 1 || !messages.length) return next()
      const worktree = worktreeAt(agent.session.header.cwd)
      if (!worktree) return next()
      return restoreIfGone(worktree).then(async restored => {
        const decision = await next()
        if (!restored || decision.kind !== 'enter') return decision
        const notice = noticeMessage(name, RESTORED, `${RESTORED} Read files again before you rely on them.`)
        return { ...decision, messages: [notice, ...decision.messages] }
      })
    },
    { prepend: true },
  )
}

/** The provider of `ctx.worktrees`. It also gives a session whose worktree was removed a fresh one. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import { translatable } from '../../base/phrase.ts'
import { foldersUpToRepository } from '../../boot/service.ts'
import { FailureError, messageOf, ReinsError } from '../../base/errors.ts'
import { standIns } from '../../base/lazy.ts'
import type {} from '../../policy/trust/service.ts'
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

  ctx.on('trust/collect', async (folder, found) => {
    const setup = await (await import('./setup.ts')).setupOf(ctx, foldersUpToRepository(folder).at(-1) ?? folder)
    if (setup) found.push(setup)
  })

  // Otherwise it would write into a bare folder, from which nothing can be applied. Gives what to tell the model.
  const restoreIfGone = async (worktree: Worktree, signal: AbortSignal): Promise<string | undefined> => {
    if (await ctx.fs.stat(join(worktree.path, '.git'))) return undefined
    const setupProblem = await worktrees.restore(worktree, signal).catch((error: unknown) => {
      throw new FailureError({
        code: 'NO_WORKTREE',
        message: `This session's worktree, ${worktree.path}, is gone and could not be made again. ${messageOf(error)}`,
      })
    })
    return [RESTORED, 'Read files again before you rely on them.', setupProblem ?? ''].join(' ').trimEnd()
  }
  ctx.on(
    'agent/pre-step',
    ({ agent, step, messages, signal }, next) => {
      if (step !== 1 || !messages.length) return next()
      const worktree = worktreeAt(agent.session.header.cwd)
      if (!worktree) return next()
      return restoreIfGone(worktree, signal).then(async restored => {
        const decision = await next()
        if (!restored || decision.kind !== 'enter') return decision
        const notice = noticeMessage(name, RESTORED, restored)
        return { ...decision, messages: [notice, ...decision.messages] }
      })
    },
    { prepend: true },
  )
}

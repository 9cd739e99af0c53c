/** The `file-history` row: records what sessions change, and provides `ctx.rewind`. It loads nothing until a file may change. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../agent/events.ts'
import type { Access } from '../agent/tools/service.ts'
import type {} from '../capabilities/fs/service.ts'
import { standIns } from '../base/lazy.ts'
import { onlyReads } from './commands/read-only.ts'
import { noticeFor } from './notice.ts'
import type { Recorder } from './recorder.ts'
import type { Rewind } from './service.ts'

export const name = 'file-history'
export const inject = ['app', 'fs', 'blobs', 'storageDomain', 'sessions', 'sessionPersistence', 'agents']

const mayWrite = (access: Access): boolean => access.kind === 'command' && !onlyReads(access.command)

export function apply(ctx: Context): void {
  let loading: Promise<Recorder> | undefined
  let tidying: Promise<void> | undefined
  const recorder = (): Promise<Recorder> => {
    tidying ??= import('./cleanup.ts')
      .then(({ dropOldFiles }) => dropOldFiles(ctx.app.home))
      .catch((error: unknown) => {
        ctx.logger.warn(error)
      })
    return (loading ??= import('./recorder.ts').then(({ Recorder }) => new Recorder(ctx)))
  }
  ctx.on('fs/change', async (exec, change, next) => (await recorder()).aroundEdit(exec, change, next))
  ctx.on('tools/execute', (exec, next) =>
    exec.access.some(mayWrite) ? recorder().then(loaded => loaded.aroundCommand(exec, next)) : next(),
  )
  ctx.on('agent/pre-step', ({ agent: { session }, step }, next) => {
    if (step > 1 || !session.last('reins/files-changed')) return next()
    return import('./backlog.ts')
      .then(({ logBacklog }) => logBacklog(ctx, session))
      .catch((error: unknown) => {
        ctx.logger.warn(error)
      })
      .then(next)
  })
  ctx.on('agent/pre-step', ({ agent, step }, next) => {
    const notice = noticeFor(agent.session)
    if (!notice) return next()
    return next().then(decision =>
      decision.kind === 'enter' && (step > 1 || decision.messages.length)
        ? { ...decision, messages: [notice, ...decision.messages] }
        : decision,
    )
  })
  ctx.on('app/shutdown', async () => {
    await Promise.all([tidying, (await loading)?.close()])
  })

  const rewinder = async (): Promise<Omit<Rewind, 'originOf'>> =>
    new (await import('./rewind/rewinder.ts')).Rewinder(ctx)
  const rewind: Rewind = {
    ...standIns(rewinder, 'preview', 'restoreFiles', 'undo', 'fork'),
    originOf: async (...args) => (await import('./origin.ts')).originOf(ctx, ...args),
  }
  ctx.provide('rewind', rewind)
}

/** The `file-history` row: records what sessions change, and provides `ctx.rewind`. It loads nothing until a file may change. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../agent/events.ts'
import type { Access } from '../agent/tools/service.ts'
import type {} from '../capabilities/fs/service.ts'
import { lazy, standIns } from '../base/lazy.ts'
import { noticeFor } from './notice.ts'
import type { Rewind } from './service.ts'

export const name = 'file-history'
export const inject = ['app', 'fs', 'blobs', 'storageDomain', 'sessions', 'sessionPersistence', 'agents']

const READER = /^\s*(?:cat|cd|echo|grep|head|ls|pwd|rg|tail|true|wc|which|git (?:blame|diff|log|show|status))(?:\s|$)/
const MAY_DO_MORE = /[<>`$(){}\\\n]|--(?:output|pre|ext-diff|hostname-bin)/

/** Whether a command plainly changes no file, and so need not be recorded. A doubt only costs a recording. */
export function isReadOnly(command: string): boolean {
  return !MAY_DO_MORE.test(command) && command.split(/&&|\|\||[;&|]/).every(part => READER.test(part))
}

const mayWrite = (access: Access): boolean => access.kind === 'command' && !isReadOnly(access.command)

export function apply(ctx: Context): void {
  function warn(error: unknown): void {
    ctx.logger.warn(error)
  }
  let cleaning: Promise<void> | undefined
  const recorder = lazy(() => {
    cleaning = import('./cleanup.ts').then(({ dropOldFiles }) => dropOldFiles(ctx.app.home)).catch(warn)
    return import('./recorder.ts').then(({ Recorder }) => new Recorder(ctx))
  })
  ctx.on('fs/change', async (exec, change, next) => (await recorder.get()).aroundEdit(exec, change, next))
  // The first snapshot overlaps whatever else a first command waits for, an approval among them.
  ctx.on(
    'tools/pre-execute',
    (exec, next) => {
      if (exec.access.some(mayWrite) && ctx.app.trusted())
        recorder
          .get()
          .then(loaded => loaded.warmUp(exec))
          .catch(warn)
      return next()
    },
    { prepend: true },
  )
  ctx.on('tools/execute', (exec, next) =>
    exec.access.some(mayWrite) ? recorder.get().then(loaded => loaded.aroundCommand(exec, next)) : next(),
  )
  ctx.on('agent/pre-step', ({ agent: { session }, step }, next) => {
    if (step > 1 || !session.last('reins/files-changed')) return next()
    const logging = import('./backlog.ts').then(({ logBacklog }) => logBacklog(ctx, session))
    return logging.catch(warn).then(next)
  })
  ctx.on('agent/pre-step', ({ agent, step }, next) => {
    const notice = noticeFor(agent.session)
    if (!notice) return next()
    return next().then(decision => {
      if (decision.kind !== 'enter' || (step <= 1 && !decision.messages.length)) return decision
      return { ...decision, messages: [notice, ...decision.messages] }
    })
  })
  ctx.on('app/shutdown', async () => {
    await Promise.all([cleaning, (await recorder.loaded)?.close()])
  })

  const rewinder = async (): Promise<Omit<Rewind, 'originOf'>> =>
    new (await import('./rewind/rewinder.ts')).Rewinder(ctx)
  const rewind: Rewind = {
    ...standIns(rewinder, 'preview', 'restoreFiles', 'undo', 'fork'),
    originOf: async (...args) => (await import('./origin.ts')).originOf(ctx, ...args),
  }
  ctx.provide('rewind', rewind)
}

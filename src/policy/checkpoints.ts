/** Durability checkpoints: nothing leaves the process until the log that explains it is on disk. A failed flush stops the turn. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../agent/events.ts'
import type {} from '../agent/tools/service.ts'
import type {} from '../llm/service.ts'
import type {} from '../session/service.ts'
import type { Session } from '../session/session.ts'

export const name = 'session-checkpoint-policy'
export const inject = ['sessions', 'llm', 'tools', 'sessionPersistence']

export function apply(ctx: Context): void {
  const { sessions } = ctx
  // A tool's failure is only a result for the model, so it is remembered, and ends the turn at the next checkpoint.
  const failures = new WeakMap<Session, { turn: number; error: unknown }>()
  const checkpoint = async (session: Session): Promise<void> => {
    const { turn, turnOpen } = session.position
    const failure = failures.get(session)
    if (turnOpen && failure?.turn === turn) throw failure.error
    try {
      await sessions.flush(session)
    } catch (error) {
      failures.set(session, { turn, error })
      throw error
    }
  }

  ctx.on('agent/pre-step', async ({ agent }, next) => {
    await checkpoint(agent.session)
    return next()
  })
  ctx.on('llm/stream', async function* ({ sessionId = '' }, next) {
    const session = sessions.get(sessionId)
    if (session) await checkpoint(session)
    yield* next()
  })
  // Flushed first, so after a crash a call with no result means "may have run".
  ctx.on('tools/execute', async ({ agent, parent }, next) => {
    if (!parent) await checkpoint(agent.session)
    return next()
  })
}

/** Tells a client of the `sdk` profile all that happens, in every session of the process. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import type {} from '../../orchestration/subagents/service.ts'
import { toBlocks } from '../../session/messages.ts'
import { expandEntry } from '../../session/entries.ts'
import type {} from '../../session/service.ts'

/** `notify` sends one notification for each of `params`, in one write. */
export function announceActivity(ctx: Context, notify: (method: string, params: readonly object[]) => void): void {
  const providers = new Map<string, string | undefined>()
  ctx.on('session/entries', ({ id: sessionId }, entries) => {
    notify(
      'session.event',
      entries.flatMap(expandEntry).map(event => ({ sessionId, event })),
    )
  })
  ctx.on('agent/status', ({ agent, status }) => {
    notify('session.status', [{ sessionId: agent.id, status }])
  })
  ctx.on('subagent/started', ({ parent, child }) => {
    providers.set(child.id, child.session.last('subagent/descriptor')?.data.provider)
    notify('subagent.started', [{ parentSessionId: parent.id, childSessionId: child.id }])
  })
  ctx.on('subagent/finished', ({ parent, result: { childId, stop, text } }) => {
    notify('subagent.finished', [
      {
        provider: providers.get(childId),
        agentId: childId,
        parentSessionId: parent.id,
        childSessionId: childId,
        status: stop === 'completed' ? 'ok' : 'error',
        stopReason: stop,
        lastAssistantMessage: text ? toBlocks(text) : undefined,
      },
    ])
    providers.delete(childId)
  })
}

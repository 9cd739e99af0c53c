/** The provider of `ctx.approval`. It fails closed: no answerer, or one that throws, is a refusal. */
import type { Context } from '@deepseek-ai/cordis'
import { defined } from '../../base/json.ts'
import { newId } from '../../session/messages.ts'
import type { Approval, ApprovalAnswer } from './service.ts'

export const name = 'user-approval'
export const inject = ['sessions']

export function apply(ctx: Context): void {
  const approval: Approval = {
    async request(request) {
      const {
        agent: { session },
        toolName,
        callId,
        reason,
      } = request
      const { ask } = await import('./ask.ts')
      const id = newId()
      session.append('approval/asked', defined({ id, toolName, callId, reason }))
      const answer = await ask(ctx, { ...request, id }).catch((error: unknown): ApprovalAnswer => {
        ctx.logger.warn(error)
        return { outcome: 'unavailable' }
      })
      session.append('approval/decided', { id, outcome: answer.outcome })
      return answer
    },
    setPolicy({ session }, policy) {
      if (session.last('approval/policy')?.data.policy !== policy) session.append('approval/policy', { policy })
    },
  }
  ctx.provide('approval', approval)
}

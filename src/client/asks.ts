/** Brings approvals and questions to a front end. Subagents, jobs and running commands may ask at any time, and several at once. */
import type { Context } from '@deepseek-ai/cordis'
import type { Answer, QuestionRequest } from '../agent/questions/service.ts'
import { KeyedQueue } from '../base/queue.ts'
import { untilAborted } from '../base/waiting.ts'
import type { ApprovalAnswer, PendingApproval } from '../policy/approval/service.ts'
import { rootOf } from '../session/lineage.ts'

/** `rootSessionId` is the session that the user is talking to: for a subagent, its topmost parent. */
export type PendingQuestions = QuestionRequest & { readonly rootSessionId: string }

/** A front end's way to ask. It takes an ask down when the request's signal aborts. */
export interface Asker {
  /** It can show several asks of one session together. Otherwise each waits until the one before it is over. */
  readonly showsMany?: boolean
  /** Whether it takes this approval. By default it takes all. */
  serves?(request: PendingApproval): boolean
  approve(request: PendingApproval): Promise<ApprovalAnswer>
  /** Without it, there is nobody to put questions to. */
  answer?(request: PendingQuestions): Promise<readonly Answer[]>
}

/** Lasts as long as `ctx`. An ask that is withdrawn while it waits is never shown. */
export function routeAsks(ctx: Context, asker: Asker): void {
  const queue = new KeyedQueue()
  const inTurn = <T>(
    { rootSessionId, signal }: PendingApproval | PendingQuestions,
    ask: () => Promise<T>,
  ): Promise<T> => {
    const show = async (): Promise<T> => {
      signal.throwIfAborted()
      return untilAborted(ask(), signal)
    }
    return asker.showsMany ? show() : untilAborted(queue.run(rootSessionId, show), signal)
  }

  ctx.on('approval/request', async (request, next) => {
    if (asker.serves?.(request) === false) return next()
    try {
      return await inTurn(request, () => asker.approve(request))
    } catch (error) {
      if (!request.signal.aborted) throw error
      return { outcome: 'cancelled' }
    }
  })

  const answer = asker.answer?.bind(asker)
  if (!answer) return
  ctx.inject(['userQuestions', 'sessions'], ({ userQuestions, sessions }) => {
    userQuestions.registerProvider(asked => {
      const request = { ...asked, rootSessionId: rootOf(asked.agent.session, sessions).id }
      return inTurn(request, () => answer(request))
    })
  })
}

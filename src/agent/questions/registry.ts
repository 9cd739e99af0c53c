/** The provider of `ctx.userQuestions`. */
import { Service, type Context } from '@deepseek-ai/cordis'
import { enlist } from '../../base/dispatch.ts'
import { defined } from '../../base/json.ts'
import { ToolError } from '../tools/service.ts'
import type { Answer, QuestionProvider, QuestionRequest, UserQuestions } from './service.ts'

export const name = 'user-questions'

export function apply(ctx: Context): void {
  new Questions(ctx, 'userQuestions')
}

class Questions extends Service implements UserQuestions {
  private readonly providers: QuestionProvider[] = []

  get available(): boolean {
    return this.providers.length > 0
  }

  registerProvider(provider: QuestionProvider): () => void {
    return enlist(this.ctx, this.providers, provider)
  }

  async ask(request: QuestionRequest): Promise<readonly Answer[]> {
    const provider = this.providers[0]
    if (!provider)
      throw new ToolError('NO_USER', 'There is nobody to ask. Decide for yourself, and say what you assumed.')
    request.signal.throwIfAborted()
    const { session } = request.agent
    const { turn } = session.position
    const log = (type: 'reins/question-asked' | 'reins/question-closed'): void => {
      if (session.position.turnOpen && session.position.turn === turn)
        session.append(type, defined({ callId: request.callId }))
    }
    log('reins/question-asked')
    try {
      return await provider(request)
    } finally {
      log('reins/question-closed')
    }
  }
}

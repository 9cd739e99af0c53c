/** "Model-visible means logged": refuses any request of the loop that the session's log could not rebuild. */
import type { Context } from '@deepseek-ai/cordis'
import type { LlmRequest } from '../llm/service.ts'
import { ReinsError } from '../base/errors.ts'
import { jsonEqual } from '../base/json.ts'
import type {} from '../session/service.ts'
import type { Session } from '../session/session.ts'

export const name = 'request-invariant'
export const inject = ['sessions']

const LOGGED = ['provider', 'model', 'reasoningEffort', 'system', 'temperature', 'maxTokens', 'stop', 'tools'] as const

export function apply(ctx: Context): void {
  const { sessions } = ctx
  ctx.on(
    'llm/stream',
    (request, next) => {
      if (request.purpose !== undefined) return next()
      const breach = findBreach(request, sessions.get(request.sessionId ?? ''))
      if (breach)
        throw new ReinsError(
          'REQUEST_NOT_LOGGED',
          `The request was not sent, because ${breach}. What a model sees must be in the session log first.`,
        )
      return next()
    },
    { prepend: true },
  )
}

function findBreach(request: LlmRequest, session: Session | undefined): string | undefined {
  if (!Object.isFrozen(request) || !Object.isFrozen(request.messages)) return 'it is not frozen'
  if (!session) return 'it names no live session and has no purpose of its own'
  const header = session.last('request/header')?.data.header
  if (!header || !session.position.stepOpen) return 'the log has no open step with a request header'
  // The messages are frozen and shared, so this is a comparison of identities unless someone made copies.
  if (!jsonEqual(request.messages, session.deriveMessages()))
    return 'its messages differ from those derived from the log'
  const logged = { ...header.config, system: header.system, tools: header.tools }
  const differing = LOGGED.find(key => !jsonEqual(request[key], logged[key]))
  return differing && `its ${differing} differs from the logged header`
}

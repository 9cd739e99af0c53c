/** No session is wedged: when a server refuses a request, or cuts its prompt, this finds what it will take and logs that. */
import type { Context } from '@deepseek-ai/cordis'
import type { ReplyEvent, RequestErrorDecision, RequestErrorEvent } from '../../agent/events.ts'
import { untraced } from '../../base/dispatch.ts'
import type { Failure } from '../../base/errors.ts'
import { jsonEqual } from '../../base/json.ts'
import { promptTokens, type TokenMeter } from '../../context/usage/service.ts'
import { countImages } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import type { LlmRequest } from '../service.ts'
import type { LimitSearch } from './search.ts'

export const name = 'llm-limits'
export const inject = ['llm', 'tokenMeter']

/** A smaller count is taken for a placeholder, which some servers give. */
const SMALLEST_CUT = 1024
/** Tokenizers seldom give less than this share of the estimate. */
const SUSPICIOUS_SHARE = 0.7

export function apply(ctx: Context): void {
  const llm = untraced(ctx.llm)
  const meter = ctx.tokenMeter
  const searches = new WeakMap<Session, LimitSearch>()
  /** By model, whether a low count has turned out to mean a cut prompt. */
  const cutsPrompts = new Map<string, boolean>()

  function searchOf({ agent, turn, step }: RequestErrorEvent | ReplyEvent): LimitSearch | undefined {
    const search = searches.get(agent.session)
    return search?.turn === turn && search.step === step ? search : undefined
  }

  async function recover(
    event: RequestErrorEvent,
    next: () => Promise<RequestErrorDecision>,
  ): Promise<RequestErrorDecision> {
    const { agent, failure } = event
    const { isBreakdown, isDenial, isRefusal } = await import('./probe.ts')
    const running = searchOf(event)
    // A search that is making room sends its own failures down this waterfall.
    if (!(isRefusal(failure) || isBreakdown(failure)) || running?.isMakingRoom) return next()
    const { LimitSearch } = await import('./search.ts')
    const search = running ?? new LimitSearch(llm, meter, event)
    // A chat template's complaint comes as a 500, but so does an outage, which waiting mends.
    const mayPass = failure.code === 'SERVER' || isDenial(failure)
    const isInDoubt = isBreakdown(failure) || (mayPass && !running && !(await search.hasNamedCause()))
    if (isInDoubt) {
      const decision = await next()
      if (decision) return decision
      if (isDenial(failure) && !endedLastTurn(agent.session, failure)) return undefined
    }
    searches.set(agent.session, search)
    if (await search.tryNext(event)) return { kind: 'retry' }
    return isInDoubt ? undefined : next()
  }

  async function findCut({ agent, request, usage }: ReplyEvent): Promise<Failure | undefined> {
    const counted = usage ? promptTokens(usage) : 0
    const key = `${request.provider}/${request.model}`
    if (counted < SMALLEST_CUT || cutsPrompts.get(key) === false) return undefined
    // The meter's figure is at hand, and is never the smaller.
    if (counted >= SUSPICIOUS_SHARE * meter.measure(agent.session).tokens) return undefined
    const sent = estimateWords(meter, request)
    if (counted >= SUSPICIOUS_SHARE * sent) return undefined
    const { cutsPrompt } = await import('./probe.ts')
    if (!cutsPrompts.has(key)) cutsPrompts.set(key, await cutsPrompt(llm, request, sent, counted))
    if (!cutsPrompts.get(key)) return undefined
    return {
      code: 'CONTEXT_WINDOW_EXCEEDED',
      message: `The server of ${request.model} cut the prompt to ${counted} tokens. Give it a larger context.`,
    }
  }

  ctx.on('agent/request-error', recover, { prepend: true })
  ctx.on(
    'agent/reply',
    async (event, next) => {
      const { agent, request } = event
      const failure = await findCut(event)
      if (failure) return { blocks: [], finish: { kind: 'error', failure } }
      const search = searchOf(event)
      if (search && !jsonEqual(search.trial, search.known)) {
        const { provider, model } = request
        agent.session.append('reins/limits', { provider, model, limits: search.trial, said: search.said })
      }
      searches.delete(agent.session)
      return next()
    },
    { prepend: true },
  )
}

function endedLastTurn(session: Session, { code }: Failure): boolean {
  const reason = session.last('turn/end')?.data.reason
  return reason?.kind === 'error' && reason.error.code === code
}

/** Only what every server counts: a template may drop reasoning and tools, and images cost what each model likes. */
function estimateWords(meter: TokenMeter, { messages }: LlmRequest): number {
  let tokens = 0
  for (const message of messages) {
    if (message.role === 'user' && !countImages(message.content)) tokens += meter.estimateMessage(message)
  }
  return tokens
}

/** One step's search for a request that the server takes. A refused try costs nothing, and the first that is accepted is the step's reply. */
import type { RequestErrorEvent } from '../../agent/events.ts'
import { FailureError, type Failure } from '../../base/errors.ts'
import { promptTokens, type TokenMeter } from '../../context/usage/service.ts'
import type { Llm, LlmRequest } from '../service.ts'
import { accepts, bare, breaksDownAt, isBreakdown, withoutHistory } from './probe.ts'
import { limitsOf, type Limits } from './service.ts'
import { findSuspects, lowerCaps, numbersIn, type Refusal } from './suspects.ts'

interface Try {
  readonly change: Limits
  /** The history is compacted first. */
  readonly makesRoom?: boolean
  /** It is known to be needed, even if it is not enough. */
  readonly isNeeded?: boolean
}

const MAX_TRIES = 16
const SMALLEST_PROMPT_LIMIT = 4096
/** With nothing else to go by, the limit is put at this share of a prompt that was too long. */
const GUESSED_SHARE = 0.75

export class LimitSearch {
  readonly turn: number
  readonly step: number
  /** The limits from before the search. */
  readonly known: Limits
  readonly said: string
  trial: Limits
  isMakingRoom = false
  private readonly llm: Llm
  private readonly meter: TokenMeter
  private readonly tried = new Set<string>()
  private event: RequestErrorEvent
  private refusal: Refusal
  private tries: AsyncGenerator<Try, void>
  private lastTry: Try | undefined
  private noRoom: FailureError | undefined

  constructor(llm: Llm, meter: TokenMeter, event: RequestErrorEvent) {
    this.llm = llm
    this.meter = meter
    this.event = event
    this.turn = event.turn
    this.step = event.step
    this.said = event.failure.message
    this.known = limitsOf(event.agent.session, event.request)
    this.trial = this.known
    this.refusal = this.readRefusal()
    this.tries = this.plan()
  }

  async hasNamedCause(): Promise<boolean> {
    return (await findSuspects(this.llm, this.refusal)).some(({ isNamed }) => isNamed)
  }

  /** Takes the refusal of the last try, and logs the next. False if there is none. Throws if the history is too long and cannot shrink. */
  async tryNext(event: RequestErrorEvent): Promise<boolean> {
    this.event = event
    // Another complaint shows that the last change removed one cause. The change stays, and the search starts again.
    if (this.lastTry?.isNeeded || gistOf(event.failure) !== gistOf(this.refusal.failure)) {
      this.refusal = this.readRefusal()
      this.tries = this.plan()
    }
    while (this.tried.size < MAX_TRIES) {
      const next = await this.tries.next()
      if (next.done) break
      if (await this.begin(next.value)) return true
    }
    if (this.noRoom) throw this.noRoom
    this.lastTry = undefined
    this.logTrial(this.known)
    return false
  }

  private async begin(attempt: Try): Promise<boolean> {
    const limits = merge(this.refusal.request.limits, attempt.change)
    const key = JSON.stringify([limits, attempt.makesRoom, this.event.agent.session.surfaceGeneration])
    if (this.tried.has(key)) return false
    this.tried.add(key)
    this.lastTry = attempt
    this.logTrial(limits)
    return attempt.makesRoom ? this.makeRoom() : true
  }

  private async *plan(): AsyncGenerator<Try, void> {
    const { llm, refusal } = this
    const { request, failure, tokens, isHeaderAccepted } = refusal
    if (failure.code === 'CONTEXT_WINDOW_EXCEEDED') return yield* this.planForSize()
    if (failure.code === 'QUOTA') return yield* this.planForCredit()
    if (isBreakdown(failure)) {
      const isLong = tokens > 2 * SMALLEST_PROMPT_LIMIT
      if (isLong && (await breaksDownAt(llm, request, tokens))) yield* this.planForSize()
      return
    }

    const suspects = await findSuspects(llm, refusal)
    yield* suspects.filter(({ isNamed }) => isNamed)
    if (failure.status === 413 || (isHeaderAccepted && this.statedLimit())) return yield* this.planForSize()

    // A server that refuses even this has a fault that no request can mend.
    const features = (await llm.rebuild(request))?.optionalFields ?? []
    const plainest = { ...request, limits: merge(request.limits, { features }) }
    if (!(await accepts(llm, bare(request))) && !(await accepts(llm, bare(plainest)))) return
    // A refusal that does not come again teaches nothing, and must cost the model nothing.
    if (failure.code !== 'SERVER') yield { change: {} }
    yield* suspects.filter(({ isNamed }) => !isNamed)
    if (!isHeaderAccepted && !(await accepts(llm, withoutHistory(request)))) {
      const together = suspects.map(({ change }) => change).reduce(merge, {})
      yield { change: together }
      return yield* this.planForTool({ ...request, limits: merge(request.limits, together) })
    }
    if (!(await accepts(llm, bare(request, tokens)))) return yield* this.planForSize()
    yield* this.planForContent()
  }

  /** Some servers want credit for the whole cap before they answer. */
  private *planForCredit(): Generator<Try, void> {
    const { stated, common } = lowerCaps(this.refusal)
    for (const change of [...stated, ...common]) if (!change.promptTokens) yield { change }
  }

  private *planForSize(): Generator<Try, void> {
    const { request, failure, tokens } = this.refusal
    const { stated, common } = lowerCaps(this.refusal)
    const isOverflow = failure.code === 'CONTEXT_WINDOW_EXCEEDED'
    const caps = isOverflow ? [...stated, ...common].map(change => ({ change })) : []
    const cap = Math.min(request.maxTokens ?? 0, request.limits.maxTokens ?? Infinity)
    if (failure.status && cap > tokens && !this.statedLimit()) yield* caps
    const window = this.event.agent.session.last('request/context')?.data.contextWindow ?? 0
    const limit = this.statedLimit() ?? Math.max(this.acceptedTokens(), Math.floor(GUESSED_SHARE * tokens))
    // A refusal that names the window we know has nothing to teach.
    const change = numbersIn(failure).includes(window) ? {} : { promptTokens: Math.max(SMALLEST_PROMPT_LIMIT, limit) }
    yield { change, makesRoom: true, isNeeded: true }
    yield* caps
  }

  /** Finds the first tool that is refused, by halving the list. */
  private async *planForTool(request: LlmRequest): AsyncGenerator<Try, void> {
    const tools = request.tools?.filter(({ name }) => !request.limits?.tools?.includes(name)) ?? []
    const words = new Set(this.refusal.failure.message.split(/[^\w-]+/))
    const named = tools.filter(({ name }) => words.has(name))
    if (named.length === 1) yield { change: { tools: named.map(({ name }) => name) } }

    const takes = (some: typeof tools): Promise<boolean> =>
      accepts(this.llm, withoutHistory({ ...request, tools: some }))
    let accepted = 0
    let refused = tools.length
    while (refused - accepted > 1) {
      const half = Math.floor((accepted + refused) / 2)
      if (await takes(tools.slice(0, half))) accepted = half
      else refused = half
    }
    // A server that takes no tool at all is of no use to an agent, and its own words say so best.
    if (!accepted && !(await takes(tools.slice(-1)))) return
    yield { change: { tools: tools.slice(accepted, refused).map(({ name }) => name) }, isNeeded: true }
  }

  /** The size is fine, so the fault is in what some message says. The prompt that is being answered is never left out. */
  private *planForContent(): Generator<Try, void> {
    const { session } = this.event.agent
    const turnStart = session.last('turn/start')?.seq ?? 0
    const lastReply = session.surface.findLastIndex(({ type }) => type === 'assistant/message')
    const content = session.surface.slice(lastReply + 1).flatMap(({ type, seq, data }) => {
      if (type === 'tool/result') return data.message.id
      return type === 'user/message' && seq < turnStart ? data.id : []
    })
    if (content.length) yield { change: { content } }
    // Then it is in an older message, which a summary replaces.
    if (lastReply >= 0 && (this.step > 1 || content.length)) yield { change: {}, makesRoom: true }
  }

  /** Whoever mends an overflow does it. */
  private async makeRoom(): Promise<boolean> {
    const failure = { ...this.refusal.failure, code: 'CONTEXT_WINDOW_EXCEEDED' }
    const event = { ...this.event, failure }
    this.isMakingRoom = true
    try {
      return Boolean(await event.agent.events.waterfall('agent/request-error', event, () => Promise.resolve(undefined)))
    } catch (error) {
      if (!(error instanceof FailureError)) throw error
      if (this.lastTry?.isNeeded) this.noRoom = error
      return false
    } finally {
      this.isMakingRoom = false
    }
  }

  /** A number in the refusal that lies between the last prompt that was accepted and this one. */
  private statedLimit(): number | undefined {
    const { failure, tokens } = this.refusal
    const least = Math.max(this.acceptedTokens(), SMALLEST_PROMPT_LIMIT / 2)
    const stated = numbersIn(failure).find(number => number >= least && number <= 1.3 * tokens)
    return stated && Math.min(stated, tokens)
  }

  private acceptedTokens(): number {
    const { agent, request } = this.event
    const { message, usage } = agent.session.last('assistant/message')?.data ?? {}
    const tokens = usage && message?.source.model === request.model ? promptTokens(usage) : 0
    return tokens < this.refusal.tokens ? tokens : 0
  }

  private readRefusal(): Refusal {
    const { agent, request, failure } = this.event
    const { session } = agent
    const leftOut = session.last('reins/left-out')?.data
    const wire = session.last('reins/wire')?.data
    return {
      request: { ...request, limits: this.trial, leftOut, wire },
      failure,
      tokens: this.meter.measure(session).tokens,
      isHeaderAccepted: (session.last('assistant/message')?.seq ?? 0) > (session.last('request/header')?.seq ?? 0),
    }
  }

  private logTrial(limits: Limits): void {
    if (limits === this.trial) return
    const { agent, request } = this.event
    this.trial = limits
    agent.session.append('reins/trial', { provider: request.provider, model: request.model, limits })
  }
}

/** Without the counts and ids that differ from one request to the next. */
function gistOf({ code, message }: Failure): string {
  return `${code} ${message.replace(/[\w-]*\d[\w-]*/g, '')}`
}

/** The stricter of each: the smaller number, and the lists joined. */
function merge(limits: Limits, change: Limits): Limits {
  const merged: Record<string, unknown> = { ...limits }
  for (const [key, value] of Object.entries<unknown>(change)) {
    const before = merged[key]
    if (typeof before === 'number') merged[key] = Math.min(before, value as number)
    else if (Array.isArray(before) && Array.isArray(value)) merged[key] = [...new Set([before, value].flat())]
    else if (before !== 'all') merged[key] = value
  }
  return merged
}

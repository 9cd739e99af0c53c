/**
 * `ctx.tokenMeter`, and what a session has used and cost, as a pure fold of its log.
 * Nothing here throws, and a reading costs only what was logged since the last, unless the history was compacted.
 */
import type {} from '@deepseek-ai/cordis'
import { phrase, type Phrase } from '../../base/phrase.ts'
import type { ModelSelection, SessionEvent } from '../../session/events.ts'
import { sessionFold } from '../../session/fold.ts'
import { defined, jsonEqual } from '../../base/json.ts'
import type { Message, Usage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'

/** US dollars for a million tokens. A missing cache price is the input price. */
export interface Rates {
  readonly input: number
  readonly output: number
  readonly cacheRead?: number
  readonly cacheWrite?: number
}
/** A tier's rates hold for the whole of a request whose prompt, cached or not, has more than `above` tokens. A later tier wins. */
export interface Price extends Rates {
  readonly tiers?: readonly (Partial<Rates> & { readonly above: number })[]
}

export const FREE: Price = { input: 0, output: 0 }

export interface UsageTotals {
  readonly requests: number
  readonly inputTokens: number
  readonly outputTokens: number
  readonly cacheReadTokens: number
  readonly cacheWriteTokens: number
  /** US dollars for the requests whose price is known. */
  readonly cost: number
  /** Requests with no known price, or with no reported usage. While this is above zero, the true cost is unknown. */
  readonly unpriced: number
  /** Requests whose provider said nothing of its cache. Older logs lack it. */
  readonly cacheUnknown?: number
  /** Paid requests that ended before their usage was told. While this is above zero, the figures are a lower bound. */
  readonly uncounted?: number
}

export interface SessionUsage {
  readonly total: UsageTotals
  /** What was used between turns, as by `/compact`, is only in the total. */
  readonly turns: ReadonlyMap<number, UsageTotals>
  /** By the seq of each event that adds to the total. */
  readonly events: ReadonlyMap<number, UsageTotals>
}

export interface ContextFill {
  readonly tokens: number
  readonly contextWindow: number | undefined
}

export interface TokenMeter {
  /** What the next request would take. Also for a session that is not live. */
  measure(session: Session): ContextFill
  /** Likewise, but in the window of a model that was chosen after the last request. It contacts no server. */
  measureNext(session: Session): Promise<ContextFill>
  estimateMessage(message: Message): number
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    tokenMeter: TokenMeter
  }
}

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** The price of a model from here on, logged so that a past cost never changes. */
    'reins/price': { provider: string; model: string; price?: Price }
    /** Work done for this session that no other event counts, such as a subagent's, or a summary that was not used. */
    'reins/usage': { by: string; usage: UsageTotals }
  }
}

/** Call this before each request whose usage will be logged. */
export function logPrice(session: Session, { provider, model }: ModelSelection, price: Price | undefined): void {
  const logged = session
    .ofType('reins/price')
    .findLast(({ data }) => data.provider === provider && data.model === model)
  if (!jsonEqual(logged?.data.price, price)) session.append('reins/price', defined({ provider, model, price }))
}

export const NO_USAGE: UsageTotals = {
  requests: 0,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  cost: 0,
  unpriced: 0,
  cacheUnknown: 0,
  uncounted: 0,
}

export function addUsage(a: UsageTotals, b: UsageTotals, sign: 1 | -1 = 1): Required<UsageTotals> {
  return {
    requests: a.requests + sign * b.requests,
    inputTokens: a.inputTokens + sign * b.inputTokens,
    outputTokens: a.outputTokens + sign * b.outputTokens,
    cacheReadTokens: a.cacheReadTokens + sign * b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + sign * b.cacheWriteTokens,
    cost: a.cost + sign * b.cost,
    unpriced: a.unpriced + sign * b.unpriced,
    cacheUnknown: (a.cacheUnknown ?? 0) + sign * (b.cacheUnknown ?? 0),
    uncounted: (a.uncounted ?? 0) + sign * (b.uncounted ?? 0),
  }
}

/** All that was sent. `inputTokens` leaves out what was read from the provider's cache or written to it. */
export function promptTokens({ inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 }: Usage): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens
}

/** The share of input tokens that came from the provider's cache, or undefined if no request has told. */
export function cacheHitRate(usage: UsageTotals): number | undefined {
  const all = promptTokens(usage)
  return all && usage.cacheUnknown !== usage.requests ? usage.cacheReadTokens / all : undefined
}

export function describeUsage(usage: UsageTotals): Phrase {
  const { outputTokens, cost, unpriced, uncounted } = usage
  const rate = cacheHitRate(usage)
  const price = unpriced ? phrase('cost unknown') : `${uncounted ? '≥ ' : ''}$${cost.toFixed(cost < 1 ? 4 : 2)}`
  const [input, output] = [String(promptTokens(usage)), String(outputTokens)]
  if (rate === undefined) return phrase('{0} tokens in, {1} out, {2}', input, output, price)
  return phrase('{0} tokens in ({1} cached), {2} out, {3}', input, `${Math.round(100 * rate)}%`, output, price)
}

interface UsageState {
  total: UsageTotals
  turns: Map<number, UsageTotals>
  events: Map<number, UsageTotals>
  openTurn: number | undefined
  prices: Map<string, Price | undefined>
  /** The model of the latest request, and whether its reply is still to come. */
  asked: ModelSelection | undefined
  awaitsReply: boolean
}

/** Failures after which the provider may well bill what it had produced. */
const CUT_STREAM = new Set(['STREAM_CLOSED', 'TIMEOUT'])

export const usageOf: (session: Session) => SessionUsage = sessionFold<UsageState>(
  () => ({
    total: NO_USAGE,
    turns: new Map(),
    events: new Map(),
    openTurn: undefined,
    prices: new Map(),
    asked: undefined,
    awaitsReply: false,
  }),
  (state, event) => {
    const { openTurn, turns } = state
    const used = usedBy(event, state)
    if (used) {
      state.total = addUsage(state.total, used)
      state.events.set(event.seq, used)
      if (openTurn !== undefined) turns.set(openTurn, addUsage(turns.get(openTurn) ?? NO_USAGE, used))
    }
    follow(state, event)
    return state
  },
)

function follow(state: UsageState, { type, data }: SessionEvent): void {
  if (type === 'reins/price') state.prices.set(`${data.provider}/${data.model}`, data.price)
  if (type === 'request/header') state.asked = data.header.config
  if (type === 'turn/start') state.openTurn = data.turn
  if (type === 'turn/end') state.openTurn = undefined
  if (type === 'step/start' || type === 'llm/retry-started') state.awaitsReply = true
  if (type === 'assistant/message' || type === 'llm/retry' || type === 'turn/end') state.awaitsReply = false
}

function usedBy(event: SessionEvent, { prices, asked, awaitsReply }: UsageState): UsageTotals | undefined {
  const priceOf = ({ provider, model }: ModelSelection): Price | undefined => prices.get(`${provider}/${model}`)
  if (event.type === 'reins/usage') return event.data.usage
  if (event.type === 'compaction/summary') return priced(event.data.usage, priceOf(event.data))
  if (event.type === 'assistant/message' && event.surfaceOp === 'append') {
    const { usage, interrupted, message } = event.data
    const price = priceOf(message.source)
    return interrupted ? cutShort(usage, price) : priced(usage, price)
  }
  return asked && awaitsReply && endsRequest(event) ? cutShort(undefined, priceOf(asked)) : undefined
}

function endsRequest({ type, data }: SessionEvent): boolean {
  if (type === 'llm/retry') return CUT_STREAM.has(data.failure.code)
  if (type !== 'turn/end') return false
  const { reason } = data
  return reason.kind === 'error' ? CUT_STREAM.has(reason.error.code) : true
}

function isFree(price: Price | undefined): boolean {
  return price !== undefined && !price.input && !price.output
}

function priced(usage: Usage | undefined, price: Price | undefined): UsageTotals | undefined {
  if (usage) return totalsOf(usage, price)
  return isFree(price) ? undefined : { ...NO_USAGE, unpriced: 1 }
}

/** Some providers tell the input's tokens at the start. */
function cutShort(usage: Usage | undefined, price: Price | undefined): UsageTotals | undefined {
  const told = usage && totalsOf(usage, price)
  return isFree(price) ? told : { ...(told ?? NO_USAGE), uncounted: 1 }
}

/** Of one request: a price tier depends on the size of each prompt. */
export function totalsOf(usage: Usage, price?: Price): UsageTotals {
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage
  const prompt = promptTokens(usage)
  let rates: Rates = price ?? FREE
  for (const tier of price?.tiers ?? []) if (prompt > tier.above) rates = { ...rates, ...tier }
  const { input, output, cacheRead = input, cacheWrite = input } = rates
  const perMillion =
    inputTokens * input + outputTokens * output + cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite
  const cacheUnknown = Number(usage.cacheReadTokens === undefined && !cacheWriteTokens)
  return {
    requests: 1,
    inputTokens,
    outputTokens,
    cacheReadTokens,
    cacheWriteTokens,
    cost: perMillion / 1e6,
    unpriced: price ? 0 : 1,
    cacheUnknown,
  }
}

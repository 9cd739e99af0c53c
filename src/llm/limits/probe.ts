/** Requests that hold nothing of the conversation, and only find out how a server behaves. */
import { FailureError, type Failure } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { promptTokens } from '../../context/usage/service.ts'
import { newId, userMessage } from '../../session/messages.ts'
import type { Llm, LlmRequest } from '../service.ts'

const BREAKDOWNS = new Set(['SERVER', 'TRANSPORT', 'STREAM_CLOSED', 'EMPTY_RESPONSE'])
const REPLY_TOKENS = 2048
const COUNTING_REPLY_TOKENS = 16
/** The filler errs towards too long, as the estimate that it is made from errs towards too short. */
const FILLER_MARGIN = 1.25

/** Whether the request itself may be at fault. A key, a rate limit or the network never is, and a quota only if it blames the cap. */
export function isRefusal(failure: Failure): boolean {
  const { code, status } = failure
  if (code === 'SERVER') return status === 500
  if (code === 'QUOTA') return /max_tokens/.test(failure.message)
  return code === 'INVALID_REQUEST' || code === 'CONTEXT_WINDOW_EXCEEDED' || isDenial(failure)
}

/** It looks like an outage, but some servers and proxies fail in this way on every prompt above a size. */
export function isBreakdown(failure: Failure): boolean {
  return BREAKDOWNS.has(failure.code) && !isRefusal(failure)
}

/** Whether filler of `tokens` breaks down twice, each time between two short prompts that do not. */
export async function breaksDownAt(llm: Llm, request: LlmRequest, tokens: number): Promise<boolean> {
  for (const size of [0, tokens, 0, tokens, 0]) {
    const failure = await failureOf(llm, bare(request, size))
    const isAsExpected = size ? failure && isBreakdown(failure) : !failure
    if (!isAsExpected) return false
  }
  return true
}

/** A 403, a 404 or the like. It is mostly about the address or the account, but firewalls and routers also judge what a request holds. */
export function isDenial({ code }: Failure): boolean {
  return code === 'FORBIDDEN' || code.startsWith('HTTP_4')
}

/** `request` with one short message for its history, padded to at least `tokens`. */
export function withoutHistory(request: LlmRequest, tokens = 0): LlmRequest {
  // The id keeps the filler out of any cache, and so in the count.
  const filler = tokens ? `${newId()}${' and'.repeat(FILLER_MARGIN * tokens)}\n` : ''
  const messages = [userMessage(`${filler}Say OK.`, { kind: 'plugin', plugin: 'llm-limits' })]
  return { ...request, messages, purpose: 'probe' }
}

/** Also without its system prompt, tools and settings. */
export function bare({ provider, model, signal, sessionId, maxTokens, limits }: LlmRequest, tokens = 0): LlmRequest {
  const cap = maxTokens && Math.min(maxTokens, REPLY_TOKENS)
  return withoutHistory(defined({ provider, model, signal, sessionId, limits, maxTokens: cap, messages: [] }), tokens)
}

/** Throws a failure that says nothing about the request. */
export async function accepts(llm: Llm, request: LlmRequest): Promise<boolean> {
  const failure = await failureOf(llm, request)
  if (!failure || failure.code === 'EMPTY_RESPONSE') return true
  if (isRefusal(failure)) return false
  throw new FailureError(failure)
}

/** Hangs up as soon as a reply begins. */
async function failureOf(llm: Llm, request: LlmRequest): Promise<Failure | undefined> {
  for await (const run of llm.stream(request)) {
    const first = run.find(({ type }) => type !== 'usage')
    if (first) return first.type === 'finish' && 'failure' in first.reason ? first.reason.failure : undefined
  }
  return undefined
}

/** A low count may also be a fixed one, or leave out what was cached. A cut shows in a count that follows a new prompt's length, and then stops. */
export async function cutsPrompt(llm: Llm, request: LlmRequest, sent: number, counted: number): Promise<boolean> {
  const countOf = async (tokens: number): Promise<number> => {
    let count = Infinity
    for await (const run of llm.stream({ ...bare(request, tokens), maxTokens: COUNTING_REPLY_TOKENS })) {
      for (const chunk of run) if (chunk.type === 'usage') count = promptTokens(chunk.usage)
    }
    return count
  }
  if ((await countOf(0)) >= counted / 2) return false
  // A server may keep as little as half of its window.
  const long = Math.min(sent, 3 * counted)
  const count = await countOf(long)
  return count >= counted / 2 && count < long
}

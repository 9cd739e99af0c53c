/** The parts of a refused request that may be the cause, each with the limit that would take it out. Words only decide which is tried first. */
import type { Failure } from '../../base/errors.ts'
import { countImages, type Message } from '../../session/messages.ts'
import { CALL_FORMS, HISTORY_FORMS } from '../chat/history.ts'
import type { Llm, LoggedRequest } from '../service.ts'
import { isAmong, type Limits, type MessageIds } from './service.ts'

export interface Refusal {
  readonly request: LoggedRequest & { readonly limits: Limits }
  readonly failure: Failure
  /** The size of its prompt. */
  readonly tokens: number
  /** The server has answered with this system prompt and these tools and settings, so the fault is in the history. */
  readonly isHeaderAccepted: boolean
}

export interface Suspect {
  readonly change: Limits
  /** The refusal seems to speak of it. */
  readonly isNamed: boolean
}

const COMMON_CAPS = [32_768, 8192, 4096]
const FORM_HINTS: Record<string, RegExp> = {
  consecutive_roles: /\broles?\b/i,
  system_role: /\bsystem\b/i,
  bare_calls: /reasoning_content/,
  long_call_ids: /call.ids?\b/i,
  tool_role: /\broles?\b/i,
}
const SMALLEST_LIMIT = 1024
/** Not a part of an id, a date or a version. */
const NUMBER = /(?<![\w.-])(?:\d{1,3}(?:,\d{3})+|\d+)(?![\w-]|\.\d)/g

export async function findSuspects(llm: Llm, refusal: Refusal): Promise<Suspect[]> {
  const { request, failure, isHeaderAccepted } = refusal
  const { messages, limits } = request
  const words = failure.message.replaceAll(request.model, '')
  const suspects: Suspect[] = []
  const suspect = (change: Limits, isNamed: boolean, isLikely: boolean): void => {
    if (isNamed || isLikely) suspects.push({ change, isNamed })
  }

  const { stated, common } = lowerCaps(refusal)
  if (!isHeaderAccepted) for (const change of stated) suspect(change, true, true)

  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant')
  const thoughts = messages.filter(message => sendsReasoning(request, message))
  if (thoughts.length) {
    const reasoning = withhold(limits.reasoning, thoughts, messages.slice(lastReply))
    suspect({ reasoning }, /signature|encrypted|thinking|reasoning(?![_ ]effort| summar)/i.test(words), true)
  }
  for (const change of common) suspect(change, false, !isHeaderAccepted)

  const unanswered = messages.slice(lastReply + 1)
  const withImages = messages.filter(message => sendsImages(request, message))
  if (withImages.length) {
    const isNamed = failure.status === 413 || /image|vision|modal/i.test(words)
    const isNew = withImages.some(message => unanswered.includes(message))
    suspect({ images: withhold(limits.images, withImages, unanswered) }, isNamed, isNew || !isHeaderAccepted)
  }

  const sent = await llm.rebuild(request)
  const firstResult = messages.findIndex(({ source }) => source.kind === 'tool')
  const areCallsAccepted = isHeaderAccepted && firstResult < lastReply
  for (const feature of [...(sent?.optionalFields ?? []), ...HISTORY_FORMS, ...CALL_FORMS]) {
    const features = [...(limits.features ?? []), feature]
    const without = await llm.rebuild({ ...request, wire: { ...request.wire, refused: features } })
    if (without?.body === sent?.body) continue
    const isAccepted = CALL_FORMS.includes(feature) ? areCallsAccepted : isHeaderAccepted
    const isNamed = FORM_HINTS[feature]?.test(words) ?? words.includes(feature)
    suspect({ features: [feature] }, isNamed, !isAccepted || feature === 'consecutive_roles')
  }
  if (request.tools?.length && !isHeaderAccepted) suspect({ plainSchemas: true }, /schema/i.test(words), true)
  return suspects
}

/** A number in the refusal may be the largest cap, or the window that the cap and the prompt share. */
export function lowerCaps({ request, failure, tokens }: Refusal): { stated: Limits[]; common: Limits[] } {
  const cap = Math.min(request.maxTokens ?? 0, request.limits.maxTokens ?? Infinity)
  const numbers = numbersIn(failure).filter(number => number < cap + tokens && number !== cap)
  const window = numbers.find(number => number > 1.5 * tokens)
  const largestCap = numbers.findLast(number => number < cap && (number > 1.5 * tokens || number < tokens / 2))
  const stated: Limits[] = []
  if (largestCap && failure.code !== 'CONTEXT_WINDOW_EXCEEDED') stated.push({ maxTokens: largestCap })
  if (window && window / 4 < cap) {
    const maxTokens = Math.floor(window / 4)
    stated.push({ maxTokens, promptTokens: window - maxTokens })
  }
  return { stated, common: COMMON_CAPS.filter(common => common < cap).map(maxTokens => ({ maxTokens })) }
}

/** Those that could be a count of tokens, smallest first. */
export function numbersIn({ message }: Failure): number[] {
  return (message.match(NUMBER) ?? [])
    .map(digits => Number(digits.replaceAll(',', '')))
    .filter(number => number >= SMALLEST_LIMIT)
    .sort((a, b) => a - b)
}

function sendsImages({ leftOut }: LoggedRequest, { id, content }: Message): boolean {
  const omitted = leftOut?.images.filter(({ message }) => message === id) ?? []
  return countImages(content) > omitted.length
}

function sendsReasoning({ provider, limits, leftOut }: LoggedRequest, { id, source, content }: Message): boolean {
  if (source.kind !== 'model' || source.provider !== provider) return false
  if (isAmong(limits?.reasoning, id) || leftOut?.reasoning.includes(id)) return false
  return source.replayState !== undefined || content.some(({ type }) => type === 'reasoning')
}

/** A server that refuses a second time, having taken none in between, takes none at all. */
function withhold(before: MessageIds | undefined, sent: Message[], newest: Message[]): MessageIds {
  if (before && sent.every(message => newest.includes(message))) return 'all'
  return sent.map(({ id }) => id)
}

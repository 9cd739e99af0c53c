/** What happened in a turn, in sentences, for the front ends that have no transcript. */
import { spell } from '../base/phrase.ts'
import { describeLimits } from '../llm/limits/service.ts'
import type { SessionEvent, TurnEndReason } from '../session/events.ts'
import { splitAddresses } from './card-text.ts'

/** What the user should hear of at once: why they are kept waiting, or an address that they can open. */
export function describeNews({ type, data }: SessionEvent): string | undefined {
  if (type === 'agent/inbox/spliced') {
    const summaries = data.inserted.flatMap(({ source }) => ('summary' in source ? source.summary : []))
    return summaries.filter(summary => splitAddresses(summary).length > 1).join('\n') || undefined
  }
  if (type === 'llm/retry')
    return `${data.failure.message}\nRetry ${data.retry} in ${Math.ceil(data.delayMs / 1000)} s.`
  if (type === 'reins/limits') return `${data.said}\n${spell(describeLimits(data.limits))}`
  return type === 'compaction/start' ? 'Summarising earlier work to make room.' : undefined
}

/** Undefined for a turn that completed. */
export function describeEnd(reason: TurnEndReason): string | undefined {
  switch (reason.kind) {
    case 'completed':
      return undefined
    case 'error':
      return reason.error.code === 'UNKNOWN' ? reason.error.message : `${reason.error.code}: ${reason.error.message}`
    case 'max-tokens':
      return "The reply was cut off at the model's output limit."
    case 'blocked':
      return 'A policy or hook ended the turn.'
    case 'interrupted':
      return 'The turn was interrupted.'
    default:
      return reason.kind === 'aborted' && reason.reason.kind === 'hook'
        ? `A hook stopped the turn: ${reason.reason.reason}`
        : 'The turn was stopped.'
  }
}

/** How full a session's context is: the provider's last report, plus an estimate of what has been added since. */
import { messageOfEvent, type SessionEvent } from '../../session/events.ts'
import { surfaceFold } from '../../session/fold.ts'
import type { Session } from '../../session/session.ts'
import { estimateHeader, estimateMessage } from './estimate.ts'
import { promptTokens, type ContextFill } from './service.ts'

interface Tally {
  tokens: number
  lastReplacement: number
  report?: { event: SessionEvent<'assistant/message'>; tokensThen: number }
}

const tallyOf = surfaceFold<Tally>(
  () => ({ tokens: 0, lastReplacement: -1 }),
  (tally, event) => {
    tally.tokens += estimateMessage(messageOfEvent(event))
    if (event.surfaceOp !== 'append') tally.lastReplacement = Math.max(tally.lastReplacement, event.seq)
    else if (event.type === 'assistant/message' && event.data.usage) tally.report = { event, tokensThen: tally.tokens }
    return tally
  },
)

export function measure(session: Session): ContextFill {
  const { tokens, lastReplacement, report } = tallyOf(session)
  const header = session.last('request/header')?.data.header
  let reported = 0
  // A report from before a compaction, or from another model, says nothing about the context as it is now.
  if (
    report?.event.data.usage &&
    report.event.seq > lastReplacement &&
    report.event.data.message.source.model === header?.config.model
  ) {
    const { usage } = report.event.data
    reported = promptTokens(usage) + usage.outputTokens + tokens - report.tokensThen
  }
  return {
    tokens: Math.max(reported, tokens + estimateHeader(header)),
    contextWindow: session.last('request/context')?.data.contextWindow,
  }
}

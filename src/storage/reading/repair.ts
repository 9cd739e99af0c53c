/** The events that close a turn which a crash left open. */
import { cutOffReply, loggedOutput } from '../../session/cut-off.ts'
import type { SessionEvent } from '../../session/events.ts'
import type { OpenCall } from '../../session/relations.ts'
import { lastTimeOf } from '../../session/entries.ts'
import type { Session } from '../../session/session.ts'

const OUTCOME_UNKNOWN = {
  error: { name: 'ToolOutcomeUnknownError', code: 'TOOL_OUTCOME_UNKNOWN' },
  text: 'Reins stopped while this call was running, so it may or may not have taken effect. Check, or ask the user, before repeating anything that is unsafe to do twice.',
}
const NOT_STARTED = {
  error: { name: 'ToolNotStartedError', code: 'TOOL_NOT_STARTED' },
  text: 'Reins stopped before this call began. Make it again if you still need it.',
}

const OUTPUT_CHARS = 16_000

/** Empty when no turn is open. */
export function closersOf(session: Session): SessionEvent[] {
  const { turn, step, turnOpen, stepOpen, openCalls } = session.position
  const last = session.entries.at(-1)
  if (!turnOpen || !last) return []
  const time = lastTimeOf(last)
  let seq = session.length

  const result = ({ id, callSeq }: OpenCall): SessionEvent => {
    const { error, text: warning } = callSeq === undefined ? NOT_STARTED : OUTCOME_UNKNOWN
    const output = loggedOutput(session, id, callSeq ?? Infinity)
      .slice(-OUTPUT_CHARS)
      .toWellFormed()
    const text = output ? `${warning}\nIts output, as far as it was saved:\n${output}` : warning
    const block = { type: 'tool-result', toolCallId: id, isError: true, content: [{ type: 'text', text }] } as const
    const message = {
      id: `interrupted-tool-result-${id}-${seq}`,
      role: 'user',
      source: { kind: 'tool', callId: id },
      content: [block],
    } as const
    return {
      type: 'tool/result',
      seq: seq++,
      time,
      data: { turn, step, message, error },
      surfaceOp: 'append',
      ...(callSeq !== undefined && { sourceEventSeqs: [callSeq] }),
    }
  }
  const closers = openCalls.map(result)
  const cut = cutOffReply(session)
  if (cut) {
    const { data, chunkSeqs: sourceEventSeqs } = cut
    closers.push({ type: 'assistant/message', seq: seq++, time, data, surfaceOp: 'append', sourceEventSeqs })
  }
  if (stepOpen) closers.push({ type: 'step/end', seq: seq++, time, data: { turn, step } })
  closers.push({ type: 'turn/end', seq, time, data: { turn, reason: { kind: 'interrupted' } } })
  return closers
}

/** What is kept of a step that ended early: the reply as far as it got, and a running call's output. */
import { defined } from '../base/json.ts'
import { ReplyAssembler } from './assembler.ts'
import { expandEntry } from './entries.ts'
import type { SessionEventMap } from './events.ts'
import type { Session } from './session.ts'

declare module './events.ts' {
  interface SessionEventMap {
    /** What a running call has printed since the last such event. It is read only if the call never gets its own result. */
    'reins/tool-output': { callId: string; text: string }
  }
}

export interface CutOffReply {
  readonly data: SessionEventMap['assistant/message']
  readonly chunkSeqs: readonly number[]
  /** Its stream ended well. */
  readonly isWhole: boolean
}

interface Attempt {
  readonly reply: ReplyAssembler
  readonly chunkSeqs: number[]
}

/** The open step's last attempt that has any words, without its unfinished calls. Undefined if there is none, or the step has its message. */
export function cutOffReply(session: Session): CutOffReply | undefined {
  const { turn, step, stepOpen } = session.position
  const start = session.last('step/start')?.seq ?? 0
  const config = session.last('request/header')?.data.header.config
  if (!stepOpen || !config || (session.last('assistant/message')?.seq ?? -1) > start) return undefined
  for (const { reply, chunkSeqs } of attemptsSince(session, start).toReversed()) {
    const content = reply
      .blocks()
      .filter(block => (block.type === 'text' || block.type === 'reasoning') && block.text.trim())
    if (!content.length) continue
    const isWhole = reply.finish !== undefined && !('failure' in reply.finish)
    const source = { kind: 'model', provider: config.provider, model: config.model } as const
    // Every reader of a dead log makes this message, so its id is not random.
    const message = { id: `interrupted-reply-${session.length}`, role: 'assistant', content, source } as const
    return { chunkSeqs, isWhole, data: defined({ turn, step, message, usage: reply.usage, interrupted: true }) }
  }
  return undefined
}

function attemptsSince(session: Session, start: number): Attempt[] {
  const attempts: Attempt[] = []
  let open: Attempt | undefined
  for (const event of session.entriesFrom(start).flatMap(expandEntry)) {
    if (event.type === 'llm/retry') open = undefined
    if (event.type !== 'assistant/chunk') continue
    if (!open) {
      open = { reply: new ReplyAssembler(), chunkSeqs: [] }
      attempts.push(open)
    }
    open.reply.push(event.data.chunk)
    open.chunkSeqs.push(event.seq)
    if (open.reply.finish) open = undefined
  }
  return attempts
}

/** What was logged of the output of the call at `callSeq`, while it ran. */
export function loggedOutput(session: Session, callId: string, callSeq: number): string {
  return session
    .ofType('reins/tool-output')
    .filter(({ seq, data }) => seq > callSeq && data.callId === callId)
    .map(({ data }) => data.text)
    .join('')
}

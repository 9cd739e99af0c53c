/** How a session ran: its turns, steps and tool calls in time, and its raw events. */
import { unwrapCall } from '../agent/tools/service.ts'
import { usageOf, type UsageTotals } from '../context/usage/service.ts'
import type { SessionEvent, TurnEndReason } from '../session/events.ts'
import { sessionFold } from '../session/fold.ts'
import { textOf } from '../session/messages.ts'
import { endSeqOf, firstSeqOf, isChunkRun, piecesOf, type LogEntry } from '../session/entries.ts'
import type { Session } from '../session/session.ts'

/** Times are in milliseconds since the epoch. While a span is open, its end is its latest event. */
export interface Span {
  readonly seq: number
  readonly start: number
  end: number
}
export interface TimelineCall extends Span {
  readonly callId: string
  readonly name: string
  failed: boolean
}
/** `repliedAt` is when the model finished and the tools took over. */
export interface TimelineStep extends Span {
  readonly step: number
  repliedAt: number | undefined
  usage: UsageTotals | undefined
  readonly calls: TimelineCall[]
}
export interface TimelineCompaction extends Span {
  usage: UsageTotals | undefined
}
export interface TimelineTurn extends Span {
  readonly turn: number
  prompt: string
  outcome: TurnEndReason['kind'] | undefined
  readonly steps: TimelineStep[]
  /** Those during the turn, and after it until the next. */
  readonly compactions: TimelineCompaction[]
}

const PREVIEW_CHARS = 160
const EVENTS_A_PAGE = 100

export const timelineOf = (session: Session): readonly TimelineTurn[] => foldTimeline(session).turns

const foldTimeline = sessionFold<{ session: Session; turns: TimelineTurn[] }>(
  session => ({ session, turns: [] }),
  (state, event) => {
    const { session, turns } = state
    const span = { seq: event.seq, start: event.time, end: event.time }
    if (event.type === 'turn/start')
      turns.push({ ...span, turn: event.data.turn, prompt: '', outcome: undefined, steps: [], compactions: [] })
    const turn = turns.at(-1)
    if (!turn) return state
    const usage = usageOf(session).events.get(event.seq)
    followCompactions(turn, event, span, usage)
    if (!turn.outcome) followTurn(turn, event, span, usage)
    return state
  },
)

function followCompactions({ compactions }: TimelineTurn, event: SessionEvent, span: Span, usage?: UsageTotals): void {
  if (event.type === 'compaction/start') compactions.push({ ...span, usage: undefined })
  const compaction = compactions.at(-1)
  if (compaction && event.type === 'compaction/summary') compaction.usage = usage
  if (compaction && event.type === 'compaction/end') compaction.end = event.time
}

function followTurn(turn: TimelineTurn, event: SessionEvent, span: Span, usage?: UsageTotals): void {
  turn.end = event.time
  if (event.type === 'turn/end') turn.outcome = event.data.reason.kind
  if (event.type === 'user/message' && event.data.source.kind === 'user')
    turn.prompt ||= textOf(event.data.content).slice(0, PREVIEW_CHARS)
  if (event.type === 'step/start')
    turn.steps.push({ ...span, step: event.data.step, repliedAt: undefined, usage: undefined, calls: [] })
  const step = turn.steps.at(-1)
  if (step) followStep(step, event, span, usage)
}

function followStep(step: TimelineStep, event: SessionEvent, span: Span, usage?: UsageTotals): void {
  if (event.type === 'step/end') {
    step.end = event.time
  } else if (event.type === 'assistant/message' && event.surfaceOp === 'append') {
    step.end = event.time
    step.repliedAt = event.time
    step.usage = usage
  } else if (event.type === 'tool/call') {
    step.calls.push({
      ...span,
      callId: event.data.callId,
      name: unwrapCall(event.data.name, event.data.arguments).name,
      failed: false,
    })
  } else if (event.type === 'tool/result' && event.surfaceOp === 'append') {
    const [{ toolCallId, isError = false }] = event.data.message.content
    const call = step.calls.find(({ callId }) => callId === toolCallId)
    if (call) Object.assign(call, { end: event.time, failed: isError })
    step.end = event.time
  }
}

/** A run of streamed deltas is one line, and `count` says how many events it stands for. */
export interface EventLine {
  readonly seq: number
  readonly count: number
  readonly time: number
  readonly type: string
  readonly preview: string
}
/** `next` is the seq from which to ask for more. */
export interface EventPage {
  readonly lines: readonly EventLine[]
  readonly next: number | undefined
}

/** The events from `from` up to `to` whose type or payload holds every word of the query. */
export function listEvents(session: Session, query: string, from: number, to: number = session.length): EventPage {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean)
  const lines: EventLine[] = []
  for (const entry of session.entriesFrom(from, Math.min(to, session.length))) {
    const line = lineOf(entry)
    const text = words.length ? `${line.type} ${line.preview}`.toLowerCase() : ''
    if (!words.every(word => text.includes(word))) continue
    if (lines.length === EVENTS_A_PAGE) return { lines, next: line.seq }
    lines.push({ ...line, preview: line.preview.slice(0, PREVIEW_CHARS) })
  }
  return { lines, next: undefined }
}

function lineOf(entry: LogEntry): EventLine {
  const seq = firstSeqOf(entry)
  const count = endSeqOf(entry) - seq
  if (isChunkRun(entry))
    return { seq, count, time: entry.time0, type: 'assistant/chunk', preview: JSON.stringify(piecesOf(entry).join('')) }
  return { seq, count, time: entry.time, type: entry.type, preview: JSON.stringify(entry.data) }
}

/** The entry that holds an event, as the log has it. */
export function describeEvent(session: Session, seq: number): string {
  return JSON.stringify(session.entries.find(entry => endSeqOf(entry) > seq) ?? null, null, 2)
}

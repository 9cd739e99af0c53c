/** Follows each tool call from its start, through any approval, to its result. */
import { unwrapCall } from '../../agent/tools/service.ts'
import type {} from '../../review/events.ts'
import { defined, isRecord, type Json } from '../../base/json.ts'
import { loggedOutput } from '../../session/cut-off.ts'
import { textOf } from '../../session/messages.ts'
import { isPhrase, phrase, type Phrase } from '../../base/phrase.ts'
import { commandChanges } from '../diff.ts'
import type { ToolStatus } from './items.ts'
import { imagesOf } from './prompts.ts'
import type { Rule } from './item-list.ts'

const NOT_RUN = phrase('Stopped before it ran.')
const OUTPUT_CUT_OFF = phrase(
  'Reins closed while this ran, so its output is cut off. It may or may not have taken effect.',
)
const STOPS = new Map([
  ['ABORTED_BEFORE_DISPATCH', NOT_RUN],
  ['TOOL_NOT_STARTED', NOT_RUN],
  ['ABORTED', phrase('Stopped while it ran. It may have had part of its effect.')],
  ['TOOL_OUTCOME_UNKNOWN', phrase('Reins closed while this ran. It may or may not have taken effect.')],
])

/** A log need not say what to show for a refusal. */
function failureOf(code: string, meta: unknown, rejected: boolean): { status: ToolStatus; why: Phrase | undefined } {
  const shown = isRecord(meta) && isPhrase(meta.shown) ? meta.shown : undefined
  if (rejected) return { status: 'denied', why: shown ?? phrase('Not approved.') }
  if (code === 'TOOL_DENIED') return { status: 'denied', why: shown }
  return { status: STOPS.has(code) || code.includes('ABORT') ? 'stopped' : 'failed', why: STOPS.get(code) ?? shown }
}

export const callRule: Rule = (list, session) => {
  const askedFor = new Map<string, string>()
  return event => {
    if (event.type === 'tool/call') {
      const { name, args } = unwrapCall(event.data.name, event.data.arguments)
      list.update('tool', `call:${event.data.callId}`, { status: 'running', seq: event.seq, name, args: args as Json })
    } else if (event.type === 'approval/asked' && event.data.callId) {
      askedFor.set(event.data.id, `call:${event.data.callId}`)
      list.update('tool', `call:${event.data.callId}`, { status: 'waiting' })
    } else if (event.type === 'approval/decided') {
      list.update('tool', askedFor.get(event.data.id) ?? '', {
        status: event.data.outcome === 'rejected' ? 'denied' : 'running',
      })
    } else if (event.type === 'reins/files-changed') {
      const { callId, subagentId, changes, gaps } = event.data
      const isOwnCommand = gaps !== undefined && subagentId === undefined
      if (isOwnCommand && changes.length) list.update('tool', `call:${callId}`, { changes: commandChanges(changes) })
    } else if (event.type === 'reins/review-decision') {
      for (const callId of event.data.files.flatMap(file => file.callIds))
        list.update('tool', `call:${callId}`, { verdict: event.data.verdict })
    } else if (event.type === 'tool/result' && event.surfaceOp === 'append') {
      const { message, error, meta } = event.data
      const [{ toolCallId, content, isError }] = message.content
      const key = `call:${toolCallId}`
      const outcome = isError
        ? failureOf(error?.code ?? '', meta, list.get('tool', key)?.status === 'denied')
        : { status: 'done' as const }
      list.update(
        'tool',
        key,
        defined({ ...outcome, text: textOf(content), clipped: false, images: imagesOf(content), meta }),
      )
      const isDead = error?.code === 'TOOL_OUTCOME_UNKNOWN'
      const output = isDead ? loggedOutput(session, toolCallId, event.sourceEventSeqs?.[0] ?? Infinity) : ''
      if (output) list.update('tool', key, { text: output, cutOff: true, why: OUTPUT_CUT_OFF })
    }
  }
}

/** Events as early dsh wrote them, upgraded in memory. What is not an old shape passes through for the usual checks. */
import { defined, isRecord, isUint } from '../../base/json.ts'

type Raw = Record<string, unknown>

export interface UpgradeContext {
  readonly sessionId: string
  /** The id of the message that an earlier `tool/result` holds. */
  messageIdAt(seq: number): string | undefined
}

/** Changes a freshly parsed event in place. */
export function upgrade(event: Raw, context: UpgradeContext): void {
  const { data } = event
  if (!isRecord(data)) return
  const id = (): string => `legacy-message:${context.sessionId}:${String(event.seq)}`
  switch (event.type) {
    case 'steering/message':
      event.type = 'user/message'
      event.data = isRecord(data.message) ? data.message : { ...without(data, 'turn'), id: id(), role: 'user' }
      break
    case 'user/message':
      if (!('id' in data) && !('role' in data)) event.data = { ...data, id: id(), role: 'user' }
      break
    case 'assistant/message':
      if ('message' in data || !isRecord(data.provenance)) break
      event.data = {
        ...without(data, 'content', 'provenance'),
        message: { id: id(), role: 'assistant', content: data.content, source: { ...data.provenance, kind: 'model' } },
      }
      break
    case 'tool/result': {
      if ('message' in data) break
      const { callId, content, isError } = data
      const replaced =
        isRecord(event.surfaceOp) && isUint(event.surfaceOp.start)
          ? context.messageIdAt(event.surfaceOp.start)
          : undefined
      const block = defined({ type: 'tool-result', toolCallId: callId, content, isError })
      event.data = {
        ...without(data, 'callId', 'content', 'isError'),
        message: { id: replaced ?? id(), role: 'user', content: [block], source: { kind: 'tool', callId } },
      }
      break
    }
    case 'turn/start':
      if ('trigger' in data) event.data = without(data, 'trigger')
      return
    case 'turn/end':
      if (isRecord(data.reason)) data.reason = upgradeReason(data.reason)
      return
    default:
      return
  }
  const { sourceEventSeqs: sources, seq } = event
  if (Array.isArray(sources) && isUint(seq) && sources.some(Array.isArray))
    event.sourceEventSeqs = sources.flatMap(source => expandRun(source, seq))
}

function upgradeReason(reason: Raw): Raw {
  if (reason.kind === 'disposed') return { kind: 'aborted', reason: { kind: 'disposed' } }
  if (reason.kind === 'aborted' && !('reason' in reason)) return { kind: 'aborted', reason: { kind: 'legacy' } }
  if (reason.kind !== 'error' || 'error' in reason) return reason
  return { kind: 'error', error: reason.failure ?? { message: reason.message, code: reason.code ?? 'UNKNOWN' } }
}

/** Late version-0 logs write a run of seqs as `[first, last]`. */
function expandRun(source: unknown, seq: number): unknown[] {
  const [first, last] = Array.isArray(source) && source.length === 2 ? (source as unknown[]) : []
  return isUint(first) && isUint(last) && first <= last && last < seq
    ? Array.from({ length: last - first + 1 }, (_, at) => first + at)
    : [source]
}

function without(record: Raw, ...keys: string[]): Raw {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)))
}

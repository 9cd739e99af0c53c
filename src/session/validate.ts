/** What one event must look like on its own, whether it is appended or loaded. */
import { ReinsError } from '../base/errors.ts'
import { isSurfaceEvent, KNOWN_SESSION_EVENT_TYPES, type SessionEvent } from './events.ts'
import { isName, isRecord, isUint } from '../base/json.ts'

const ENVELOPE_KEYS = new Set(['type', 'seq', 'time', 'data', 'ignorable', 'surfaceOp', 'sourceEventSeqs'])
const KIND_ONLY_REASONS = new Set(['completed', 'blocked', 'max-tokens', 'interrupted'])
const KIND_ONLY_CAUSES = new Set(['user', 'parent', 'disposed', 'legacy'])

type Raw = Record<string, unknown>
/** The rule that was broken, if any. */
type Breach = string | undefined

export function invalidEvent(type: unknown, seq: number, rule: string): ReinsError {
  return new ReinsError('SESSION_INVALID', `Event ${seq} (${String(type)}) is invalid: ${rule}.`)
}

export function validateEvent(event: unknown, seq: number): asserts event is SessionEvent {
  if (!isRecord(event) || !isName(event.type)) throw invalidEvent('no type', seq, 'an event is an object with a type')
  if (event.ignorable === undefined && !KNOWN_SESSION_EVENT_TYPES.has(event.type)) {
    throw new ReinsError(
      'SESSION_FORMAT_UNSUPPORTED',
      `Event ${seq} has the type "${event.type}", which this version of Reins does not know.`,
    )
  }
  const breach = checkEnvelope(event, seq) ?? checkPayload(event.type, event.data)
  if (breach) throw invalidEvent(event.type, seq, breach)
}

function checkEnvelope(event: Raw, seq: number): Breach {
  for (const key in event) if (!ENVELOPE_KEYS.has(key)) return `"${key}" is not an envelope key`
  if (event.seq !== seq) return `its seq is ${String(event.seq)}`
  if (!Number.isSafeInteger(event.time)) return 'time must be an integer'
  if (event.data === undefined) return 'data is missing'
  if (event.ignorable !== undefined && event.ignorable !== true) return 'ignorable can only be true'
  if (!isSurfaceEvent(event as { type: string })) {
    return event.surfaceOp === undefined && event.sourceEventSeqs === undefined
      ? undefined
      : 'only messages have surfaceOp and sourceEventSeqs'
  }
  if (event.surfaceOp !== 'append' && !isReplace(event.surfaceOp))
    return 'surfaceOp must be "append" or {op: "replace", start, end}'
  return event.sourceEventSeqs === undefined
    ? undefined
    : checkSources(event.sourceEventSeqs, seq, event.type === 'assistant/message')
}

function isReplace(op: unknown): boolean {
  return isRecord(op) && op.op === 'replace' && isUint(op.start) && isUint(op.end) && Object.keys(op).length === 3
}

function checkSources(sources: unknown, seq: number, mayBeEmpty: boolean): Breach {
  if (!Array.isArray(sources) || (!sources.length && !mayBeEmpty)) return 'sourceEventSeqs must be a list of seqs'
  let ascending = true
  let previous = -1
  for (const source of sources) {
    if (!isUint(source) || source >= seq) return 'sourceEventSeqs must name earlier events'
    if (source <= previous) ascending = false
    previous = source
  }
  return ascending || new Set(sources).size === sources.length ? undefined : 'sourceEventSeqs names an event twice'
}

function checkPayload(type: string, data: unknown): Breach {
  if (!KNOWN_SESSION_EVENT_TYPES.has(type)) return undefined
  if (!isRecord(data)) return 'data must be an object'
  switch (type) {
    case 'user/message':
      return checkMessage(data, 'user')
    case 'assistant/message':
      return checkMessage(data.message, 'assistant') ?? checkModelSource((data.message as Raw).source as Raw)
    case 'tool/result':
      return checkMessage(data.message, 'user') ?? checkResult(data.message as Raw)
    case 'assistant/chunk':
      return isRecord(data.chunk) ? undefined : 'chunk must be an object'
    case 'turn/end':
      return Object.keys(data).length === 2 && isUint(data.turn)
        ? checkReason(data.reason)
        : 'data must be exactly {turn, reason}'
    case 'request/header':
      return data.reason === 'fallback' ? 'the reason "fallback" is no longer supported' : checkHeader(data.header)
    case 'agent/inbox/spliced':
      return checkSplice(data)
    default:
      return undefined
  }
}

function checkMessage(message: unknown, role: string): Breach {
  if (!isRecord(message) || !isName(message.id)) return 'the message needs an id'
  if (message.role !== role) return `the message's role must be "${role}"`
  if (!Array.isArray(message.content) || !message.content.every(isRecord))
    return "the message's content must be a list of blocks"
  return isRecord(message.source) && isName(message.source.kind) ? undefined : 'the message needs a source with a kind'
}

function checkModelSource(source: Raw): Breach {
  return source.kind === 'model' && isName(source.provider) && isName(source.model)
    ? undefined
    : 'the source must name a provider and a model'
}

function checkResult(message: Raw): Breach {
  const source = message.source as Raw
  const [block, ...others] = message.content as Raw[]
  if (source.kind !== 'tool' || !isName(source.callId)) return 'the source must name a tool call'
  const fits =
    block?.type === 'tool-result' &&
    block.toolCallId === source.callId &&
    Array.isArray(block.content) &&
    !others.length
  return fits ? undefined : 'the content must be one tool-result block for that call'
}

function checkReason(reason: unknown): Breach {
  if (!isRecord(reason) || !isName(reason.kind)) return 'the reason needs a kind'
  if (KIND_ONLY_REASONS.has(reason.kind))
    return Object.keys(reason).length === 1 ? undefined : `the reason "${reason.kind}" has no other keys`
  if (reason.kind === 'error')
    return isRecord(reason.error) && typeof reason.error.message === 'string'
      ? undefined
      : 'an error reason needs a failure'
  if (reason.kind !== 'aborted') return undefined
  const cause = reason.reason
  const known =
    isRecord(cause) &&
    (cause.kind === 'hook' ? typeof cause.reason === 'string' : KIND_ONLY_CAUSES.has(cause.kind as string))
  return known ? undefined : 'an aborted reason needs a cause'
}

function checkHeader(header: unknown): Breach {
  if (!isRecord(header) || !isRecord(header.config)) return 'the header needs a config'
  const { config, adapterDefaults = {} } = header
  if (!isName(config.provider) || !isName(config.model)) return 'the config must name a provider and a model'
  if (config.reasoningEffort !== undefined && !isName(config.reasoningEffort))
    return 'reasoningEffort must be a non-empty string'
  const fits =
    isRecord(adapterDefaults) &&
    Object.entries(adapterDefaults).every(
      ([key, value]) =>
        (key === 'reasoningEffort' || key === 'maxTokens') && value === true && config[key] !== undefined,
    )
  return fits ? undefined : 'adapterDefaults may only mark a reasoningEffort or maxTokens that is in the config'
}

function checkSplice({ target, start, removedCount = 0, inserted }: Raw): Breach {
  const fits =
    (target === 'next-turn' || target === 'next-step') &&
    isUint(start) &&
    isUint(removedCount) &&
    Array.isArray(inserted)
  return fits
    ? inserted.map(message => checkMessage(message, 'user')).find(Boolean)
    : 'a splice needs a target, a start and inserted messages'
}

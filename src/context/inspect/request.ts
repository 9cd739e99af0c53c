/** Rebuilds from the log what the model was sent at any step, and says whether that kept the prefix of the request before it. */
import { limitsOf } from '../../llm/limits/service.ts'
import type { LeftOut, LoggedRequest } from '../../llm/service.ts'
import { ReinsError } from '../../base/errors.ts'
import type { StepPosition } from '../../session/events.ts'
import { defined, jsonEqual } from '../../base/json.ts'
import type { Usage } from '../../session/messages.ts'
import { isChunkRun } from '../../session/entries.ts'
import { Session } from '../../session/session.ts'

export interface InspectedRequest {
  readonly request: LoggedRequest
  readonly usage: Usage | undefined
  /** What broke the cached prefix here. Empty if the request extends the one before; undefined if it is the first. */
  readonly changes: readonly string[] | undefined
}

/** The steps that made a request, oldest first. Each comes with the seq at which its last attempt began to answer. */
export function requestsOf(session: Session): (StepPosition & { seq: number; usage?: Usage | undefined })[] {
  const requests: ReturnType<typeof requestsOf> = []
  for (const entry of session.entries) {
    if (!isChunkRun(entry) && entry.type !== 'assistant/chunk' && entry.type !== 'assistant/message') continue
    const { turn, step } = entry.data
    if (requests.at(-1)?.turn === turn && requests.at(-1)?.step === step) requests.pop()
    requests.push({
      turn,
      step,
      seq: isChunkRun(entry) ? entry.seq0 : entry.seq,
      usage: entry.type === 'assistant/message' ? entry.data.usage : undefined,
    })
  }
  const { turn, step, stepOpen } = session.position
  const waiting =
    stepOpen && session.last('request/header') && !(requests.at(-1)?.turn === turn && requests.at(-1)?.step === step)
  return waiting ? [...requests, { turn, step, seq: session.length }] : requests
}

export function inspectRequest(session: Session, { turn, step }: StepPosition): InspectedRequest {
  const requests = requestsOf(session)
  const at = requests.findIndex(request => request.turn === turn && request.step === step)
  const replay = new Session(session.header)
  const [before, request] = [requests[at - 1], requests[at]].map(made => {
    if (!made) return undefined
    replay.adopt(session.entriesFrom(replay.length, made.seq))
    const header = replay.last('request/header')?.data.header
    if (!header) return undefined
    const { config, system, tools } = header
    const [leftOut, wire] = [replay.last('reins/left-out')?.data, replay.last('reins/wire')?.data]
    const limits = limitsOf(replay, config)
    return { ...config, ...defined({ system, tools }), messages: replay.deriveMessages(), leftOut, wire, limits }
  })
  if (!request) throw new ReinsError('NO_SUCH_REQUEST', `Step ${step} of turn ${turn} sent no request.`)
  const since = requests[at - 1]?.seq ?? -1
  const said = replay.ofType('reins/limits').findLast(({ seq }) => seq > since)?.data.said
  return { request, usage: requests[at]?.usage, changes: before && changesBetween(before, request, said) }
}

function changesBetween(before: LoggedRequest, now: LoggedRequest, said: string | undefined): string[] {
  const changes: string[] = []
  const isSameModel = modelOf(before) === modelOf(now)
  const parted = before.messages.findIndex((message, at) => message !== now.messages[at])
  if (!isSameModel) changes.push(`The model changed from ${modelOf(before)} to ${modelOf(now)}.`)
  if (before.reasoningEffort !== now.reasoningEffort)
    changes.push(`The reasoning effort changed to ${now.reasoningEffort ?? 'the default'}.`)
  if (before.system !== now.system)
    changes.push(`The system prompt changed, from line ${firstDifferentLine(before.system, now.system)} on.`)
  if (!jsonEqual(before.tools, now.tools)) {
    const names = new Set([...missingFrom(before.tools, now.tools), ...missingFrom(now.tools, before.tools)])
    changes.push(`The tool list changed: ${[...names].join(', ') || 'its order'}.`)
  }
  if (isSameModel && before.wire?.api !== now.wire?.api)
    changes.push('The server was spoken to in another of its APIs.')

  const common = new Set(before.messages.slice(0, parted < 0 ? undefined : parted).map(({ id }) => id))
  for (const part of ['images', 'reasoning'] as const) {
    if (!isSameModel || jsonEqual(leftOutOf(before, common)[part], leftOutOf(now, common)[part])) continue
    if (said)
      changes.push(`From here on the request goes without the earlier ${part}, which the provider refused. ${said}`)
    else changes.push(`There was a change in what is left out of the earlier ${part}.`)
  }
  if (said && !jsonEqual(formOf(before), formOf(now))) changes.push(`The request was changed after a refusal. ${said}`)
  if (parted >= 0) {
    const how = now.messages[parted]?.source.kind === 'tool' ? 'pruned' : 'compacted'
    changes.push(`From message ${parted + 1} on, the history was ${how}.`)
  }
  return changes
}

function modelOf({ provider, model }: LoggedRequest): string {
  return `${provider}/${model}`
}

function formOf({ limits = {} }: LoggedRequest): unknown[] {
  return [limits.features, limits.plainSchemas, limits.tools, limits.content]
}

function leftOutOf({ leftOut }: LoggedRequest, ids: ReadonlySet<string>): LeftOut {
  const { images = [], reasoning = [] } = leftOut ?? {}
  return { images: images.filter(({ message }) => ids.has(message)), reasoning: reasoning.filter(id => ids.has(id)) }
}

function missingFrom(tools: LoggedRequest['tools'] = [], others: LoggedRequest['tools'] = []): string[] {
  return tools.filter(tool => !others.some(other => jsonEqual(tool, other))).map(({ name }) => name)
}

/** Counted from 1. */
function firstDifferentLine(a = '', b = ''): number {
  const lines = a.split('\n')
  const others = b.split('\n')
  const at = lines.findIndex((line, index) => line !== others[index])
  return 1 + (at < 0 ? lines.length : at)
}

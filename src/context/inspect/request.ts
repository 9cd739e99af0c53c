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
  const modelOf = ({ provider, model }: LoggedRequest): string => `${provider}/${model}`
  const lineOf = (a = '', b = ''): number => {
    const others = b.split('\n')
    return (
      1 +
      Math.max(
        0,
        a
          .split('\n')
          .concat('\0')
          .findIndex((line, at) => line !== others[at]),
      )
    )
  }
  const missingFrom = (tools: LoggedRequest['tools'] = [], others: LoggedRequest['tools'] = []): string[] =>
    tools.filter(tool => !others.some(other => jsonEqual(tool, other))).map(({ name }) => name)
  const tools = [...new Set([...missingFrom(before.tools, now.tools), ...missingFrom(now.tools, before.tools)])]
  const parted = before.messages.findIndex((message, at) => message !== now.messages[at])
  const replacement = now.messages[parted]
  const common = new Set(before.messages.slice(0, parted < 0 ? undefined : parted).map(({ id }) => id))
  const changed = (of: (leftOut: LeftOut) => unknown[]): boolean =>
    modelOf(before) === modelOf(now) &&
    !jsonEqual(before.leftOut ? of(before.leftOut) : [], now.leftOut ? of(now.leftOut) : [])
  const leftOutSince = (part: string): string =>
    said
      ? `From here on the request goes without the earlier ${part}, which the provider refused. ${said}`
      : `There was a change in what is left out of the earlier ${part}.`
  const formOf = ({ limits = {} }: LoggedRequest): unknown[] => [
    limits.features,
    limits.plainSchemas,
    limits.tools,
    limits.content,
  ]
  return [
    modelOf(before) !== modelOf(now) && `The model changed from ${modelOf(before)} to ${modelOf(now)}.`,
    before.reasoningEffort !== now.reasoningEffort &&
      `The reasoning effort changed to ${now.reasoningEffort ?? 'the default'}.`,
    before.system !== now.system && `The system prompt changed, from line ${lineOf(before.system, now.system)} on.`,
    !jsonEqual(before.tools, now.tools) && `The tool list changed: ${tools.join(', ') || 'its order'}.`,
    modelOf(before) === modelOf(now) &&
      before.wire?.api !== now.wire?.api &&
      'The server was spoken to in another of its APIs.',
    changed(({ images }) => images.filter(({ message }) => common.has(message))) && leftOutSince('images'),
    changed(({ reasoning }) => reasoning.filter(id => common.has(id))) && leftOutSince('reasoning'),
    said !== undefined && !jsonEqual(formOf(before), formOf(now)) && `The request was changed after a refusal. ${said}`,
    parted >= 0 &&
      `From message ${parted + 1} on, the history was ${replacement?.source.kind === 'tool' ? 'pruned' : 'compacted'}.`,
  ].filter(change => change !== false)
}

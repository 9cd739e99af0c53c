/** The model request of one step, with its retries: logs the header, the streamed chunks and the finished message. */
import { limitsOf, windowWithin } from '../../llm/limits/service.ts'
import type { LlmRequest, PreparedCall } from '../../llm/service.ts'
import { ReplyAssembler } from '../../session/assembler.ts'
import { cutOffReply } from '../../session/cut-off.ts'
import { FailureError, type Failure } from '../../base/errors.ts'
import type { RequestHeader } from '../../session/events.ts'
import { defined, jsonEqual } from '../../base/json.ts'
import { newId, type AssistantMessage, type Block } from '../../session/messages.ts'
import type { Reply, StepEvent } from '../events.ts'
import type { Prompt } from '../prompt/service.ts'
import type { LoopServices } from './services.ts'

const NO_FINISH: Failure = { code: 'STREAM_CLOSED', message: "The model's reply ended before it was finished." }

interface Attempt {
  readonly reply: ReplyAssembler
  readonly chunkSeqs: number[]
  readonly request: LlmRequest
}

interface Answer {
  readonly message: AssistantMessage
  readonly capped: boolean
}

export async function requestReply(services: LoopServices, at: StepEvent, prompt: Prompt): Promise<Answer> {
  const { session } = at.agent
  try {
    return await tryUntilAnswered(services, at, prompt)
  } catch (error) {
    const cut = cutOffReply(session)
    // A whole reply that got no message was refused by a plugin.
    if (cut && !cut.isWhole)
      session.append('assistant/message', cut.data, { surfaceOp: 'append', sourceEventSeqs: cut.chunkSeqs })
    throw error
  }
}

async function tryUntilAnswered(services: LoopServices, at: StepEvent, prompt: Prompt): Promise<Answer> {
  const { agent, signal } = at
  for (;;) {
    const config = await agent.events.waterfall('agent/request', at, () =>
      Promise.resolve(services.models.selectionFor(agent)),
    )
    const call = await services.llm.prepareCall(config, signal)
    signal.throwIfAborted()
    const attempt = await stream(services, at, logHeader(at, call, prompt))
    const { blocks, finish } = await reviewReply(at, attempt)

    if (!('failure' in finish)) {
      const capped = finish.kind === 'max-tokens'
      // A call that the output cap may have cut short must not run.
      const content = blocks.filter(block => !capped || block.type !== 'tool-call')
      return { capped, message: logMessage(at, attempt, content) }
    }
    signal.throwIfAborted()
    const { request } = attempt
    const failed = { ...at, provider: config.provider, request, failure: finish.failure, retryPolicy: call.retryPolicy }
    const decision = await agent.events.waterfall('agent/request-error', failed, () => Promise.resolve(undefined))
    if (decision?.kind !== 'retry') throw new FailureError(finish.failure)
  }
}

function reviewReply(at: StepEvent, { reply, request }: Attempt): Reply | Promise<Reply> {
  const given: Reply = { blocks: reply.blocks(), finish: reply.finish ?? { kind: 'error', failure: NO_FINISH } }
  if ('failure' in given.finish) return given
  return at.agent.events.waterfall('agent/reply', { ...at, request, usage: reply.usage }, () => Promise.resolve(given))
}

/** Logs what is due, and returns the header in force. */
function logHeader(
  { agent: { session } }: StepEvent,
  { config, adapterDefaults, contextWindow }: PreparedCall,
  { system, tools }: Prompt,
): RequestHeader {
  const header = defined({
    config,
    adapterDefaults,
    system: system || undefined,
    tools: tools.length ? tools : undefined,
  })
  let last = session.last('request/header')
  if (!last) last = session.append('request/header', { header, reason: 'initial' })
  else if (last.seq < session.firstLiveSeq) last = session.append('request/header', { header, reason: 'resume' })
  else if (!jsonEqual(last.data.header, header)) last = session.append('request/header', { header, reason: 'change' })

  const window = windowWithin(limitsOf(session, config), contextWindow)
  const context = defined({ provider: config.provider, model: config.model, contextWindow: window })
  if (!jsonEqual(session.last('request/context')?.data, context)) session.append('request/context', context)
  return last.data.header
}

async function stream(
  { llm }: LoopServices,
  at: StepEvent,
  { config, system, tools }: RequestHeader,
): Promise<Attempt> {
  const { session } = at.agent
  const { signal } = at
  const messages = Object.freeze(session.deriveMessages())
  const request: LlmRequest = Object.freeze(
    defined({ ...config, system, tools, messages, signal, sessionId: session.id }),
  )
  const attempt: Attempt = { reply: new ReplyAssembler(), chunkSeqs: [], request }
  for await (const chunks of llm.stream(request)) {
    let seq = session.length
    session.appendChunks(at, chunks)
    for (const chunk of chunks) {
      attempt.reply.push(chunk)
      attempt.chunkSeqs.push(seq++)
    }
  }
  return attempt
}

function logMessage(
  { agent, turn, step }: StepEvent,
  { reply, chunkSeqs, request }: Attempt,
  content: Block[],
): AssistantMessage {
  const source = defined({
    kind: 'model',
    provider: request.provider,
    model: request.model,
    replayState: reply.replayState,
  })
  const message: AssistantMessage = { id: newId(), role: 'assistant', content, source }
  const data = defined({ turn, step, message, usage: reply.usage })
  const event = agent.session.append('assistant/message', data, { surfaceOp: 'append', sourceEventSeqs: chunkSeqs })
  return event.data.message
}

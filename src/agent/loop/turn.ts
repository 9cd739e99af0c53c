/** One turn: steps, each a model request and the tools it asks for, until nothing is left to do. */
import { failureOf, ReinsError } from '../../base/errors.ts'
import type { CancelCause, TurnEndReason } from '../../session/events.ts'
import { toolCallsOf } from '../../session/messages.ts'
import type { StepEvent } from '../events.ts'
import type { Prompt } from '../prompt/service.ts'
import type { Agent } from '../service.ts'
import type { LoggedInbox } from './inbox.ts'
import { requestReply } from './request.ts'
import type { LoopServices } from './services.ts'
import { runToolCalls } from './tool-calls.ts'

/** The reason with which a turn's signal aborts. */
export class TurnCancelled extends ReinsError {
  override name = 'AbortError'
  readonly by: CancelCause
  readonly keepInbox: boolean

  constructor(by: CancelCause, keepInbox: boolean) {
    super('ABORTED', 'The turn was stopped.')
    this.by = by
    this.keepInbox = keepInbox
  }
}

type Worker = Agent & { readonly inbox: LoggedInbox }

export async function runTurn(agent: Worker, services: LoopServices, signal: AbortSignal): Promise<TurnEndReason> {
  const { session } = agent
  const turn = session.position.turn + 1
  agent.inbox.recover()
  session.append('turn/start', { turn })
  const reason = await runSteps(agent, services, turn, signal).catch((error: unknown): TurnEndReason => {
    if (signal.aborted) return { kind: 'aborted', reason: (signal.reason as TurnCancelled).by }
    agent.events.emit('agent/error', { agent, turn, step: session.position.step, error })
    return { kind: 'error', error: failureOf(error) }
  })
  session.append('turn/end', { turn, reason })
  return reason
}

async function runSteps(
  agent: Worker,
  services: LoopServices,
  turn: number,
  signal: AbortSignal,
): Promise<TurnEndReason> {
  let capped = false
  for (let step = 1; ; step++) {
    const at: StepEvent = { agent, turn, step, signal }
    const outcome = await runStep(agent, services, at)
    if (outcome === 'blocked' || outcome === 'completed') return { kind: outcome }
    capped ||= outcome === 'max-tokens'
    signal.throwIfAborted()
    if (outcome === 'continue' || agent.inbox.ready('next-step').length) continue

    await agent.events.serial('agent/turn-stopping', { agent, turn, signal })
    signal.throwIfAborted()
    if (!agent.inbox.ready('next-step').length) return { kind: capped ? 'max-tokens' : 'completed' }
  }
}

/** `blocked` and `completed` end the turn with no step. */
async function runStep(
  agent: Worker,
  services: LoopServices,
  at: StepEvent,
): Promise<'blocked' | 'completed' | 'continue' | 'done' | 'max-tokens'> {
  try {
    const prompt = await enterStep(agent, services, at)
    if (typeof prompt === 'string') return prompt
    const { message, capped } = await requestReply(services, at, prompt)
    if (capped) return 'max-tokens'
    const calls = toolCallsOf(message.content)
    if (!calls.length) return 'done'
    const { concluded } = await runToolCalls(services, at, calls)
    return concluded ? 'done' : 'continue'
  } finally {
    if (agent.session.position.stepOpen) agent.session.append('step/end', { turn: at.turn, step: at.step })
  }
}

/** Claims input, lets plugins decide what enters, and opens the step with it. If that fails, input that has not reached the history goes back. */
async function enterStep(
  agent: Worker,
  { systemPrompt }: LoopServices,
  at: StepEvent,
): Promise<Prompt | 'blocked' | 'completed'> {
  const { turn, step, signal } = at
  const { messages, restore } = agent.inbox.claim(step === 1)
  const entered: string[] = []
  try {
    const prompt = await systemPrompt.assemble(agent)
    const decision = await agent.events.waterfall('agent/pre-step', { ...at, messages }, () => {
      const snapshot = messages.length || step > 1 ? systemPrompt.snapshot(agent) : undefined
      return Promise.resolve({ kind: 'enter', messages: snapshot ? [...messages, snapshot] : messages })
    })
    signal.throwIfAborted()
    if (decision.kind === 'reject') return 'blocked'
    if (step === 1 && !decision.messages.length) return 'completed'
    agent.session.append('step/start', { turn, step })
    for (const message of decision.messages)
      entered.push(agent.session.append('user/message', message, { surfaceOp: 'append' }).data.id)
    return prompt
  } catch (error) {
    if (!signal.aborted || (signal.reason as TurnCancelled).keepInbox) restore(entered)
    throw error
  }
}

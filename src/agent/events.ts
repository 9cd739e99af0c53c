/** The points at which a plugin can watch or steer a live agent, and the one way to run an agent until its work is over. */
import type { Context } from '@deepseek-ai/cordis'
import type { LlmRequest, RetryPolicy } from '../llm/service.ts'
import type { CallConfig, CancelCause, StepPosition, TurnEndReason } from '../session/events.ts'
import type { Block, FinishReason, Usage, UserMessage } from '../session/messages.ts'
import type {} from '../session/service.ts'
import type { Failure } from '../base/errors.ts'
import type { Agent, AgentStatus } from './service.ts'

export interface StepEvent extends StepPosition {
  readonly agent: Agent
  readonly signal: AbortSignal
}
export interface PreStepEvent extends StepEvent {
  readonly messages: readonly UserMessage[]
}
export type PreStepDecision =
  { readonly kind: 'reject' } | { readonly kind: 'enter'; readonly messages: readonly UserMessage[] }

export interface Reply {
  readonly blocks: readonly Block[]
  readonly finish: FinishReason
}
export interface ReplyEvent extends StepEvent {
  readonly request: LlmRequest
  readonly usage: Usage | undefined
}

export interface RequestErrorEvent extends StepEvent {
  readonly provider: string
  readonly request: LlmRequest
  readonly failure: Failure
  readonly retryPolicy: RetryPolicy | undefined
}
export type RequestErrorDecision = { readonly kind: 'retry' } | undefined

export interface HeadlessFlags {
  readonly model?: string | undefined
  readonly effort?: string | undefined
  readonly permission?: string | undefined
  readonly preset?: string | undefined
}

export interface InboxEvent {
  readonly agent: Agent
  readonly message: UserMessage
}

declare module '@deepseek-ai/cordis' {
  interface Events {
    /** Serial, before anyone else hears of a created or resumed agent. A throw refuses the agent. */
    'agent/setup'(event: { agent: Agent; source: 'startup' | 'resume' }): Promise<void> | void
    'agent/created'(event: { agent: Agent }): void
    /** Someone has called `cancel`, whether or not a turn was running. Work that the agent owns should stop. */
    'agent/cancelled'(event: { agent: Agent; cause: CancelCause }): void
    /** Parallel, when an agent that is being disposed has stopped and its session can still be written. */
    'agent/stopping'(event: { agent: Agent }): Promise<void> | void
    'agent/disposed'(event: { agent: Agent }): void
    'agent/session-start'(event: { agent: Agent; source: 'startup' | 'resume' | 'clear' | 'compact' }): void
    'agent/status'(event: { agent: Agent; status: AgentStatus }): void
    'agent/error'(event: StepPosition & { agent: Agent; error: unknown }): void
    'agent/inbox/inserted'(event: InboxEvent): void
    'agent/inbox/claimed'(event: InboxEvent): void
    'agent/inbox/discarded'(event: InboxEvent): void
    /** Waterfall, before each step. Decides which messages enter the history. */
    'agent/pre-step'(event: PreStepEvent, next: () => Promise<PreStepDecision>): Promise<PreStepDecision>
    /** Waterfall, before each attempt. Decides the model and its settings, never the messages. */
    'agent/request'(event: StepEvent, next: () => Promise<CallConfig>): Promise<CallConfig>
    /** Waterfall, after a reply has ended and before its message is logged. A `finish` with a failure fails the attempt. */
    'agent/reply'(event: ReplyEvent, next: () => Promise<Reply>): Promise<Reply>
    /** Waterfall, after a failed attempt. `retry` tries again within the same step. */
    'agent/request-error'(
      event: RequestErrorEvent,
      next: () => Promise<RequestErrorDecision>,
    ): Promise<RequestErrorDecision>
    /** Serial. A listener keeps the turn going by steering. */
    'agent/turn-stopping'(event: { agent: Agent; turn: number; signal: AbortSignal }): Promise<void> | void

    /** Serial, with the session held, before a front end other than the editor sends its first task. The plugin that owns a flag applies it here, or throws. */
    'headless/flags'(agent: Agent, flags: HeadlessFlags): Promise<void> | void
    /** Serial, once the agent is idle. A plugin with work that will wake it again resolves when that is over. */
    'headless/settling'(agent: Agent): Promise<void> | void
  }
}

export interface RunOptions {
  /** Gives the agent its input. Not called if the signal has aborted. */
  begin(): Promise<void> | void
  /** Called with no await between it and the last look at the agent, so that no message can slip in unseen. */
  readonly ending?: () => void
  /** Cancels the agent with `cause`, and drops its waiting input. */
  readonly signal: AbortSignal
  readonly cause: CancelCause
}

export interface RunOutcome {
  /** The seq of the run's first event. */
  readonly start: number
  /** How its last turn ended. Undefined if none did. */
  readonly reason: TurnEndReason | undefined
  /** The agent's last error, which may be why no turn ran. */
  readonly error: unknown
}

/** Resolves when the agent is idle and nothing is left that will wake it. The session is held throughout, so a cancel can be logged. */
export function runToEnd(ctx: Context, agent: Agent, options: RunOptions): Promise<RunOutcome> {
  const { session } = agent
  const { signal, cause } = options
  const cancel = (): void => {
    agent.cancel(cause)
  }
  return ctx.sessions.write(session, async () => {
    const start = session.length
    let error: unknown
    const stopListening = agent.ctx.on('agent/error', event => {
      error = event.error
    })
    signal.addEventListener('abort', cancel)
    try {
      if (!signal.aborted) await options.begin()
      do {
        await agent.whenIdle()
        await ctx.serial('headless/settling', agent)
      } while (agent.status === 'running')
      options.ending?.()
    } finally {
      signal.removeEventListener('abort', cancel)
      stopListening()
    }
    const end = session.last('turn/end')
    return { start, error, reason: end && end.seq >= start ? end.data.reason : undefined }
  })
}

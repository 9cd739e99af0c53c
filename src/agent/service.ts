/**
 * Agents, and `ctx.agents`, which keeps the live ones. A session has one live agent at most, which does one turn or maintenance task
 * at a time; different agents work at once. `create` and `resume` throw `SESSION_ALREADY_EXISTS` for a session that is live,
 * `NO_AGENT_FACTORY` without a loop, and whatever storage throws. A turn that fails throws nothing: its `turn/end` says why.
 */
import type { Context } from '@deepseek-ai/cordis'
import type { Dispatcher } from '../base/dispatch.ts'
import type { CancelCause, InboxTarget } from '../session/events.ts'
import type { UserMessage } from '../session/messages.ts'
import type { CreateSessionOptions } from '../session/service.ts'
import type { Session } from '../session/session.ts'

export type AgentStatus = 'idle' | 'running'

/** Where an agent's model differs from the default. A choice logged in the session wins over it. */
export interface AgentOptions {
  readonly provider?: string
  readonly model?: string
  readonly reasoningEffort?: string
  readonly maxTokens?: number
}

/**
 * Input that is waiting. Every change is logged first, so it survives a restart. A stop, a restart or a turn that does not complete
 * pauses the user's messages: they run only after `wake`, and whatever is sent meanwhile goes ahead of them.
 */
export interface Inbox {
  pending(target: InboxTarget): readonly UserMessage[]
  isPaused(message: UserMessage): boolean
  /** False if the message is no longer waiting. */
  replace(id: string, message: UserMessage): boolean
  remove(id: string): boolean
}

/**
 * A cancellable worker over one session. Queueing logs an event, so a caller outside the agent's own turn
 * wraps it in `sessions.write`, which makes sure that no other process is writing the session.
 */
export interface Agent {
  readonly id: string
  readonly session: Session
  readonly options: AgentOptions
  readonly inbox: Inbox
  /** What is registered here belongs to this agent alone. */
  readonly ctx: Context
  /** Sends events to global listeners and to this agent's own. */
  readonly events: Dispatcher
  readonly status: AgentStatus
  /** Queues a turn of its own, and wakes the agent. */
  followup(message: UserMessage): void
  /** Joins at the next step boundary, and wakes the agent. */
  steer(message: UserMessage): void
  /** Joins at the next step boundary, whenever that comes. */
  inject(message: UserMessage): void
  /** Releases these paused messages, or all, and starts on what waits. */
  wake(ids?: readonly string[]): void
  cancel(cause: CancelCause, options?: { readonly keepInbox?: boolean }): void
  /** Resolves when all activity has stopped. It is not the answer to any one message. */
  whenIdle(): Promise<void>
  /** Only when idle, or with `wait` after the turns that are running and queued. The session is held, and wake-ups wait, until the task ends. */
  runMaintenance<T>(task: (signal: AbortSignal) => Promise<T>, options?: { readonly wait?: boolean }): Promise<T>
}

export interface AgentHandle extends Pick<Agent, 'cancel' | 'status'> {
  readonly agent: Agent
  /** Stops the agent, saves its session and unloads its scope. Waiting input stays in the log. */
  dispose(): Promise<void>
}

export interface ResumeAgentOptions {
  readonly sessionId: string
  readonly agentOptions?: AgentOptions
  /** Runs before anyone hears of the agent; register its own tools and prompt sections here. */
  readonly setup?: (ctx: Context, agent: Agent) => void | Promise<void>
}
export interface CreateAgentOptions extends Partial<ResumeAgentOptions>, CreateSessionOptions {}

export interface AgentFactory {
  createAgent(options: CreateAgentOptions): Promise<AgentHandle>
  resume(options: ResumeAgentOptions): Promise<AgentHandle>
}

export interface AgentRegistry {
  create(options?: CreateAgentOptions): Promise<AgentHandle>
  resume(options: ResumeAgentOptions): Promise<AgentHandle>
  /** The live agent of a session, resumed if there is none. Callers that race get the same one. */
  open(sessionId: string): Promise<AgentHandle>
  get(id: string): Agent | undefined
  list(): Agent[]
  /** The agents that are not subagents. */
  roots(): Agent[]
  setFactory(factory: AgentFactory): () => void
  disposeAll(): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    agents: AgentRegistry
    agentLoop: AgentFactory
  }
}

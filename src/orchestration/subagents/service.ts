/**
 * `ctx.subagents`: child agents, each a logged session of its own, and what their parent's log says about them.
 *
 * Children work side by side, and their cost is charged to the parent. Starting one throws `SUBAGENT_DEPTH`,
 * `SUBAGENT_LIMIT` or `SUBAGENT_PROVIDER`, and `followup` throws `SUBAGENT_UNKNOWN`. A child's own failure is a result.
 */
import type { Agent } from '../../agent/service.ts'
import type { SessionEvent } from '../../session/events.ts'
import { sessionFold } from '../../session/fold.ts'
import type { JsonObject } from '../../base/json.ts'
import type { CreateSessionOptions } from '../../session/service.ts'
import type { Session } from '../../session/session.ts'

export type SubagentMode = 'one-shot' | 'continuable'
export type SubagentStop = 'completed' | 'aborted' | 'error' | 'max-tokens' | 'refusal'

/** Decides what a child starts with. `spawn` gives it nothing, and `fork` its parent's finished turns. */
export interface SubagentProvider {
  readonly name: string
  seed(parent: Agent): CreateSessionOptions
}

export interface SubagentRequest {
  readonly parent: Agent
  /** The parent's call that the child belongs to. */
  readonly callId: string
  readonly label: string
  readonly prompt: string
  readonly provider?: string | undefined
  /** An agent preset. The child never has a tool that its parent lacks. */
  readonly preset?: string | undefined
  /** Another model of the parent's provider. */
  readonly model?: string | undefined
}

export interface SubagentResult {
  readonly childId: string
  readonly stop: SubagentStop
  /** Its last words, also when it did not complete. */
  readonly text: string
  /** Why it did not complete. */
  readonly problem?: string
  /** What it submitted, if a schema was asked for. */
  readonly value?: unknown
}

export interface OneShotRequest extends SubagentRequest {
  readonly signal: AbortSignal
  /** A JSON Schema that the child's answer must fit. */
  readonly schema?: JsonObject | undefined
}

export interface ChildRecord {
  readonly childId: string
  readonly callId: string
  readonly label: string
  readonly mode: SubagentMode
  /** Absent while it works, and for good if a crash cut it off. */
  readonly stop?: SubagentStop
}
export interface ChildStatus extends ChildRecord {
  readonly running: boolean
  readonly depth: number
}

export interface Subagents {
  registerProvider(provider: SubagentProvider): () => void
  /** `result` never rejects. */
  start(request: OneShotRequest): Promise<{ readonly childId: string; readonly result: Promise<SubagentResult> }>
  /** The child works in the background, and its parent is told when it settles. Gives its id. */
  startContinuable(request: SubagentRequest): Promise<string>
  /** More work for a continuable child, which is resumed if need be. */
  followup(parent: Agent, childId: string, text: string): Promise<void>
  /** Stops a descendant and all below it. False if it was not running. */
  interrupt(ancestor: Agent, childId: string): boolean
  listChildren(agent: Agent, scope?: 'children' | 'descendants'): Promise<ChildStatus[]>
  /** Whether any child of the session is at work. Cancelling its agent stops them all. */
  isBusy(sessionId: string): boolean
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    subagents: Subagents
  }
  interface Events {
    'subagent/started'(event: { parent: Agent; child: Agent }): void
    /** A child's cost has been added to the parent's log. */
    'subagent/charged'(event: { parent: Agent }): void
    'subagent/finished'(event: { parent: Agent; result: SubagentResult }): void
  }
}

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** A child began to work, or to work again. */
    'reins/subagent-started': Omit<ChildRecord, 'stop'>
    'reins/subagent-settled': { childId: string; stop: SubagentStop }
  }
}

export function foldChildren(children: Map<string, ChildRecord>, event: SessionEvent): Map<string, ChildRecord> {
  if (event.type === 'reins/subagent-started') children.set(event.data.childId, event.data)
  if (event.type !== 'reins/subagent-settled') return children
  const settled = children.get(event.data.childId)
  if (settled) children.set(settled.childId, { ...settled, stop: event.data.stop })
  return children
}

/** The children that the session's log names, oldest first. */
export const childrenOf: (session: Session) => ReadonlyMap<string, ChildRecord> = sessionFold(
  () => new Map<string, ChildRecord>(),
  foldChildren,
)

/** The event vocabulary of a session log, format version 0. */
import type { Json, JsonObject } from '../base/json.ts'
import type { Phrase } from '../base/phrase.ts'
import type {
  AssistantMessage,
  Block,
  Message,
  StreamChunk,
  ToolResultMessage,
  Usage,
  UserMessage,
} from './messages.ts'
import type { Failure } from '../base/errors.ts'

export type CancelCause =
  { readonly kind: 'user' | 'parent' | 'disposed' | 'legacy' } | { readonly kind: 'hook'; readonly reason: string }

export type TurnEndReason =
  | { readonly kind: 'completed' }
  | { readonly kind: 'aborted'; readonly reason: CancelCause }
  | { readonly kind: 'blocked' }
  | { readonly kind: 'error'; readonly error: Failure }
  | { readonly kind: 'max-tokens' }
  | { readonly kind: 'interrupted' }

export interface ModelSelection {
  readonly provider: string
  readonly model: string
  readonly reasoningEffort?: string
}
export interface CallConfig extends ModelSelection {
  readonly temperature?: number
  readonly maxTokens?: number
  readonly stop?: readonly string[]
}
export interface ToolSchema {
  readonly name: string
  readonly description: string
  readonly parameters: JsonObject
}
export interface RequestHeader {
  readonly config: CallConfig
  /** The config fields that the adapter filled in. */
  readonly adapterDefaults?: { readonly reasoningEffort?: true; readonly maxTokens?: true }
  readonly system?: string
  readonly tools?: readonly ToolSchema[]
}

export interface StepPosition {
  readonly turn: number
  readonly step: number
}
export interface Todo {
  readonly content: string
  readonly status: 'pending' | 'in_progress' | 'completed'
}
export type InboxTarget = 'next-turn' | 'next-step'
export type ApprovalOutcome = 'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'
export type SandboxMode = 'read-only' | 'workspace-write' | 'danger-full-access'
export type TitleSource =
  { kind: 'fallback' | 'user' } | { kind: 'provider'; provider: string; model?: { provider: string; model: string } }

export interface Goal {
  id: string
  revision: number
  objective: string
  phase: 'active' | 'paused' | 'blocked' | 'complete'
  blockedReason?: { code: string; message: string }
  maxGoalRounds: number
}
export type Schedule = { id: string; prompt: string; scheduledAt: string } & (
  { kind: 'after'; afterSeconds: number } | { kind: 'at' } | { kind: 'every'; everySeconds: number }
)

interface CompactionIds {
  compactionId: string
  sourceCommandId?: string
}
interface Shadowed {
  shadowedRange: { start: number; end: number }
  shadowedSeqs: readonly number[]
  shadowedTokenCount: number
}
interface CodeDispatch {
  rootCallId: string
  parentCallId: string
  subCallId: string
  name: string
  arguments: Json
}

/** Payload by event type. Plugins add their own types by declaration merging. */
export interface SessionEventMap {
  'turn/start': { turn: number }
  'turn/end': { turn: number; reason: TurnEndReason }
  'step/start': StepPosition
  'step/end': StepPosition
  'user/message': UserMessage
  'assistant/chunk': StepPosition & { chunk: StreamChunk }
  'assistant/message': StepPosition & { message: AssistantMessage; usage?: Usage; interrupted?: true }
  'tool/call': StepPosition & { callId: string; name: string; arguments: string }
  'tool/result': StepPosition & { message: ToolResultMessage; error?: { name: string; code: string }; meta?: Json }
  'todo/write': { todos: readonly Todo[] }
  'request/header': { header: RequestHeader; reason: 'initial' | 'resume' | 'change' }
  'request/context': { provider: string; model: string; contextWindow?: number }
  'session/end-seed': Record<string, never>

  'agent-preset/selected': { agentPreset: string }
  'agent/inbox/spliced': {
    target: InboxTarget
    start: number
    removedCount?: number
    inserted: readonly UserMessage[]
    outcome?: 'canceled'
  }
  'approval/asked': { id: string; toolName: string; callId?: string; reason?: string }
  'approval/decided': { id: string; outcome: ApprovalOutcome }
  'approval/policy': { policy: 'ask' | 'never'; source?: 'delegation' }
  'command/run': { commandId: string; name: string; args?: string; source: { kind: 'user' } }
  'command/done': {
    commandId: string
    kind: 'success' | 'error'
    text?: string
    shown?: Phrase
    sourceEventSeq?: number
  }
  'compaction/start': CompactionIds & { turn: number | null }
  'compaction/summary': CompactionIds &
    Shadowed & {
      summary: readonly Block[]
      provider: string
      model: string
      maxTokens?: number
      usage?: Usage
      rawOutput?: readonly Block[]
      llmStreamCall?: true
    }
  'compaction/end': CompactionIds & { turn: number | null; error?: string }
  'compaction/prune': Shadowed
  'feedback/record': { text: string }
  'goal/change': { kind: 'goal/change'; version: 1 } & (
    | {
        operation: 'create' | 'edit' | 'pause' | 'resume' | 'complete' | 'block'
        goal: Goal
        roundsStarted: number
        createdAt: number
        updatedAt: number
      }
    | { operation: 'clear'; cleared: { id: string; revision: number }; clearedAt: number }
  )
  'hook/invoked': { turn: number; point: string; dialect: 'claude-code' | 'codex'; matcher?: string; handlerId: string }
  'hook/result': {
    turn: number
    point: string
    handlerId: string
    decision: string
    exitCode?: number
    stderrSummary?: string
    durationMs: number
  }
  'llm/retry': StepPosition & {
    retryId: string
    provider: string
    mode: 'normal' | 'always'
    policyKey: string
    retry: number
    maxRetries?: number
    delayMs: number
    failure: Failure
  }
  'llm/retry-started': StepPosition & { retryId: string; retry: number }
  'permission/preset': { preset: string }
  'plan/mode': { active: boolean }
  'sandbox/mode': { mode: SandboxMode; source?: 'delegation' }
  'schedule/change': { version: 1 } & (
    | { operation: 'create'; schedule: Schedule }
    | { operation: 'delete'; id: string }
    | { operation: 'dispatch'; id: string; acceptedAt?: string }
  )
  'session/title': { title: string; messageSeqs: readonly number[]; source: TitleSource }
  'session/title-llm-request': {
    titleProvider: string
    messageSeqs: readonly number[]
    route: { provider: string; model: string }
    system: string
    messages: readonly Message[]
    maxTokens: number
  }
  'subagent/descriptor': {
    version: 2
    mode: 'one-shot' | 'continuable'
    provider: string
    label?: string
    agentProvider?: string
    agentModel?: string
    persona?: string
    toolFilter?: { allow?: readonly string[]; deny?: readonly string[] }
  }
  'tool-workflow/run-start': { runId: string; name: string }
  'tool-workflow/agent-start': { runId: string; seq: number; label: string; phase?: string; childId: string }
  'tool-workflow/agent-end': { runId: string; seq: number; outcome: 'completed' | 'failed' | 'cancelled' }
  'tool-workflow/run-end': { runId: string; stopReason: 'completed' | 'cancelled' | 'error' }
  'tool/code-dispatch-start': CodeDispatch
  'tool/code-dispatch': CodeDispatch & { isError: boolean; content: readonly Block[] }
  'web/deepseek-search-llm-request': { endpoint: string; apiVersion: string; body: Json }
}

export type SessionEventType = keyof SessionEventMap
export type SurfaceEventType = 'user/message' | 'assistant/message' | 'tool/result'
export type SurfaceOp = 'append' | { readonly op: 'replace'; readonly start: number; readonly end: number }
export interface SurfaceFields {
  readonly surfaceOp: SurfaceOp
  readonly sourceEventSeqs?: readonly number[]
}

/** A stored log may hold types that this build has no payload for, so a switch needs a harmless default. */
export type SessionEvent<T extends SessionEventType = SessionEventType> = {
  [K in T]: {
    readonly type: K
    readonly seq: number
    readonly time: number
    readonly data: Readonly<SessionEventMap[K]>
    readonly ignorable?: true
  } & (K extends SurfaceEventType ? SurfaceFields : unknown)
}[T]
export type SurfaceEvent = SessionEvent<SurfaceEventType>

/** The types that every version-0 reader knows. Any other type is written as `ignorable`. */
export const BASELINE_EVENT_TYPES: ReadonlySet<string> = new Set<SessionEventType>([
  'turn/start',
  'turn/end',
  'step/start',
  'step/end',
  'user/message',
  'assistant/chunk',
  'assistant/message',
  'tool/call',
  'tool/result',
  'todo/write',
  'request/header',
  'request/context',
  'session/end-seed',
  'agent-preset/selected',
  'agent/inbox/spliced',
  'approval/asked',
  'approval/decided',
  'approval/policy',
  'command/run',
  'command/done',
  'compaction/start',
  'compaction/summary',
  'compaction/end',
  'compaction/prune',
  'feedback/record',
  'goal/change',
  'hook/invoked',
  'hook/result',
  'llm/retry',
  'llm/retry-started',
  'permission/preset',
  'plan/mode',
  'sandbox/mode',
  'schedule/change',
  'session/title',
  'session/title-llm-request',
  'subagent/descriptor',
  'tool-workflow/run-start',
  'tool-workflow/agent-start',
  'tool-workflow/agent-end',
  'tool-workflow/run-end',
  'tool/code-dispatch-start',
  'tool/code-dispatch',
  'web/deepseek-search-llm-request',
])

/** The types that a log may hold without marking them `ignorable`. */
export const KNOWN_SESSION_EVENT_TYPES: ReadonlySet<string> = new Set([
  ...BASELINE_EVENT_TYPES,
  'team/member',
  'team/task',
  'team/message/queued',
  'team/message/delivered',
  'model/selection',
  'subagent/model-selection-policy',
  'session-log-deepseek/delivery-accepted',
])

export function isSurfaceEvent(event: { readonly type: string }): event is SurfaceEvent {
  return event.type === 'user/message' || event.type === 'assistant/message' || event.type === 'tool/result'
}

/** The message that a surface event stands for. An assistant message with no content stands for none. */
export function messageOfEvent(event: SurfaceEvent): Message | undefined {
  if (event.type === 'user/message') return event.data
  return event.data.message.content.length ? event.data.message : undefined
}

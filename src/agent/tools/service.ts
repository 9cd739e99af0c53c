/**
 * `ctx.tools`: what a tool is, and the pipeline that every call passes through.
 *
 * A call runs only if each of its arguments is understood, and only after policy has seen it. It always ends in a result: a failure
 * is a result with `isError`, never a rejection. Only `register` throws, for a tool that is incomplete or whose name is taken.
 * The bodies of calls that are `isConcurrencySafe` may overlap; any other call runs alone within its agent.
 */
import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Card } from '../../base/card.ts'
import { ReinsError } from '../../base/errors.ts'
import type { ToolSchema } from '../../session/events.ts'
import { isRecord, parseJson, type Json, type JsonObject } from '../../base/json.ts'
import type { Block, UserMessage } from '../../session/messages.ts'
import { type Phrase, type Wording } from '../../base/phrase.ts'
import type { Agent } from '../service.ts'

/** A failure that the model should read and act on. */
export class ToolError extends ReinsError {
  override name = 'ToolError'
}

/** What a call is about to do, for policy to judge. Plugins add kinds by declaration merging. */
export interface AccessKinds {
  /** Paths are as the model gave them: absolute, or relative to the session's directory. */
  read: { readonly path: string }
  /** `preview` gives the file's text before and after, for whoever is asked. */
  write: { readonly path: string; readonly preview?: () => Promise<{ before: string; after: string }> }
  /** `network` and `unconfined` are what it asks for beyond the sandbox. */
  command: {
    readonly command: string
    readonly workdir?: string
    readonly network?: boolean
    readonly unconfined?: boolean
    readonly justification?: string
  }
  network: { readonly host: string }
  /** An effect that Reins cannot see into, such as a tool of an MCP server. */
  external: { readonly name: string }
}
export type Access = { [K in keyof AccessKinds]: { readonly kind: K } & AccessKinds[K] }[keyof AccessKinds]

export interface ToolCall {
  readonly callId: string
  readonly name: string
  /** The model's raw string. */
  readonly arguments: string
  readonly agent: Agent
  readonly signal: AbortSignal
  /** Set when another tool, not the model, makes the call. */
  readonly parent?: ToolExecution
}

/** One call on its way through the pipeline. It is the canonical call: the inner one of `use_tool`, with Reins' own names. */
export interface ToolExecution extends Omit<ToolCall, 'arguments' | 'signal'> {
  /** Parsed and validated, unless the call is invalid. */
  readonly arguments: unknown
  readonly tool: ToolDefinition | undefined
  readonly access: readonly Access[]
  /** A `tools/execute` listener may swap in a signal that aborts sooner. */
  signal: AbortSignal
  /** Puts more access, which the body has only now found that it needs, to the same policy. Throws if it is refused. */
  authorize(access: readonly Access[]): Promise<void>
  /** Adds a message for the model after this step's results. */
  deferContext(message: UserMessage): void
  /** Ends the turn after this step, unless input is waiting. */
  concludeTurn(): void
  /** Shows output while the call runs. It is not logged. */
  progress(text: string): void
  /** Adds a remark for the user to the call's card. The model does not see it. */
  addNote(note: Wording): void
}

export interface ToolResult<Value = unknown> {
  readonly content: readonly Block[]
  readonly isError: boolean
  readonly value?: Value
  readonly error?: { readonly name: string; readonly code: string }
  /** For display only. */
  readonly meta?: Json
  /** Set once the result is final. */
  readonly card?: Card
  readonly additionalContexts?: readonly UserMessage[]
  readonly concludesTurn?: boolean
}

export interface ToolDefinition<Args = unknown, Value = unknown> {
  readonly name: string
  readonly description: string
  /** A zod schema for the arguments. Give this or `parameters`. */
  readonly input?: StandardSchemaV1<unknown, Args>
  /** A JSON Schema for the arguments. */
  readonly parameters?: JsonObject
  /** Kept out of the fixed tool list, and reached through `use_tool`. */
  readonly rare?: boolean
  /** Arguments that are served, but left out of the schema that the model reads. */
  readonly unlisted?: readonly string[]
  /**
   * Makes this another form of the tool `of`, which it replaces in the fixed list for the models that it `suits`.
   * Both are served to every model, and a filter that names `of` covers both.
   */
  readonly variant?: { readonly of: string; suits(model: string): boolean }
  readonly timeoutMs?: number
  access?(args: Args, agent: Agent): readonly Access[]
  /** Whether the call may overlap others that say the same. */
  isConcurrencySafe?(args: Args): boolean
  execute(args: Args, exec: ToolExecution): Value | Promise<Value>
  /** Without this, a string is given to the model as it is and any other value as JSON. */
  readonly output?: {
    readonly schema?: StandardSchemaV1
    render(value: Value, args: Args): string | readonly Block[]
    presentationMeta?(value: Value, args: Args): Json | undefined
  }
  /** The last word on what the model reads, after every plugin. */
  finalizeContent?(result: ToolResult, exec: ToolExecution): readonly Block[]
  /** How the call is shown. While the model is still writing the arguments, it is tried with `{}`. */
  presentCall?(args: Args): Card
  /** What the result, which may be an error, changes in that card. A new `title` also replaces the `detail`. */
  presentResult?(result: ToolResult<Value>, args: Args): Partial<Card> | undefined
  /** How the user is asked about the call, if policy asks. */
  presentApproval?(args: Args): ApprovalWording
}

export interface ApprovalWording {
  readonly title?: Phrase
  /** Shown in place of the arguments, so it must hold all that the user decides on. */
  readonly detail?: string
  /** Shown in place of the tool's name. */
  readonly label?: Phrase
}

export type PreExecuteDecision =
  | { readonly kind: 'allow' }
  /** The model is told `reason`. The user sees that too, unless there is `shown`, which is logged as the result's `meta.shown`. */
  | { readonly kind: 'deny'; readonly reason: string; readonly shown?: Phrase }
  | { readonly kind: 'ask'; readonly reason?: Wording }
export type PostExecuteDecision = { readonly additionalContexts?: readonly UserMessage[] } & (
  | { readonly kind: 'accept'; readonly content?: readonly Block[]; readonly value?: never }
  | { readonly kind: 'accept'; readonly value: unknown; readonly content?: never }
  | { readonly kind: 'block'; readonly feedback: string }
)

/** A call whose three phases the caller schedules: only `run` may overlap with other calls. None of them rejects. */
export interface StagedCall {
  readonly mode: 'parallel' | 'exclusive'
  /** The call to log, if the model wrote it in another agent's way. Its own words stay in its message. */
  readonly canonical: Pick<ToolCall, 'name' | 'arguments'> | undefined
  /** Policy, approval and guards. */
  admit(): Promise<void>
  run(): Promise<void>
  finish(): Promise<ToolResult>
}

export interface ToolFilter {
  readonly allow?: readonly string[]
  readonly deny?: readonly string[]
}

export interface Tools {
  register<Args, Value>(tool: ToolDefinition<Args, Value>): () => void
  /** Hides inherited tools from the agents of the calling scope. */
  restrict(filter: ToolFilter): () => void
  /** A last, synchronous check that can only deny, by returning the reason. */
  guard(check: (exec: ToolExecution) => string | undefined): () => void
  get(name: string, agent?: Agent): ToolDefinition | undefined
  list(agent?: Agent): ToolDefinition[]
  schemaOf(tool: ToolDefinition): ToolSchema
  /** The fixed tool list: everything but rare tools. */
  schemas(agent?: Agent): ToolSchema[]
  executionMode(call: ToolCall): Promise<StagedCall['mode']>
  stage(call: ToolCall): Promise<StagedCall>
  /** The whole pipeline for one call. It logs nothing but approvals. */
  execute(call: ToolCall): Promise<ToolResult>
}

export const USE_TOOL = 'use_tool'

/** The tool and arguments that a logged call really names. Empty arguments are `{}`; unparsable ones stay a string. */
export function unwrapCall(name: string, raw: string): { name: string; args: unknown } {
  const args = parseArguments(raw)
  if (name !== USE_TOOL || !isRecord(args)) return { name, args }
  const { name: inner, arguments: given, ...others } = args
  if (typeof inner !== 'string' || given === undefined || given === null || Object.keys(others).length)
    return { name, args }
  return { name: inner, args: typeof given === 'string' ? parseArguments(given) : given }
}

function parseArguments(raw: string): unknown {
  return raw.trim() ? (parseJson(raw) ?? raw) : {}
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    tools: Tools
  }
  interface Events {
    /** Waterfall, once for each valid call. */
    'tools/pre-execute'(exec: ToolExecution, next: () => Promise<PreExecuteDecision>): Promise<PreExecuteDecision>
    /** Waterfall, for the access that a call declares (inside `tools/pre-execute`) and again for any that it asks for later. */
    'tools/access'(
      exec: ToolExecution,
      access: readonly Access[],
      next: () => Promise<PreExecuteDecision>,
    ): Promise<PreExecuteDecision>
    /** Waterfall around the body. */
    'tools/execute'(exec: ToolExecution, next: () => Promise<ToolResult>): Promise<ToolResult>
    /** Waterfall. Denied and failed calls pass here too. */
    'tools/post-execute'(
      exec: ToolExecution,
      result: ToolResult,
      next: () => Promise<PostExecuteDecision>,
    ): Promise<PostExecuteDecision>
    'tools/progress'(exec: ToolExecution, text: string): void
    'tools/result'(exec: ToolExecution, result: ToolResult): void
  }
}

/**
 * `ctx.workflowEngine`: runs a script that fans work out over subagents.
 *
 * A failed script is an outcome and a failed child is `null` to the script, so `start` rejects only when its signal
 * aborts. Runs may overlap, and each has its own limit on children at once.
 */
import type { Agent } from '../../agent/service.ts'
import type { Json } from '../../base/json.ts'
import type { CodeOutcome } from '../code/service.ts'

export interface WorkflowRequest {
  readonly parent: Agent
  /** The call that runs the workflow. It is also the run's id in the log. */
  readonly callId: string
  readonly name: string
  readonly script: string
  readonly args: Json
  readonly signal: AbortSignal
}

export interface WorkflowEngine {
  /** Within a turn. Resolves when the script and all its children have ended. */
  start(request: WorkflowRequest): Promise<CodeOutcome>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    workflowEngine: WorkflowEngine
  }
}

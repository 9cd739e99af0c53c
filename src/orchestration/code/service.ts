/**
 * `ctx.codeRuntime`: runs JavaScript that a model wrote, with limits, and with no reach beyond the functions it is given.
 *
 * A script's failure is an outcome, not an error. Each job has a thread of its own, so any number may run at once.
 */
import { ToolError } from '../../agent/tools/service.ts'
import type { Json } from '../../base/json.ts'

export interface CodeJob {
  /** The body of an async function. */
  readonly code: string
  /** Runs first. It defines the script's globals on `host(name, argument)`, which gives a promise. `console.log` is always there. */
  readonly prelude: string
  /** The signal aborts when the script ends, and the run waits for every call. A rejection is thrown in the script. */
  host(name: string, argument: Json, signal: AbortSignal): Promise<unknown>
  readonly signal: AbortSignal
  /** Without this, only computing time is limited. */
  readonly wallMs?: number
}

/** `error` says how the script failed: it threw, ran out of time or memory, or waited for nothing. */
export interface CodeOutcome {
  readonly value?: Json
  readonly error?: string
  readonly logs: readonly string[]
}

export interface CodeRuntime {
  /** Rejects only if the job's signal aborts. */
  run(job: CodeJob): Promise<CodeOutcome>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    codeRuntime: CodeRuntime
  }
}

/** What the model reads. Throws it if the script failed. */
export function scriptResult({ value, error, logs }: CodeOutcome): string {
  const returned = typeof value === 'object' ? JSON.stringify(value, null, 1) : value?.toString()
  const ending = error ?? returned ?? 'The script returned nothing.'
  const text = logs.length ? `${ending}\n\nLog:\n${logs.join('\n')}` : ending
  if (error) throw new ToolError('SCRIPT_FAILED', text)
  return text
}

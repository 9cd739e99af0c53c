/** One workflow run: the script's API, and the children that it starts. */
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import * as z from 'zod/mini'
import { describeIssues } from '../../base/errors.ts'
import { defined, type Json, type JsonObject } from '../../base/json.ts'
import { head } from '../../base/text.ts'
import type { CodeOutcome } from '../code/service.ts'
import type { SubagentStop } from '../subagents/service.ts'
import type { WorkflowRequest } from './service.ts'

const MAX_CHILDREN = 1000
const LABEL_CHARS = 60
const OUTCOMES: Partial<Record<SubagentStop, 'completed' | 'cancelled'>> = {
  completed: 'completed',
  aborted: 'cancelled',
}

const PRELUDE = `
  let current
  const list = (items) => {
    if (!Array.isArray(items) || items.length > 4096) throw new TypeError('parallel and pipeline take an array of at most 4096 items')
    return items
  }
  Object.assign(globalThis, {
    log: console.log,
    phase: (title) => { current = String(title) },
    agent: (prompt, options) => host('agent', { phase: current, ...options, prompt }),
    parallel: thunks => Promise.all(list(thunks).map(thunk => (typeof thunk === 'function' ? thunk() : thunk))),
    pipeline: (items, ...stages) => Promise.all(list(items).map(async (item, index) => {
      let value = item
      for (const stage of stages) {
        value = await stage(value, item, index)
        if (value === null) break
      }
      return value
    })),
  })`

const optionalText = z.optional(z.string())
const AgentCall = z.strictObject({
  prompt: z.string().check(z.minLength(1)),
  label: optionalText,
  phase: optionalText,
  preset: optionalText,
  model: optionalText,
  provider: z.optional(z.enum(['spawn', 'fork'])),
  schema: z.optional(z.record(z.string(), z.unknown())),
})

export async function runWorkflow(
  ctx: Context,
  { parent, callId, name, script, args, signal }: WorkflowRequest,
  maxAtOnce: number,
): Promise<CodeOutcome> {
  const { session } = parent
  const runId = callId
  const limit = pLimit(maxAtOnce)
  const failures: string[] = []
  let asked = 0
  let started = 0

  const host = async (_name: string, argument: Json, ended: AbortSignal): Promise<unknown> => {
    const parsed = AgentCall.safeParse(argument)
    if (!parsed.success) throw new Error(`agent(prompt, options): ${describeIssues(parsed.error.issues)}`)
    asked++
    if (asked > MAX_CHILDREN) throw new Error(`A workflow may start at most ${MAX_CHILDREN} agents.`)
    const { phase, schema, prompt, label = head(prompt, LABEL_CHARS), ...options } = parsed.data
    return limit(async () => {
      const child = await ctx.subagents.start({
        ...options,
        parent,
        callId,
        label,
        prompt,
        schema: schema as JsonObject | undefined,
        signal: ended,
      })
      started++
      const seq = started
      session.append('tool-workflow/agent-start', defined({ runId, seq, label, phase, childId: child.childId }))
      const { stop, text, value, problem = '' } = await child.result
      session.append('tool-workflow/agent-end', { runId, seq, outcome: OUTCOMES[stop] ?? 'failed' })
      if (stop === 'completed') return schema ? value : text
      failures.push(`Agent "${label}" gave null. ${problem}`)
      return null
    })
  }

  session.append('tool-workflow/run-start', { runId, name })
  let ending: 'completed' | 'error' = 'error'
  try {
    const outcome = await ctx.codeRuntime.run({
      code: script,
      prelude: `globalThis.args = JSON.parse(${JSON.stringify(JSON.stringify(args))});${PRELUDE}`,
      host,
      signal,
    })
    if (!outcome.error) ending = 'completed'
    return { ...outcome, logs: [...outcome.logs, ...failures] }
  } finally {
    session.append('tool-workflow/run-end', { runId, stopReason: signal.aborted ? 'cancelled' : ending })
  }
}

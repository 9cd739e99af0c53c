/** The provider of `ctx.workflowEngine`, and the `workflow` and `ralph` tools. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type { Json } from '../../base/json.ts'
import { translatable } from '../../base/phrase.ts'
import { scriptResult } from '../code/service.ts'
import type { WorkflowEngine } from './service.ts'

export const name = 'workflow'
export const inject = ['tools', 'subagents', 'codeRuntime']
export const Config = z.prefault(
  z.strictObject({ maxAtOnce: z._default(z.int().check(z.minimum(1), z.maximum(64)), 8) }),
  {},
)

const DESCRIPTION = `Run a script that fans work out over many subagents.
script is the body of an async JavaScript function, and what it returns is your result. It has only:
- args
- agent(prompt, {label, phase, schema, preset, model}): the child's answer, a value that fits the JSON Schema if one is given, or null if the child failed
- parallel([() => agent(…), …]): all their results
- pipeline(items, (value, item, index) => …, …): takes each item through the stages on its own; null drops out
- phase(title) and log(text)
Children see only their prompt.`

const text = z.string().check(z.minLength(1))

const WorkflowInput = z.lazy(() =>
  z.object({
    script: text,
    meta: z.object({ name: text, description: z.optional(z.string()) }),
    args: z.optional(z.record(z.string(), z.unknown())),
  }),
)
const RalphInput = z.lazy(() =>
  z.object({
    objective: text,
    maxRounds: z.optional(z.int().check(z.minimum(1), z.maximum(64))),
  }),
)

export function apply(ctx: Context, { maxAtOnce }: z.output<typeof Config>): void {
  const engine: WorkflowEngine = {
    start: async request => (await import('./engine.ts')).runWorkflow(ctx, request, maxAtOnce),
  }
  ctx.provide('workflowEngine', engine)
  ctx.tools.register({
    name: 'workflow',
    description: DESCRIPTION,
    rare: true,
    input: WorkflowInput,
    presentCall: ({ meta }) => ({
      title: translatable('Workflow'),
      icon: 'type-hierarchy',
      detail: meta.name,
      kind: 'delegate',
      input: { argument: 'script', language: 'js' },
    }),
    execute: async ({ script, meta, args = {} }, { agent: parent, callId, signal }) => {
      return scriptResult(await engine.start({ parent, callId, signal, script, name: meta.name, args: args as Json }))
    },
  })
  ctx.tools.register({
    name: 'ralph',
    description:
      'Work on one objective in rounds of fresh subagents. Only when the user asks for it. If it was cut off, call it with the same objective to go on from the last report.',
    rare: true,
    input: RalphInput,
    presentCall: ({ objective }) => ({
      title: translatable('Rounds'),
      icon: 'sync',
      detail: objective,
      kind: 'delegate',
      input: { argument: 'objective' },
      body: { type: 'text', format: 'markdown' },
    }),
    execute: async ({ objective, maxRounds = 64 }, exec) =>
      (await import('./ralph.ts')).runRalph(ctx.subagents, objective, maxRounds, exec),
  })
}

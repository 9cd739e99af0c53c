/** Arguments of `workflow` and `ralph`. */
import * as z from 'zod/mini'

const text = z.string().check(z.minLength(1))

export const WorkflowInput = z.object({
  script: text,
  meta: z.object({ name: text, description: z.optional(z.string()) }),
  args: z.optional(z.record(z.string(), z.unknown())),
})
export const RalphInput = z.object({
  objective: text,
  maxRounds: z.optional(z.int().check(z.minimum(1), z.maximum(64))),
})

/** Arguments of the job tools. */
import * as z from 'zod/mini'

export const JobListInput = z.object({})
export const JobOutputInput = z.object({
  job_id: z.string(),
  wait: z.optional(z.boolean()),
  timeout_ms: z.optional(z.int().check(z.minimum(0), z.maximum(600_000))),
})
export const JobKillInput = z.object({ job_id: z.string(), reason: z.optional(z.string()) })

/** Arguments of the tools that belong to the tool registry itself. */
import * as z from 'zod/mini'

export const UseToolInput = z.object({
  name: z.string(),
  arguments: z.optional(z.record(z.string(), z.unknown())).check(z.describe('Omit to get its manual.')),
})

/** Arguments of `run_code`. */
import * as z from 'zod/mini'

export const RunCodeInput = z.object({
  code: z.string().check(z.minLength(1)),
  description: z.optional(z.string()).check(z.describe('A few words, for the user.')),
})

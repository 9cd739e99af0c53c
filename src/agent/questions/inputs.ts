/** Arguments of `ask_user_question`. */
import * as z from 'zod/mini'

export const AskInput = z.object({
  questions: z
    .array(
      z.object({
        id: z.optional(z.string()),
        question: z.string().check(z.minLength(1)),
        header: z.optional(z.string()),
        options: z.optional(z.array(z.object({ label: z.string(), description: z.optional(z.string()) }))),
        multi_select: z.optional(z.boolean()),
      }),
    )
    .check(z.minLength(1)),
})

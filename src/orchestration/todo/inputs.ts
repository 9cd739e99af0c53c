/** Arguments of `todo_write`. */
import * as z from 'zod/mini'

export const TodoInput = z.object({
  todos: z.array(
    z.object({ content: z.string().check(z.minLength(1)), status: z.enum(['pending', 'in_progress', 'completed']) }),
  ),
})

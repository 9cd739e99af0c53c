/** Arguments of the file tools. */
import * as z from 'zod/mini'

const filled = z.string().check(z.minLength(1))
const count = z.optional(z.int().check(z.minimum(1)))
const text = z.optional(z.string())

export const ReadInput = z.object({
  file_path: filled,
  offset: count.check(z.describe('First line, from 1.')),
  limit: count,
  column: count,
  encoding: text,
})
export const WriteInput = z.object({ file_path: filled, content: z.string() })
export const EditInput = z.object({
  file_path: filled,
  old_string: filled,
  new_string: z.string(),
  replace_all: z.optional(z.boolean()),
})
export const GlobInput = z.object({ pattern: filled, path: text })
export const GrepInput = z.object({
  pattern: filled,
  path: text,
  include: text.check(z.describe('Glob for the files.')),
})

/** Arguments of the file tools. */
import * as z from 'zod/mini'

const filled = z.string().check(z.minLength(1))
const count = z.optional(z.int().check(z.minimum(1)))
const amount = z.optional(z.int().check(z.minimum(0)))
const text = z.optional(z.string())
const flag = z.optional(z.boolean())

export const ReadInput = z.object({
  file_path: filled,
  offset: count,
  limit: count,
  column: count,
  encoding: text,
})
export const WriteInput = z.object({ file_path: filled, content: z.string() })
export const EditInput = z
  .object({
    file_path: filled,
    old_string: text,
    new_string: text,
    replace_all: flag,
    expected_replacements: count,
    insert_line: amount,
    edits: z.optional(z.array(z.object({ old_string: z.string(), new_string: z.string(), replace_all: flag }))),
  })
  .check(
    z.refine(({ old_string, new_string, edits, insert_line }) => {
      if (insert_line !== undefined) return Boolean(new_string) && !old_string && !edits?.length
      if (old_string !== undefined && new_string !== undefined) return true
      return Boolean(edits?.length) && !old_string && !new_string
    }, 'give old_string and new_string, or edits'),
  )
export const PatchInput = z.object({ input: filled, workdir: text })
export const GlobInput = z.object({ pattern: filled, path: text, exclude: text, no_ignore: flag, limit: count })
export const GrepInput = z.object({
  pattern: filled,
  path: text,
  include: text.check(z.describe('A glob.')),
  ignore_case: flag,
  context: amount,
  output_mode: z.optional(z.enum(['content', 'files_with_matches', 'count'])),
  paths: z.optional(z.array(filled)),
  exclude: text,
  type: text,
  no_ignore: flag,
  before: amount,
  after: amount,
  literal: flag,
  word: flag,
  invert: flag,
  multiline: flag,
  only_matching: flag,
  max_matches_per_file: count,
  limit: count,
  offset: amount,
})

export type ReadArgs = z.output<typeof ReadInput>
export type WriteArgs = z.output<typeof WriteInput>
export type EditArgs = z.output<typeof EditInput>
export type PatchArgs = z.output<typeof PatchInput>
export type GlobArgs = z.output<typeof GlobInput>
export type GrepArgs = z.output<typeof GrepInput>

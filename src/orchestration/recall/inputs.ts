/** Arguments of the session tools. */
import * as z from 'zod/mini'

const sessionId = z.optional(z.string()).check(z.describe('This session, unless given.'))
const count = z.optional(z.int().check(z.minimum(0), z.maximum(50)))

export const SessionSearchInput = z.object({
  query: z.optional(z.string()).check(z.describe('Literal text. Leave out to list recent sessions.')),
  cursor: z.optional(z.string()),
})
export const EventSearchInput = z.object({
  query: z.string().check(z.minLength(1)),
  session_id: sessionId,
  cursor: z.optional(z.string()),
})
export const EventReadInput = z.object({
  seq: z.int().check(z.minimum(0)),
  session_id: sessionId,
  before: count,
  after: count,
})

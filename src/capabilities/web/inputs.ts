/** Arguments of the web tools. */
import * as z from 'zod/mini'

export const WebFetchInput = z.object({ url: z.string().check(z.maxLength(8000)) })
export const WebSearchInput = z.object({
  queries: z.array(z.string().check(z.minLength(1), z.maxLength(400))).check(z.minLength(1), z.maxLength(4)),
})

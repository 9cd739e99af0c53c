/** One query to the Brave Search API. */
import type { Context } from '@deepseek-ai/cordis'
import { htmlToMarkdown } from '@mdream/js'
import * as z from 'zod/mini'
import { ToolError } from '../../agent/tools/service.ts'
import { get } from './get.ts'
import type { SearchResult } from './service.ts'

interface Query {
  readonly endpoint: URL
  readonly key: string
  readonly query: string
  readonly count: number
  readonly signal: AbortSignal
}

const Answer = z.object({
  web: z.nullish(
    z.object({
      results: z.array(z.object({ title: z.string(), url: z.string(), description: z.nullish(z.string()) })),
    }),
  ),
})
const BAD_KEY = 'The user should check BRAVE_API_KEY.'
const ADVICE: Partial<Record<number, string>> = {
  401: BAD_KEY,
  403: BAD_KEY,
  422: `A query has at most 50 words. If this one fits: ${BAD_KEY}`,
  429: "The plan's limit is reached. Search less at once, or later.",
}

export async function search(ctx: Context, { endpoint, key, query, count, signal }: Query): Promise<SearchResult[]> {
  const url = new URL(endpoint)
  url.searchParams.set('q', query)
  url.searchParams.set('count', String(count))
  const { status, body } = await get(ctx, url, {
    headers: { 'accept': 'application/json', 'x-subscription-token': key },
    signal,
  })
  // The body of an error is left out, as it could quote the key.
  if (status !== 200)
    throw new ToolError('WEB_SEARCH_FAILED', `Brave Search answered ${status}. ${ADVICE[status] ?? 'Try again later.'}`)
  try {
    return (Answer.parse(JSON.parse(body.toString())).web?.results ?? []).map(hit => ({
      title: hit.title,
      url: hit.url,
      snippet: htmlToMarkdown(hit.description ?? '', { format: 'text' }),
    }))
  } catch {
    throw new ToolError('WEB_SEARCH_FAILED', `${url.host} did not answer with search results.`)
  }
}

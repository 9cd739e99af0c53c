/** Offers the Brave Search API as a search provider. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../llm/credentials/service.ts'
import { parseWebUrl } from './service.ts'

export const name = 'web-search-brave'
export const inject = ['app', 'proxy', 'web', 'credentials']
export const Config = z.optional(z.strictObject({ url: z.string() }))

const KEY = 'BRAVE_API_KEY'

export function apply(ctx: Context, config: z.output<typeof Config>): void {
  const { credentials } = ctx
  const endpoint = parseWebUrl(config?.url ?? 'https://api.search.brave.com/res/v1/web/search')
  ctx.web.registerProvider({
    host: endpoint.host,
    isAvailable: async () => (await credentials.resolve(KEY)) !== undefined,
    search: async (query, count, signal) =>
      (await import('./brave-search.ts')).search(ctx, {
        endpoint,
        key: (await credentials.resolve(KEY)) ?? '',
        query,
        count,
        signal,
      }),
  })
}

/** The provider of `ctx.web`. */
import { Service, type Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import { ToolError } from '../../agent/tools/service.ts'
import type {} from '../../boot/service.ts'
import type {} from '../../llm/http/service.ts'
import { enlist } from '../../base/dispatch.ts'
import type { FetchOptions, SearchProvider, SearchResult, Web, WebPage } from './service.ts'

export const name = 'web'
export const inject = ['app', 'proxy']
/** `allowPrivate` holds host names, with or without a port, addresses and CIDR ranges. */
export const Config = z.optional(z.strictObject({ allowPrivate: z.array(z.string()) }))

export function apply(ctx: Context, config: z.output<typeof Config>): void {
  new WebService(ctx, async (url, options) =>
    (await import('./fetch.ts')).fetchPage(ctx, url, config?.allowPrivate ?? [], options),
  )
}

class WebService extends Service implements Web {
  readonly fetch: (url: string, options: FetchOptions) => Promise<WebPage>
  private readonly providers: SearchProvider[] = []

  constructor(ctx: Context, fetch: Web['fetch']) {
    super(ctx, 'web')
    this.fetch = fetch
  }

  registerProvider(provider: SearchProvider): () => void {
    return enlist(this.ctx, this.providers, provider)
  }

  async searchProvider(): Promise<SearchProvider | undefined> {
    // A provider that cannot tell must not cost the user their turn.
    for (const provider of this.providers) if (await provider.isAvailable().catch(() => false)) return provider
    return undefined
  }

  async search(query: string, count: number, signal: AbortSignal): Promise<readonly SearchResult[]> {
    const provider = await this.searchProvider()
    if (!provider) throw new ToolError('WEB_NO_SEARCH', 'No search provider has its key. Go on without searching.')
    return provider.search(query, count, signal)
  }
}

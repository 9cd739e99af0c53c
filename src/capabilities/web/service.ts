/**
 * `ctx.web`: reading pages, and the seam for search. A fetch is bounded in time and size, and reaches no private address that the
 * user has not allowed. Failures are `ToolError`s with `WEB_` codes, or the signal's reason. Any calls may overlap.
 */
import { ToolError } from '../../agent/tools/service.ts'

export interface FetchOptions {
  readonly signal: AbortSignal
  /** Called before a redirect leads to a host that this fetch has not been to. It throws to refuse. The first host is the caller's to clear. */
  readonly authorize: (host: string) => Promise<void>
  /** Whether a host is a server of the session's or the user's own, which may be fetched although its address is private. */
  readonly isOwnServer?: (host: string) => Promise<boolean>
}

export interface WebPage {
  /** After redirects. */
  readonly url: string
  readonly status: number
  /** Markdown for an HTML page. Other text is as it came. */
  readonly text: string
  readonly truncated: boolean
}

export interface SearchResult {
  readonly title: string
  readonly url: string
  readonly snippet: string
}

export interface SearchProvider {
  /** Where queries go, which is what the user approves. */
  readonly host: string
  /** Whether it has its key. Asked before each turn, so it contacts no server. */
  isAvailable(): Promise<boolean>
  search(query: string, count: number, signal: AbortSignal): Promise<readonly SearchResult[]>
}

export interface Web {
  fetch(url: string, options: FetchOptions): Promise<WebPage>
  registerProvider(provider: SearchProvider): () => void
  /** The available provider that was registered last. */
  searchProvider(): Promise<SearchProvider | undefined>
  search(query: string, count: number, signal: AbortSignal): Promise<readonly SearchResult[]>
}

/** An address that may be fetched, as far as its spelling tells. */
export function parseWebUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined
  const subject = base ? 'The page redirects to an address that' : 'The url'
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new ToolError('WEB_BAD_URL', `${subject} is not a whole http:// or https:// address.`)
  if (url.username || url.password)
    throw new ToolError('WEB_BAD_URL', `${subject} holds a user name or password, which is never sent.`)
  return url
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    web: Web
  }
}

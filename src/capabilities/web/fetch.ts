/** Follows an address to its page, judging every place that it leads to. */
import { lookup as resolveName } from 'node:dns/promises'
import type { LookupFunction } from 'node:net'
import type { Context } from '@deepseek-ai/cordis'
import { ToolError } from '../../agent/tools/service.ts'
import { head } from '../../base/text.ts'
import { hostnameOf, mayConnect } from './addresses.ts'
import { get } from './get.ts'
import { readableText } from './readable.ts'
import { parseWebUrl, type FetchOptions, type WebPage } from './service.ts'

const MAX_REDIRECTS = 10
const MAX_CHARS = 200_000
const REDIRECTS = new Set([301, 302, 303, 307, 308])
const HEADERS = { accept: 'text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5' }

export async function fetchPage(
  ctx: Context,
  address: string,
  allowPrivate: readonly string[],
  { signal, authorize }: FetchOptions,
): Promise<WebPage> {
  let url = parseWebUrl(address)
  const cleared = new Set([url.host])
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    // Before the look-up, since a name alone can carry data to whoever answers for it.
    if (!cleared.has(url.host)) await authorize(url.host)
    cleared.add(url.host)
    const reply = await get(ctx, url, { headers: HEADERS, signal, lookup: await judgedLookup(url, allowPrivate) })
    const {
      status,
      headers: { location },
    } = reply
    if (!REDIRECTS.has(status) || !location) {
      const text = readableText(reply, url)
      return {
        url: url.href,
        status,
        text: head(text, MAX_CHARS),
        truncated: reply.truncated || text.length > MAX_CHARS,
      }
    }
    // Node reads a header as Latin-1, and servers write UTF-8.
    url = parseWebUrl(Buffer.from(location, 'latin1').toString(), url)
  }
  throw new ToolError('WEB_REDIRECTS', `The page redirected more than ${MAX_REDIRECTS} times.`)
}

/**
 * Resolves the host once and gives the connection those very addresses, so a second answer cannot differ from the one that was judged.
 * A failure is left for the connection to meet, because behind a proxy only the proxy may know the name.
 */
async function judgedLookup(url: URL, allowPrivate: readonly string[]): Promise<LookupFunction> {
  const found = await resolveName(hostnameOf(url), { all: true }).catch((error: unknown) => error as Error)
  if (!Array.isArray(found))
    return (_name, _options, done) => {
      done(found, [])
    }
  const usable = found.filter(({ address }) => mayConnect(url, address, allowPrivate))
  const [first] = usable
  if (!first) {
    throw new ToolError(
      'WEB_PRIVATE_ADDRESS',
      `${url.host} is at a private address (${found[0]?.address}). Only the user can allow it, by adding "${url.host}" to allowPrivate of the "web" row.`,
    )
  }
  return (_name, { all }, done) => {
    done(null, all ? usable : first.address, first.family)
  }
}

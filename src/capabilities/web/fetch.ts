/** Follows an address to its page, judging every host on the way, and gives the page as text. */
import { lookup as resolveName } from 'node:dns/promises'
import type { LookupFunction } from 'node:net'
import type { Context } from '@deepseek-ai/cordis'
import { htmlToMarkdown } from '@mdream/js'
import sniffEncoding from 'html-encoding-sniffer'
import iconv from 'iconv-lite'
import { ToolError } from '../../agent/tools/service.ts'
import { head } from '../../base/text.ts'
import { hostnameOf, mayConnect } from './addresses.ts'
import { get, type Reply } from './get.ts'
import { parseWebUrl, type FetchOptions, type WebPage } from './service.ts'

const MAX_REDIRECTS = 10
const MAX_CHARS = 200_000
const REDIRECTS = new Set([301, 302, 303, 307, 308])
const HEADERS = { accept: 'text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5' }
const HTML = /^\s*(?:text\/html|application\/xhtml\+xml)/i
const BINARY = /^\s*(?:(?:image|audio|video|font)\/(?!svg)|application\/pdf)/i
const CHARSET = /;\s*charset="?([^";\s]+)/i
const NOISE = ['nav', 'svg', 'img[src^="data:"]']

export async function fetchPage(
  ctx: Context,
  address: string,
  allowPrivate: readonly string[],
  { signal, authorize, isOwnServer }: FetchOptions,
): Promise<WebPage> {
  let url = parseWebUrl(address)
  const cleared = new Set([url.host])
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    // Before the look-up, since a name alone can carry data to whoever answers for it.
    if (!cleared.has(url.host)) await authorize(url.host)
    cleared.add(url.host)
    const allowed = (await isOwnServer?.(url.host)) ? [url.host] : allowPrivate
    const reply = await get(ctx, url, { headers: HEADERS, signal, lookup: await judgedLookup(url, allowed) })
    const { status } = reply
    const { location } = reply.headers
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

function readableText({ headers, body }: Reply, url: URL): string {
  const type = headers['content-type'] ?? ''
  const encoding = sniffEncoding(body, {
    transportLayerEncodingLabel: CHARSET.exec(type)?.[1],
    defaultEncoding: 'UTF-8',
  })
  const text = BINARY.test(type) ? undefined : iconv.decode(body, encoding)
  if (text === undefined || text.includes('\0'))
    throw new ToolError(
      'WEB_NOT_TEXT',
      `${url.href} is not text (${type || 'no type given'}). To work with the file, download it with a command.`,
    )
  return HTML.test(type) ? htmlToMarkdown(text, { origin: url.href, plugins: { filter: { exclude: NOISE } } }) : text
}

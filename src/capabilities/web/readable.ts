/** Turns a reply into text for the model. */
import { htmlToMarkdown } from '@mdream/js'
import sniffEncoding from 'html-encoding-sniffer'
import iconv from 'iconv-lite'
import { ToolError } from '../../agent/tools/service.ts'
import type { Reply } from './get.ts'

const HTML = /^\s*(?:text\/html|application\/xhtml\+xml)/i
const BINARY = /^\s*(?:(?:image|audio|video|font)\/(?!svg)|application\/pdf)/i
const CHARSET = /;\s*charset="?([^";\s]+)/i
const NOISE = ['nav', 'svg', 'img[src^="data:"]']

export function readableText({ headers, body }: Reply, url: URL): string {
  const type = headers['content-type'] ?? ''
  const text = BINARY.test(type)
    ? undefined
    : iconv.decode(
        body,
        sniffEncoding(body, { transportLayerEncodingLabel: CHARSET.exec(type)?.[1], defaultEncoding: 'UTF-8' }),
      )
  if (text === undefined || text.includes('\0'))
    throw new ToolError(
      'WEB_NOT_TEXT',
      `${url.href} is not text (${type || 'no type given'}). To work with the file, download it with a command.`,
    )
  return HTML.test(type) ? htmlToMarkdown(text, { origin: url.href, plugins: { filter: { exclude: NOISE } } }) : text
}

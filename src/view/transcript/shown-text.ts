/** The text that the page draws for an item with its folds open, in the same order. */
import type { MarkedToken, Token } from 'marked'
import type { Card, ListItem } from '../../base/card.ts'
import { isRecord } from '../../base/json.ts'
import { loggedWording, type Wording } from '../../base/phrase.ts'
import { TEXT_BREAK } from '../find.ts'
import { lexMarkdown, promptParts, type MathToken } from '../markdown.ts'
import type { Item } from './items.ts'

type Texts = readonly (Wording | undefined)[]

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&nbsp;': ' ' }
// eslint-disable-next-line no-control-regex
const COLOURS = /\x1b\[[\d;]*[a-z]/gi

/** `item` must have been through `present`. */
export function shownText(item: Item, word: (said: Wording) => string): string {
  const texts = textsOf(item).filter(text => text !== undefined)
  return texts.map(word).join(TEXT_BREAK)
}

function textsOf(item: Item): Texts {
  switch (item.kind) {
    case 'text':
    case 'reasoning':
    case 'compaction':
      return [markdownText(item.text)]
    case 'prompt':
      return [promptText(item.text), ...item.attachments, item.blocked?.reason]
    case 'tool':
      return callTexts(item, item.card ?? { title: item.name })
    case 'context':
      return [item.summary, item.text]
    case 'command':
      return [item.line, item.shown ?? item.text]
    case 'retry':
      return [item.shown]
    case 'turn-end':
      return item.reason.kind === 'error' ? [loggedWording(item.reason.error.message, item.reason.error.shown)] : []
    default:
      return []
  }
}

function callTexts(item: Item<'tool'>, card: Card): Texts {
  const { title, caption, detail, path, url, input, body, notes = [] } = card
  if (item.diffs?.length) {
    const files = item.diffs.flatMap(diff => [title, diff.path, ...diff.lines.map(({ text }) => text)])
    return [...files, ...notes]
  }
  const argument = input && isRecord(item.args) ? item.args[input.argument] : undefined
  const given = typeof argument === 'string' ? argument : undefined
  const output = item.why ?? item.text.replace(COLOURS, '')
  if (body?.type === 'terminal') return [caption ?? title, given ?? detail, output, ...(body.links ?? []), ...notes]

  const head = [title, detail, path ?? url, given && input?.language === 'markdown' ? markdownText(given) : given]
  if (body?.type === 'list' && body.items.length) return [...head, ...body.items.flatMap(listTexts), ...notes]
  const isMarkdown = item.status === 'done' && body?.type === 'text' && body.format === 'markdown'
  return [...head, isMarkdown ? markdownText(item.text) : output, ...notes]
}

function listTexts({ path, line, text, detail }: ListItem): Texts {
  return [path && line ? `${path}:${line}` : path, text, detail]
}

function promptText(prompt: string): string {
  const parts = promptParts(prompt).map(({ kind, text }) => (kind === 'fence' ? apart(text) : text))
  return parts.join('')
}

/** Markdown that is nested too deep to lex is drawn as it is. */
function markdownText(source: string): string {
  try {
    return tokensText(lexMarkdown(source))
  } catch {
    return source
  }
}

const apart = (text: string): string => TEXT_BREAK + text + TEXT_BREAK
const tokensText = (tokens: readonly Token[]): string => tokens.map(tokenText).join('')

function tokenText(any: Token): string {
  const token = any as MarkedToken | MathToken
  switch (token.type) {
    case 'paragraph':
    case 'heading':
    case 'blockquote':
    case 'list_item':
      return apart(tokensText(token.tokens))
    case 'strong':
    case 'em':
    case 'del':
    case 'link':
      return tokensText(token.tokens)
    case 'list':
      return tokensText(token.items)
    case 'table':
      return [token.header, ...token.rows].flatMap(row => row.map(cell => apart(tokensText(cell.tokens)))).join('')
    case 'code':
      return apart(token.text)
    case 'text':
      return token.tokens ? tokensText(token.tokens) : token.text.replace(/&\w+;/g, name => ENTITIES[name] ?? name)
    case 'codespan':
    case 'escape':
    case 'image':
    case 'html':
      return token.text
    case 'br':
      return '\n'
    default:
      return TEXT_BREAK
  }
}

/** Markdown as elements. Nothing in it is ever HTML, no image loads, and only web links and files can be followed. */
import type { MarkedToken, Token, Tokens } from 'marked'
import { h, type ComponentChildren, type VNode } from 'preact'
import { useMemo, useRef } from 'preact/hooks'
import { lexMarkdown, type MathToken } from '../../src/view/markdown.ts'
import { t } from '../l10n.ts'
import { Icon } from '../ui/controls.tsx'
import { FileLink, linked, WebLink } from '../ui/links.tsx'
import { parseLocation, locationInCode } from '../ui/paths.ts'
import { GrowingMarkdown } from './blocks.ts'
import { CodeBlock } from './code.tsx'
import { Formula } from './math.tsx'

export function Markdown({ text, live = false }: { text: string; live?: boolean }): VNode {
  const growing = useMemo(() => new GrowingMarkdown(), [live])
  const tokens = useMemo(() => (live ? growing.lex(text.replaceAll('\r', '')) : lexMarkdown(text)), [text, live])
  // A link's definition changes blocks that came before it.
  const definitions = live ? 0 : tokens.filter(({ type }) => type === 'def').length
  return (
    <div key={definitions} class="markdown">
      {useBlocks(tokens, live)}
    </div>
  )
}

/** Preact passes over a node that it has seen, and a block whose text is the same is not drawn again. */
function useBlocks(tokens: readonly Token[], live: boolean): ComponentChildren {
  const drawn = useRef<{ token: Token; node: VNode }[]>([])
  drawn.current = tokens.map((token, at) => {
    const old = drawn.current[at]
    return old?.token === token
      ? old
      : { token, node: <Block token={token} unfinished={live && at === tokens.length - 1} /> }
  })
  return drawn.current.map(({ node }) => node)
}

function Block({ token, unfinished }: { token: Token; unfinished: boolean }): ComponentChildren {
  return useMemo(() => draw(token, unfinished), [token.raw, unfinished, 'loose' in token && token.loose])
}

function List({ list: { ordered, start, items } }: { list: Tokens.List }): ComponentChildren {
  return h(ordered ? 'ol' : 'ul', { start: start === '' ? undefined : start }, useBlocks(items, false))
}

const drawAll = (tokens: readonly Token[]): ComponentChildren => tokens.map(token => draw(token))

function draw(any: Token, unfinished = false): ComponentChildren {
  const token = any as MarkedToken | MathToken
  switch (token.type) {
    case 'paragraph':
      return <p>{drawAll(token.tokens)}</p>
    case 'heading':
      return h(`h${Math.min(6, token.depth + 2)}`, null, drawAll(token.tokens))
    case 'code':
      return (
        <CodeBlock code={token.text} language={token.lang?.match(/^[\w+#-]+/)?.[0] ?? ''} unfinished={unfinished} />
      )
    case 'math':
      return <Formula {...token} />
    case 'blockquote':
      return <blockquote>{drawAll(token.tokens)}</blockquote>
    case 'list':
      return <List list={token} />
    case 'list_item':
      return <li>{drawAll(token.tokens)}</li>
    case 'checkbox':
      return (
        <>
          <Icon
            name={token.checked ? 'pass-filled' : 'circle-large'}
            label={token.checked ? t('Done') : t('To do')}
          />{' '}
        </>
      )
    case 'table':
      return drawTable(token)
    case 'hr':
      return <hr />
    case 'br':
      return <br />
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, drawAll(token.tokens))
    case 'codespan': {
      const location = locationInCode(token.text)
      return <code>{location ? <FileLink location={location}>{token.text}</FileLink> : linked(token.text)}</code>
    }
    case 'link':
      return drawLink(token.href, plain(token.tokens))
    case 'image':
      return drawLink(
        token.href,
        <>
          <Icon name="file-media" /> {token.text || token.href}
        </>,
      )
    case 'text':
      return token.tokens ? drawAll(token.tokens) : linked(decode(token.text))
    case 'escape':
      return token.text
    case 'html':
      if (token.block) return <p class="verbatim">{token.raw.trimEnd()}</p>
      return /^<br\s*\/?>$/i.test(token.raw) ? <br /> : token.raw
    default:
      return null
  }
}

/** A link's text, with no link inside it. */
function plain(tokens: readonly Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map(token => {
    if (token.type === 'codespan') return <code>{token.text}</code>
    if (token.type !== 'image' && 'tokens' in token && token.tokens) return plain(token.tokens)
    return 'text' in token ? decode(token.text) : token.raw
  })
}

function drawLink(href: string, label: ComponentChildren): ComponentChildren {
  if (/^(?:https?:\/\/|mailto:)/i.test(href)) return <WebLink url={href}>{label}</WebLink>
  const location = parseLocation(href.replace(/^file:\/\//, '').replaceAll('%20', ' '))
  return location ? <FileLink location={location}>{label}</FileLink> : label
}

function drawTable({ header, rows }: Tokens.Table): VNode {
  const cells = (tag: string, row: Tokens.TableCell[]): VNode => (
    <tr>{row.map(({ align, tokens }) => h(tag, { class: align }, drawAll(tokens)))}</tr>
  )
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>{cells('th', header)}</thead>
        <tbody>{rows.map(row => cells('td', row))}</tbody>
      </table>
    </div>
  )
}

/** Only the entity itself is parsed, in a document that runs and loads nothing. */
function decode(text: string): string {
  return text.replace(
    /&#?\w{1,32};/g,
    entity => new DOMParser().parseFromString(`<p>${entity}`, 'text/html').body.textContent,
  )
}

/** Lexes Markdown that grows at its end. All but the last two blocks are final, as are all but the last two items of a list, and are not read again. */
import type { Token, Tokens } from 'marked'
import { lexMarkdown } from '../../src/view/markdown.ts'

export class GrowingMarkdown {
  private settled: Token[] = []
  private settledChars = 0
  /** The final items of the list that the unsettled text goes on with. */
  private list: Tokens.List | undefined

  /** `text` must extend what it was last given, and have only `\n` for line ends. */
  lex(text: string): Token[] {
    const tail: Token[] = lexMarkdown(text.slice(this.settledChars))
    const joined = tail.map((token, at) =>
      at === 0 && token.type === 'list' ? this.join(token as Tokens.List) : token,
    )
    const all = [...this.settled, ...joined]
    const blocks = tail.flatMap(({ type }, at) => (type === 'space' ? [] : at))
    const last = tail[blocks.at(-1) ?? 0]
    const items = last?.type === 'list' ? (last as Tokens.List).items.slice(0, -2) : []
    const final = blocks.at(items.length ? -1 : -2) ?? 0
    const raw = rawOf([...tail.slice(0, final), ...items])
    // The lexer sometimes rewrites what it has read, and then the length of `raw` is no offset.
    if (!text.startsWith(raw, this.settledChars)) return all
    this.settledChars += raw.length
    this.settled.push(...joined.slice(0, final))
    if (final) this.list = undefined
    if (items.length) this.list = this.join({ ...(last as Tokens.List), items, raw: rawOf(items) })
    return all
  }

  private join(rest: Tokens.List): Tokens.List {
    return this.list
      ? { ...this.list, raw: this.list.raw + rest.raw, items: [...this.list.items, ...rest.items] }
      : rest
  }
}

const rawOf = (tokens: readonly Token[]): string => tokens.map(token => token.raw).join('')

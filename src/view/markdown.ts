/** How replies and prompts are read: by the page to draw them, and by Find to know what is drawn. */
import { Marked, type Token, type TokenizerExtension } from 'marked'

export interface MathToken {
  readonly type: 'math'
  readonly raw: string
  readonly tex: string
  readonly display: boolean
}

/** A formula holds no blank line, so one that is never closed costs only its paragraph. */
const DISPLAY_MATH = /^ {0,3}(?:\$\$((?:(?!\n\n|\$\$)[^])+)\$\$|\\\[((?:(?!\n\n|\\\])[^])+)\\\]) *(?:\n|$)/
/** Single dollars hug their formula and stand apart from words, which leaves prices and shell variables alone. */
const INLINE_MATH = /^(?:\$\$([^$\n]+)\$\$|\\\((.+?)\\\)|\$(?![\s{(])([^$`"\n]+)(?<![\s\\/:,=-])\$(?![\w{(]))/

function mathExtension(
  level: 'block' | 'inline',
  pattern: RegExp,
  start: (text: string) => number,
): TokenizerExtension {
  return {
    name: 'math',
    level,
    start,
    tokenizer(text) {
      const match = pattern.exec(text)
      if (!match) return undefined
      const tex = match.slice(1).find(Boolean)
      return { type: 'math', raw: match[0], tex, display: level === 'block' }
    },
  }
}

function nextDisplayMath(text: string): number {
  const next = /\n\n|\n(?= {0,3}(?:\$\$|\\\[))/.exec(text)
  return next?.[0] === '\n' ? next.index : -1
}

const markdown = new Marked({
  extensions: [
    mathExtension('block', DISPLAY_MATH, nextDisplayMath),
    mathExtension('inline', INLINE_MATH, text => text.search(/(?<![\w$])\$/)),
  ],
  // A line of a formula that holds only `=` underlines no heading. False leaves the text to the usual rule.
  tokenizer: { lheading: text => (nextDisplayMath(text) < 0 ? false : undefined) },
})

export const lexMarkdown = (text: string): Token[] => markdown.lexer(text)

export type PromptPart =
  | { readonly kind: 'words' | 'code'; readonly text: string }
  | { readonly kind: 'fence'; readonly text: string; readonly language: string }

const CODE =
  /\n{0,2}^ {0,3}(`{3,}|~{3,}) *([\w+#-]*)[^`\n]*\n([^]*?)(?:\n {0,3}\1 *$\n*|(?![^]))|(?<!`)`([^`\n]+)`(?!`)/gm

/** Only code is marked up in a prompt. The rest was not written as Markdown, and its stars, tags and line ends stay as typed. */
export function promptParts(prompt: string): PromptPart[] {
  const parts: PromptPart[] = []
  let done = 0
  for (const { 0: whole, 2: language = '', 3: fenced = '', 4: span, index } of prompt.matchAll(CODE)) {
    parts.push({ kind: 'words', text: prompt.slice(done, index) })
    parts.push(span ? { kind: 'code', text: span } : { kind: 'fence', text: fenced, language })
    done = index + whole.length
  }
  parts.push({ kind: 'words', text: prompt.slice(done) })
  return parts.filter(({ text }) => text)
}

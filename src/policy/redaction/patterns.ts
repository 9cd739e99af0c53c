/** Finds secrets that nobody named beforehand: by their format, or by the setting or URL that they stand in. */
import { rules } from '@secretlint/secretlint-rule-preset-recommend'
import { looksSecret, SECRET_STEMS } from '../../base/secrets.ts'
import type { Span } from './known-values.ts'
import { isCredentialName, isDistinctive, isDummy, looksRandom } from './values.ts'

/** Values too ordinary to hide everywhere, by the name of the setting in which they are hidden. */
export type WeakValues = ReadonlyMap<string, ReadonlySet<string>>

export function findByPattern(text: string, weak: WeakValues): Span[] {
  return [...findTokens(text), ...findSettings(text, weak), ...findUrlSecrets(text), ...findPrivateKeys(text)]
}

/** Node's `stripVTControlCharacters` takes quadratic time over unfinished sequences. */
// eslint-disable-next-line no-control-regex -- A colour begins with the escape character.
const COLOUR = /\x1b\[[\d;]{0,40}[mK]/g

export function withoutColours(text: string): string {
  return text.replace(COLOUR, '')
}

/** These need more than one word, or report more than the secret. The other finders here do their work. */
const UNUSED_RULES = /-(?:filter-comments|privatekey|basicauth|database-connection-string|gcp)$/
/** Every token is such a word, and the rules are too slow to run over the rest. */
// Spelled out, since V8 then skips ahead, which is five times as fast as with a count.
const LONG_WORD = new RegExp(`${'[\\w+/=.:-]'.repeat(20)}+`, 'g')
/** A path or a chain of properties seldom has a part as long as a token's. */
const LONG_PART = /[\w+-]{16}/

type Range = readonly [start: number, end: number]
let reported: Range[] = []
/** The rules run without secretlint's engine, which is asynchronous. This is all that they use of it. */
const ruleContext = {
  createTranslator: () => (id: string) => id,
  report({ message, range }: { message: string; range: Range }) {
    if (message !== 'AWSAccountID' && message !== 'AWSSecretAccessKey') reported.push(range)
  },
}
const scanners = rules
  .filter(({ meta }) => !UNUSED_RULES.test(meta.id))
  .map(rule => rule.create(ruleContext as never, { enableIDScanRule: true }))

function findTokens(text: string): Span[] {
  const words = [...text.matchAll(LONG_WORD)].filter(([word]) => LONG_PART.test(word))
  if (!words.length) return []
  const source = { content: words.map(([word]) => word).join('\n'), filePath: '', ext: '' }
  reported = []
  for (const scanner of scanners) void scanner.file?.(source as never)
  reported.sort(([a], [b]) => a - b)

  const spans: Span[] = []
  let wordStart = 0
  let next = 0
  for (const word of words) {
    const wordEnd = wordStart + word[0].length
    const shift = word.index - wordStart
    for (; next < reported.length; next++) {
      const range = reported[next] as Range
      if (range[0] >= wordEnd) break
      const span = { start: range[0] + shift, end: Math.min(range[1], wordEnd) + shift }
      if (!/xxxxxx|EXAMPLE/i.test(text.slice(span.start, span.end))) spans.push(span)
    }
    wordStart = wordEnd + 1
  }
  return spans
}

/** From a word such as `token` in a name up to the start of its value. */
const ASSIGNMENT = new RegExp(
  String.raw`((?:${SECRET_STEMS})\w{0,24})(\\?["']?[ \t]{0,40}(?:=>?|:=?)[ \t]{0,40}\\?["'\x60]?)(?:(?:Bearer|Basic|token) )?`,
  'gi',
)
const NAME_BEHIND = /(?<=([\w-]{0,60}))/y
/** A longer value is not searched for settings inside it. */
const MAX_NESTING_CHARS = 100
const QUOTE = /["'`]$/
const IDENTIFIER = /^\w{0,40}(?:[kK]ey|[tT]oken|[sS]ecret|[pP]assword)(?:[A-Z_]?[a-z]{2,12}){0,3}\d?$/
/** Such as `SignInResultV2`. */
const CAMEL_CASE = /^[a-z]{0,20}(?:[A-Z][a-z]{1,20}){2,12}[A-Z]?\d{0,3}$/
const BARE_VALUE = /[^\s"'`,;&<>\\)\]}…]{8,4096}/y
const QUOTED_VALUE = /[^\s"'`\\…]{8,4096}/y
const CODE = /[([{]|^[$&*@]|^[a-z_$][\w$]{0,30}(?:(?:\??\.|::|->)[a-z_$][\w$]{0,30})+!?$/i

function findSettings(text: string, weak: WeakValues): Span[] {
  const spans: Span[] = []
  let readUpTo = 0
  for (const match of text.matchAll(ASSIGNMENT)) {
    const [whole, nameEnd = '', operator = ''] = match
    const start = match.index + whole.length
    if (start < readUpTo) continue
    NAME_BEHIND.lastIndex = match.index
    const name = (NAME_BEHIND.exec(text)?.[1] ?? '') + nameEnd
    const known = [...(weak.get(name) ?? [])].find(value => text.startsWith(value, start))
    const pattern = QUOTE.test(operator) ? QUOTED_VALUE : BARE_VALUE
    pattern.lastIndex = start
    const value = known ?? pattern.exec(text)?.[0]
    if (!value) continue
    const end = start + value.length
    const isSecret = known !== undefined || isSecretSetting(name, operator, value)
    if (isSecret) spans.push({ start, end })
    if (isSecret || value.length > MAX_NESTING_CHARS) readUpTo = end
  }
  return spans
}

/** A shell variable is taken at its word. In code and data, only a value that was generated counts. */
function isSecretSetting(name: string, operator: string, value: string): boolean {
  const quoted = QUOTE.test(operator)
  if (/:\/\/|\[redacted:/.test(value) || (!quoted && CODE.test(value))) return false
  if (!looksSecret(name, value) || isDummy(value)) return false
  const hasDigit = /\d/.test(value)
  const isVariable = /^[A-Z\d_]+$|^_(?:auth|password)/.test(name) && /^=["']?$/.test(operator)
  if (isVariable && hasDigit) return isDistinctive(name, value)
  if (!isVariable && !isCredentialName(name)) return false
  if (!quoted && (IDENTIFIER.test(value) || CAMEL_CASE.test(value))) return false
  const shortest = quoted && /pass/i.test(name) ? 8 : 16
  return value.length >= (hasDigit ? shortest : 32) && looksRandom(value)
}

const URL_LOGIN = /:\/\/([^/\s@:]{0,256})(?::([^/\s@[\]{}]{0,256}))?@/g

/** A password, or a token in the place of the user's name, as git remotes have it. */
function findUrlSecrets(text: string): Span[] {
  const spans: Span[] = []
  for (const { index, 1: user = '', 2: password = '' } of text.matchAll(URL_LOGIN)) {
    const start = index + '://'.length
    const end = start + user.length
    if (/^[\w-]{20,}$/.test(user) && looksRandom(user)) spans.push({ start, end })
    if (isDistinctive('password', password)) spans.push({ start: end + 1, end: end + 1 + password.length })
  }
  return spans
}

const KEY_BEGIN = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g
/** The next line of a key, past a line number, a file's name, quotes or a header. The last line may be short. */
const KEY_LINE =
  /[^]{0,200}?(?:\\n|[^\w+/\\])([A-Za-z\d+/]{40,}=*|(?!\d+\b)[A-Za-z\d+/]+=*(?=(?:\\[rn]|[\s\d"'+,]){0,60}(?:-----END|$)))/y

/** A span for each line, so that lines keep their numbers. A key whose end was cut off counts too. */
function findPrivateKeys(text: string): Span[] {
  const spans: Span[] = []
  for (const begin of text.matchAll(KEY_BEGIN)) {
    let at = begin.index + begin[0].length
    if (at < (spans.at(-1)?.end ?? 0)) continue
    for (;;) {
      KEY_LINE.lastIndex = at
      const [passed, line] = KEY_LINE.exec(text) ?? []
      if (!passed || !line || passed.includes('-----')) break
      if (line.length < 40 && at !== spans.at(-1)?.end) break
      at += passed.length
      spans.push({ start: at - line.length, end: at })
    }
  }
  return spans
}

/** Where a private key that has not ended yet begins, or -1. */
export function openKeyIn(text: string): number {
  const begin = [...text.matchAll(KEY_BEGIN)].at(-1)?.index ?? -1
  return begin < 0 || text.includes('-----END', begin) ? -1 : begin
}

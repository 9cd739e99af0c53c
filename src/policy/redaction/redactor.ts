/** Replaces secrets with placeholders, and in an edit puts them back. */
import { createHmac } from 'node:crypto'
import { ToolError } from '../../agent/tools/service.ts'
import { isRecord } from '../../base/json.ts'
import { secretIn } from '../../base/secrets.ts'
import type { FileEdit } from '../../capabilities/fs/service.ts'
import { KnownValues, type Span } from './known-values.ts'
import { findByPattern, withoutColours } from './patterns.ts'
import { PLACEHOLDER, placeholdersIn } from './service.ts'
import { redactStream } from './stream.ts'
import { isDistinctive, isDummy, looksRandom } from './values.ts'

/** Past this many, a secret that is found by pattern is hidden there, but not remembered. */
const MAX_REMEMBERED = 2000
const MAX_REMEMBERED_CHARS = 200
/** No secret that is worth hiding fits in a shorter text. */
const MIN_CHARS = 8
/** Reins makes these itself, and the log would break if one changed. */
const OWN_FIELDS = new Set(['id', 'callId', 'toolCallId', 'type', 'seen'])

type PlanInput = Parameters<FileEdit['plan']>

export class Redactor {
  readonly known = new KnownValues()
  private readonly weak = new Map<string, Set<string>>()
  private readonly digestKey: () => Uint8Array
  /** A result is redacted when its tool ends, and passes here again as it is logged. */
  private lastClean = { text: '', known: 0 }

  constructor(digestKey: () => Uint8Array) {
    this.digestKey = digestKey
  }

  /** A variable, a key or a line of a settings file. It is remembered if it looks secret. */
  addSetting(name: string, setting: string): void {
    const value = secretIn(name, setting)
    if (value === undefined) return
    if (/:\/\/|^\{"|PRIVATE KEY-----/.test(value)) {
      // Most of an address or a document is no secret.
      const parts = value.match(value.includes('-----') ? /[\w+/=]{16,}/g : /[\w+=-]{16,}/g) ?? []
      for (const part of parts.filter(looksRandom)) this.known.add(part)
    } else if (isDistinctive(value === setting ? name : 'password', value)) this.remember(value)
    else if (value.length >= 4 && !isDummy(value)) {
      this.weak.set(name, new Set(this.weak.get(name)).add(value))
      this.known.addEncoded(value)
    }
  }

  /** The secrets in a text, in order and apart. */
  find(text: string): Span[] {
    return merged([...this.learn(text), ...this.known.find(text)])
  }

  /** Remembers what the patterns find, so that it is hidden wherever else it appears, and gives their spans. */
  learn(text: string): Span[] {
    const byPattern = findByPattern(text, this.weak)
    for (const { start, end } of byPattern) {
      const value = text.slice(start, end)
      const fits = this.known.size < MAX_REMEMBERED && value.length <= MAX_REMEMBERED_CHARS
      if (fits && value.length >= 16 && !value.includes('://') && looksRandom(value)) this.remember(value)
    }
    return byPattern
  }

  redact(text: string): string {
    if (text.length < MIN_CHARS) return text
    if (text === this.lastClean.text && this.known.size === this.lastClean.known) return text
    // Colours may lie in the middle of a secret, so a text that has both loses its colours.
    const plain = withoutColours(text)
    const spans = this.find(plain)
    if (spans.length) return this.replace(plain, spans)
    if (text.length > 1000) this.lastClean = { text, known: this.known.size }
    return text
  }

  /** Redacts each string in a JSON value. What holds no secret keeps its identity. */
  redactJson<T>(value: T): T {
    if (typeof value === 'string') return this.redact(value) as T
    if (!Array.isArray(value) && !isRecord(value)) return value
    let copy: object | undefined
    for (const [key, item] of Object.entries(value)) {
      if (OWN_FIELDS.has(key)) continue
      const redacted: unknown = this.redactJson(item)
      if (redacted === item) continue
      copy ??= Array.isArray(value) ? [...value] : { ...value }
      Reflect.set(copy, key, redacted)
    }
    return (copy ?? value) as T
  }

  replace(text: string, spans: readonly Span[]): string {
    let result = ''
    let at = 0
    for (const { start, end } of spans) {
      result += text.slice(at, start) + this.placeholderFor(text.slice(start, end))
      at = end
    }
    return (result + text.slice(at)).toWellFormed()
  }

  stream(pieces: AsyncIterable<string>): AsyncIterable<string> {
    return redactStream(this, pieces)
  }

  /** Gives the edit's new text with real values. An edit that does not fit the files is tried on them as the model saw them. */
  plan(edit: FileEdit, files: PlanInput): string | undefined {
    const texts = files.map(file => file?.text ?? '')
    let after: string | undefined
    try {
      after = edit.plan(...files)
    } catch (error) {
      const masked = files.map(file => file && { ...file, text: this.replace(file.text, this.find(file.text)) })
      if (masked.every((file, at) => file?.text === files[at]?.text)) throw error
      after = edit.plan(...(masked as PlanInput))
    }
    if (!after) return after
    const restored = this.restore(after, texts, edit.path)
    this.refuseStandIns(restored, texts.join('\n'), edit.path)
    return restored
  }

  /** A model may write `[redacted]` or a damaged placeholder where it saw a whole one. */
  private refuseStandIns(after: string, before: string, path: string): void {
    const mentions = (text: string): number => text.match(/redacted/gi)?.length ?? 0
    if (mentions(after) <= mentions(before)) return
    const lost = this.find(before)
      .map(({ start, end }) => before.slice(start, end))
      .find(secret => !after.includes(secret))
    if (lost === undefined) return
    throw new ToolError(
      'SECRET_PLACEHOLDER',
      `This would put a stand-in over a secret in ${path}, so nothing was written. To keep the secret, copy ${this.placeholderFor(lost)} exactly. To remove it, do so without the word "redacted".`,
    )
  }

  private restore(text: string, originals: readonly string[], path: string): string {
    if (!placeholdersIn(text).length) return text
    const meanings = new Map<string, string>()
    for (const original of originals) {
      for (const literal of placeholdersIn(original)) meanings.set(literal, literal)
      for (const { start, end } of this.find(original)) {
        const secret = original.slice(start, end)
        meanings.set(this.placeholderFor(secret), secret)
      }
    }
    return text.replace(PLACEHOLDER, placeholder => {
      const meaning = meanings.get(placeholder)
      if (meaning !== undefined) return meaning
      throw new ToolError(
        'SECRET_PLACEHOLDER',
        `${placeholder} stands for a secret that ${path} does not hold, so nothing was written. If the file has changed, read it again. Otherwise have the program read the value from where it is, or ask the user to fill it in.`,
      )
    })
  }

  private remember(value: string): void {
    // All JSON Web Tokens of a kind have the same header.
    this.known.add(value.replace(/^(?:Bearer |Basic )?(?:eyJ[\w-]+\.(?=eyJ))?/, ''))
  }

  private placeholderFor(secret: string): string {
    return `[redacted:${createHmac('sha256', this.digestKey()).update(secret).digest('hex').slice(0, 8)}]`
  }
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = []
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1)
    if (last && span.start < last.end) result[result.length - 1] = { ...last, end: Math.max(last.end, span.end) }
    else result.push(span)
  }
  return result
}

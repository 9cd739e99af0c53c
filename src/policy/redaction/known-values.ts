/** Finds known secrets in text: as they are or encoded, whole or in part, and across wrapped lines. */
import { looksRandom } from './values.ts'

export interface Span {
  readonly start: number
  readonly end: number
}

/** A position in one spelling of a secret. */
interface Anchor {
  readonly form: string
  readonly offset: number
}

/** Each run of this many characters in a secret is indexed. */
const GRAM = 4
/** Secrets that share a run, such as a prefix, are found by their other runs. */
const ANCHORS_PER_GRAM = 8
const RANDOM_PART = 12
const SHORTEST_ENCODED = 6
const ANY_PART = 20
/** What lies between two lines of a wrapped value, with the line number that `read` adds. */
const WRAP_AHEAD = /\r?\n[ \t]{0,40}(?:\d{1,9}\t[ \t]{0,40})?/y
const WRAP_BEHIND = /(?<=(\r?\n[ \t]{0,40}(?:\d{1,9}\t[ \t]{0,40})?))/y

export class KnownValues {
  private readonly values = new Set<string>()
  private readonly encoded = new Set<string>()
  private readonly anchors = new Map<number, Anchor[]>()
  /** Spares most characters the lookup in `anchors`. */
  private readonly filter = new Uint8Array(1 << 16)

  get size(): number {
    return this.values.size + this.encoded.size
  }

  add(value: string): void {
    if (this.values.has(value)) return
    this.values.add(value)
    this.index([...plainFormsOf(value), ...base64FormsOf(value)])
  }

  /** For a value that ordinary text holds too, but hardly in base64. */
  addEncoded(value: string): void {
    if (this.encoded.has(value) || value.length < SHORTEST_ENCODED) return
    this.encoded.add(value)
    this.index(base64FormsOf(value))
  }

  private index(forms: readonly string[]): void {
    for (const form of new Set(forms)) {
      for (let offset = GRAM - 1; offset < form.length; offset++) {
        const gram = gramAt(form, offset)
        const anchors = this.anchors.get(gram) ?? []
        if (anchors.length < ANCHORS_PER_GRAM) anchors.push({ form, offset })
        this.anchors.set(gram, anchors)
        this.filter[slotOf(gram)] = 1
      }
    }
  }

  /** One span for each line that a secret lies on. */
  find(text: string): Span[] {
    const found: Span[] = []
    if (!this.anchors.size) return found
    let foundUpTo = 0
    for (const at of candidatesIn(text, this.filter)) {
      if (at < foundUpTo) continue
      for (const anchor of this.anchors.get(gramAt(text, at)) ?? []) {
        const spans = matchAround(text, at, anchor)
        found.push(...spans)
        foundUpTo = Math.max(foundUpTo, spans.at(-1)?.end ?? 0)
      }
    }
    return found
  }

  /** Whether more text could complete a secret that this one ends in. */
  endsInsideSecret(text: string): boolean {
    const anchors = this.anchors.get(gramAt(text, text.length - 1)) ?? []
    return anchors.some(({ form, offset }) => offset < form.length - 1 && text.endsWith(form.slice(0, offset + 1)))
  }
}

/** The last position of each run that may be part of a secret. */
function candidatesIn(text: string, filter: Uint8Array): number[] {
  const candidates: number[] = []
  let gram = 0
  for (let at = 0; at < text.length; at++) {
    gram = roll(gram, text.charCodeAt(at))
    if (filter[slotOf(gram)]) candidates.push(at)
  }
  return candidates
}

/** The run that ends at `last`, packed into a number. */
function gramAt(text: string, last: number): number {
  let gram = 0
  for (let at = last - GRAM + 1; at <= last; at++) gram = roll(gram, text.charCodeAt(at))
  return gram
}

function roll(gram: number, code: number): number {
  return ((gram << 7) | (code & 0x7f)) & 0xfffffff
}

function slotOf(gram: number): number {
  return Math.imul(gram, 0x9e3779b1) >>> 16
}

function plainFormsOf(value: string): string[] {
  return [
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
    new URLSearchParams({ '': value }).toString().slice(1),
  ]
}

function base64FormsOf(value: string): string[] {
  const forms: string[] = []
  for (const shift of [0, 1, 2]) {
    const bytes = Buffer.from(' '.repeat(shift) + value)
    // The characters at either end depend on the bytes around the value too.
    const start = Math.ceil((shift * 4) / 3)
    const end = Math.floor((bytes.length * 4) / 3)
    forms.push(bytes.toString('base64').slice(start, end))
    forms.push(bytes.toString('base64url').slice(start, end))
  }
  return forms
}

/** Follows the text both ways from `at` for as long as it agrees with the secret. Empty if too little does. */
function matchAround(text: string, at: number, { form, offset }: Anchor): Span[] {
  const cuts: number[] = []
  let start = at + 1
  let from = offset + 1
  while (from > 0) {
    if (text[start - 1] !== form[from - 1]) {
      WRAP_BEHIND.lastIndex = start
      const wrap = WRAP_BEHIND.exec(text)?.[1]?.length
      if (!wrap || text[start - wrap - 1] !== form[from - 1]) break
      cuts.unshift(start - wrap, start)
      start -= wrap
    }
    start--
    from--
  }
  let end = at + 1
  let to = offset + 1
  while (to < form.length) {
    if (text[end] !== form[to]) {
      WRAP_AHEAD.lastIndex = end
      const wrap = WRAP_AHEAD.exec(text)?.[0].length
      if (!wrap || text[end + wrap] !== form[to]) break
      cuts.push(end, end + wrap)
      end += wrap
    }
    end++
    to++
  }
  const length = to - from
  const cutShort = from === 0 && text[end] === '…'
  const enough =
    length === form.length ||
    length >= ANY_PART ||
    (length >= RANDOM_PART && looksRandom(form.slice(from, to))) ||
    (length >= GRAM && cutShort)
  if (!enough) return []
  const bounds = [start, ...cuts, end]
  const spans: Span[] = []
  for (let index = 0; index < bounds.length; index += 2)
    spans.push({ start: bounds[index] as number, end: bounds[index + 1] as number })
  return spans.filter(span => span.start < span.end)
}

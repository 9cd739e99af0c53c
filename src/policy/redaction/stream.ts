/** Redacts a program's output as it comes, wherever its pieces happen to end. */
import { within } from '../../base/waiting.ts'
import type { KnownValues, Span } from './known-values.ts'
import { openKeyIn, withoutColours } from './patterns.ts'

interface Redactor {
  readonly known: KnownValues
  find(text: string): Span[]
  replace(text: string, spans: readonly Span[]): string
}

/** How long an unfinished line, such as a prompt, waits for its rest. */
const HOLD_MS = 50
/** The most that is held back, or scanned again with the next piece. */
const OVERLAP_CHARS = 8000

export async function* redactStream(redactor: Redactor, pieces: AsyncIterable<string>): AsyncGenerator<string> {
  /** The end of what has been given out, in which a secret may have begun. */
  let context = ''
  let held = ''
  const release = (count: number): string => {
    const piece = held.slice(0, count)
    const rest = held.slice(count)
    const shown = redactBetween(redactor, context, piece, rest)
    context = contextOf(context + piece)
    held = rest
    return shown
  }

  const iterator = pieces[Symbol.asyncIterator]()
  try {
    for (;;) {
      const next = iterator.next()
      // A failure is thrown below, even if it comes while the consumer is busy.
      next.catch(() => undefined)
      const mayRelease = held && !redactor.known.endsInsideSecret(held.trimEnd())
      if (mayRelease && !(await within(HOLD_MS, next))) yield release(held.length)
      const piece = await next
      if (piece.done) break
      held += piece.value
      const ready = readyCount(redactor, held)
      if (ready) yield release(ready)
    }
  } finally {
    if (held) yield release(held.length)
  }
}

/** Whole lines, but for one at whose end a secret is wrapped. Of a very long line, all but its end. */
function readyCount({ known }: Redactor, text: string): number {
  let end = text.lastIndexOf('\n') + 1
  if (end && known.endsInsideSecret(text.slice(0, end).trimEnd())) end = text.lastIndexOf('\n', end - 2) + 1
  if (text.length - end < 2 * OVERLAP_CHARS) return end
  const cut = text.length - OVERLAP_CHARS
  return text.charAt(cut).isWellFormed() || text.codePointAt(cut) !== text.charCodeAt(cut) ? cut : cut + 1
}

/** The last line and any unfinished one, or all of a private key that is still going on. */
function contextOf(shown: string): string {
  const end = shown.slice(-OVERLAP_CHARS)
  const key = openKeyIn(end)
  return end.slice(key < 0 ? end.lastIndexOf('\n', end.lastIndexOf('\n') - 1) + 1 : key)
}

/** Redacts `piece` in view of the text on both sides of it. */
function redactBetween(redactor: Redactor, before: string, piece: string, after: string): string {
  const [head = '', plain = '', tail = ''] = [before, piece, after].map(withoutColours)
  const spans = redactor
    .find(head + plain + tail)
    .map(({ start, end }) => ({
      start: Math.max(0, start - head.length),
      end: Math.min(plain.length, end - head.length),
    }))
    .filter(({ start, end }) => start < end)
  return spans.length ? redactor.replace(plain, spans) : piece
}

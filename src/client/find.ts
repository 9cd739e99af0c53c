/** Find in a conversation, over the text as it is drawn, whether or not the display holds it. */
import { setImmediate } from 'node:timers/promises'
import { getOrCreate } from '../base/lazy.ts'
import { findPattern, type Hit } from '../view/find.ts'
import type { Item } from '../view/transcript/items.ts'
import { shownText } from '../view/transcript/shown-text.ts'
import type { View } from './view.ts'

const EXCERPT_CHARS = 80
/** Other work gets its turn this often. */
const ITEMS_AT_A_TIME = 200

/** An item that changes is a new object. */
const drawn = new WeakMap<Item, string>()

export async function find(view: View, query: string): Promise<Hit[]> {
  const { transcript, host } = view
  if (!transcript || !query.trim()) return []
  const pattern = findPattern(query)
  const draw = (at: number): string => {
    const [shown] = transcript.page(at, 1).items
    return shown ? shownText(shown, said => host.word(said)) : ''
  }
  const hits: Hit[] = []
  for (const [at, item] of transcript.items.entries()) {
    if (at % ITEMS_AT_A_TIME === 0) await setImmediate()
    const count = getOrCreate(drawn, item, () => draw(at)).match(pattern)?.length
    const excerpt = count ? undefined : excerptOf(wholeTexts(item), pattern)
    if (count) hits.push({ at, count })
    else if (excerpt) hits.push({ at, count: 1, excerpt })
  }
  return hits
}

/** A card cuts long output, and leaves out most arguments. */
function wholeTexts(item: Item): string[] {
  if (item.kind === 'tool') return [item.text, ...stringsIn(item.args)]
  return item.kind === 'context' ? [item.text] : []
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : []
}

function excerptOf(texts: readonly string[], pattern: RegExp): string | undefined {
  for (const text of texts) {
    const [match] = text.matchAll(pattern)
    if (!match) continue
    const start = Math.max(0, match.index - EXCERPT_CHARS)
    return text.slice(start, match.index + match[0].length + EXCERPT_CHARS).toWellFormed()
  }
  return undefined
}

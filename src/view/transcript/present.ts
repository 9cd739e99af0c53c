/** Readies an item for the page: the work that is only worth doing for items that are shown. */
import { isRecord, type Json } from '../../base/json.ts'
import { clipped } from '../../base/text.ts'
import { errorOf, outputOf } from '../card-text.ts'
import { cardOf, type FindTool } from '../cards.ts'
import { fileDiffs } from '../diff.ts'
import { OUTPUT_CHARS, type Item } from './items.ts'

export function present(item: Item, findTool: FindTool): Item {
  if (item.kind === 'context') return { ...item, text: clipped(item.text, OUTPUT_CHARS) }
  if (item.kind !== 'tool') return item
  const { meta, ...call } = item
  const card = cardOf(findTool, call.name, call.args, meta)
  const { body } = card
  let output = call.text
  if (call.status === 'done') output = outputOf(card, output)
  else if (call.status !== 'running') output = errorOf(output)
  // The end of a command's output says how it went.
  const text = body?.type === 'terminal' ? output.slice(-OUTPUT_CHARS) : output.slice(0, OUTPUT_CHARS)
  const shown = { ...call, args: clip(call.args), text, clipped: call.clipped === true || text.length < output.length }
  if (body?.type === 'diff') return { ...shown, card: { ...card, body: undefined }, diffs: fileDiffs(body) }
  return { ...shown, card: clip(card as Json) as typeof card }
}

function clip(value: Json): Json {
  if (typeof value === 'string') return clipped(value, OUTPUT_CHARS)
  if (Array.isArray(value)) return (value as readonly Json[]).map(clip)
  return isRecord(value) ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, clip(inner)])) : value
}

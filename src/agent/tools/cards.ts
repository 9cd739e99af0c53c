/** Puts the card that a tool declares into its result, to be logged. */
import type { Card } from '../../base/card.ts'
import { isRecord, type Json } from '../../base/json.ts'
import type { Wording } from '../../base/phrase.ts'
import { clipped } from '../../base/text.ts'
import type { ToolExecution, ToolResult } from './service.ts'

const DETAIL_CHARS = 200

/** The call has had its effect by now, so a card that cannot be made does not fail it. `remark` ends the result, and is only for the model. */
export function withCard(
  result: ToolResult,
  exec: ToolExecution,
  notes: readonly Wording[],
  remark: string,
): ToolResult {
  const { meta = {}, error } = result
  const declares = exec.tool?.presentCall !== undefined || exec.tool?.presentResult !== undefined || notes.length > 0
  if (!declares || error?.code === 'INVALID_ARGS') return result
  try {
    const declared = declaredCard(result, exec, notes)
    if (remark) declared.omit = { ...declared.omit, end: (declared.omit?.end ?? '') + remark }
    const card = JSON.parse(JSON.stringify(declared)) as Card
    // A tool's own `meta` may be any JSON, and only an object has room for more.
    return { ...result, card, meta: isRecord(meta) ? { ...meta, card: card as Json } : meta }
  } catch (failure) {
    exec.agent.ctx.logger.warn('The card of %s could not be made: %s', exec.name, failure)
    return result
  }
}

function declaredCard(
  result: ToolResult,
  { tool, name, arguments: args }: ToolExecution,
  notes: readonly Wording[],
): Card {
  const card: Card = { title: name, ...tool?.presentCall?.(args) }
  const after = tool?.presentResult?.(result, args)
  if (after?.title) card.detail = undefined
  Object.assign(card, after)
  if (typeof card.detail === 'string') card.detail = clipped(card.detail, DETAIL_CHARS)
  if (notes.length) card.notes = [...(card.notes ?? []), ...notes]
  return card
}

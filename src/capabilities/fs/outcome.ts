/** The value that the file, search and language tools return: text for the model, and apart from it what is shown and logged. */
import type { ToolResult } from '../../agent/tools/service.ts'
import type { Card, ListItem } from '../../base/card.ts'
import type { Json } from '../../base/json.ts'
import { head } from '../../base/text.ts'

export interface Outcome {
  readonly text: string
  readonly meta?: Json
  /** What the result adds to the call's card. */
  readonly card?: Partial<Card>
}

/** The part of a tool's definition that takes an `Outcome` apart. */
export const givesOutcome = {
  output: {
    render: ({ text }: Outcome): string => text,
    presentationMeta: ({ meta }: Outcome): Json | undefined => meta,
  },
  presentResult: ({ value }: ToolResult<Outcome>): Partial<Card> | undefined => value?.card,
}

const CARD_ITEMS = 50
const CARD_CHARS = 160

export function listCard(found: readonly ListItem[], total: number = found.length, truncated = false): Partial<Card> {
  const items = found
    .slice(0, CARD_ITEMS)
    .map(item => ({ ...item, text: item.text && head(item.text.trim(), CARD_CHARS) }))
  return { body: { type: 'list', items, total, truncated } }
}

/** The value that the file, search and language tools return: text for the model, and `meta` for display. */
import type { Json } from '../../base/json.ts'
import { head } from '../../base/text.ts'
import type { LocationMeta, LocationsMeta } from './service.ts'

export interface Outcome {
  readonly text: string
  readonly meta: Json
}

export const outcomeOutput = {
  render: ({ text }: Outcome): string => text,
  presentationMeta: ({ meta }: Outcome): Json => meta,
}

const CARD_LOCATIONS = 50
const CARD_CHARS = 160

export function locationsMeta(
  locations: readonly LocationMeta[],
  total: number = locations.length,
  truncated = false,
): LocationsMeta {
  const brief = ({ text, ...place }: LocationMeta): LocationMeta =>
    text === undefined ? place : { ...place, text: head(text.trim(), CARD_CHARS) }
  return { locations: locations.slice(0, CARD_LOCATIONS).map(brief), total, truncated }
}

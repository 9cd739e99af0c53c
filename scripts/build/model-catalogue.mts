/** `reins:catalogue/<vendor>`: one vendor's context sizes and prices, cut out of `@pydantic/genai-prices`, which is too slow to load whole. */
import {
  findProvider,
  type ConditionalPrice,
  type MatchLogic,
  type ModelInfo,
  type TieredPrices,
} from '@pydantic/genai-prices'
import type { CatalogueEntry, Rate } from '../../src/llm/catalogue/lookup.ts'

const UNITS = {
  input: 'input_mtok',
  output: 'output_mtok',
  cacheRead: 'cache_read_mtok',
  cacheWrite: 'cache_write_mtok',
}

export function catalogueModule(providerId: string): string {
  const provider = findProvider({ providerId })
  if (!provider) throw new Error(`@pydantic/genai-prices has no provider "${providerId}".`)
  return `export default ${JSON.stringify(provider.models.map(entryOf))}`
}

function entryOf({ id, name, match, context_window: contextWindow, prices }: ModelInfo): CatalogueEntry {
  return {
    id,
    label: name,
    pattern: `^${patternOf(match)}`,
    contextWindow,
    rates: (Array.isArray(prices) ? prices : [{ prices }]).flatMap(rateOf),
  }
}

/** Lookaheads only, so that patterns can be joined. */
function patternOf(match: MatchLogic): string {
  const literal = (text: string): string => text.replace(/[^\w-]/g, '\\$&')
  if ('or' in match) return `(?:${match.or.map(patternOf).join('|')})`
  if ('and' in match) return match.and.map(patternOf).join('')
  if ('equals' in match) return `(?=${literal(match.equals)}$)`
  if ('starts_with' in match) return `(?=${literal(match.starts_with)})`
  if ('ends_with' in match) return `(?=.*${literal(match.ends_with)}$)`
  return `(?=.*?(?:${'contains' in match ? literal(match.contains) : match.regex}))`
}

function rateOf({ constraint, prices }: ConditionalPrice): Rate[] {
  const units = Object.entries(UNITS).flatMap(([name, key]) =>
    prices[key] === undefined ? [] : [{ name, ...tiered(prices[key]) }],
  )
  const base = Object.fromEntries(units.map(({ name, base }) => [name, base]))
  const { input, output } = base
  if (input === undefined || output === undefined) return []
  const steps = units
    .flatMap(({ name, tiers }) => tiers.map(({ start, price }) => ({ name, start, price })))
    .sort((a, b) => a.start - b.start)
  const tiers = [...new Set(steps.map(({ start }) => start))].map(above => ({
    above,
    ...Object.fromEntries(steps.filter(({ start }) => start === above).map(({ name, price }) => [name, price])),
  }))
  const price = { ...base, input, output, ...(tiers.length > 0 && { tiers }) }
  if (!constraint) return [{ price }]
  return [
    constraint.type === 'start_date'
      ? { price, since: constraint.start_date }
      : { price, daily: [constraint.start_time, constraint.end_time] },
  ]
}

function tiered(price: number | TieredPrices): Pick<TieredPrices, 'base' | 'tiers'> {
  return typeof price === 'object' ? price : { base: price, tiers: [] }
}

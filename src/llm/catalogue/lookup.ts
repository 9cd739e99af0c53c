/** Finds a model's name, context size and current price in a vendor's catalogue. */
import type { Price } from '../../context/usage/service.ts'
import { defined } from '../../base/json.ts'
import type { ModelInfo } from '../service.ts'
import { nearestRelative } from './family.ts'

/** `since` is a date and `daily` two times of day, in ISO form and UTC. The last rate that applies wins. */
export interface Rate {
  readonly price: Price
  readonly since?: string
  readonly daily?: readonly [from: string, until: string]
}
export interface CatalogueEntry {
  readonly id: string
  readonly label: string | undefined
  readonly pattern: string
  readonly contextWindow: number | undefined
  readonly rates: readonly Rate[]
}

export type Listed = Pick<ModelInfo, 'label' | 'contextWindow' | 'price'>

export function catalogueOf(entries: readonly CatalogueEntry[]): (model: string, now?: Date) => Listed {
  const found = new Map<string, Partial<CatalogueEntry>>()
  return (model, now = new Date()) => {
    const entry = found.get(model) ?? findEntry(entries, model)
    found.set(model, entry)
    const moment = now.toISOString()
    return defined({
      label: entry.label,
      contextWindow: entry.contextWindow,
      price: entry.rates?.findLast(rate => applies(rate, moment))?.price,
    })
  }
}

/** An unknown model gets its nearest relative's context size. Its price is not guessed. */
function findEntry(entries: readonly CatalogueEntry[], model: string): Partial<CatalogueEntry> {
  const entry = entries.find(({ pattern }) => new RegExp(pattern, 'i').test(model))
  if (entry?.contextWindow) return entry
  const sized = entries.filter(({ contextWindow }) => contextWindow)
  const ids = sized.map(({ id }) => id)
  const relative = nearestRelative(model, ids)
  return { ...entry, contextWindow: sized.find(({ id }) => id === relative)?.contextWindow }
}

function applies({ since = '', daily }: Rate, moment: string): boolean {
  if (!daily) return moment >= since
  const [from, until] = daily
  const time = `${moment.slice(11, 19)}Z`
  return from <= until ? from <= time && time < until : from <= time || time < until
}

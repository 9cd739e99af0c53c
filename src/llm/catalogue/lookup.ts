/** Finds a model's name, context size and current price in a vendor's catalogue. */
import type { Price } from '../../context/usage/service.ts'
import { defined } from '../../base/json.ts'
import type { ModelInfo } from '../service.ts'

/** `since` is a date and `daily` two times of day, in ISO form and UTC. The last rate that applies wins. */
export interface Rate {
  readonly price: Price
  readonly since?: string
  readonly daily?: readonly [from: string, until: string]
}
export interface CatalogueEntry {
  readonly label: string | undefined
  readonly pattern: string
  readonly contextWindow: number | undefined
  readonly rates: readonly Rate[]
}

export type Listed = Pick<ModelInfo, 'label' | 'contextWindow' | 'price'>

export function catalogueOf(entries: readonly CatalogueEntry[]): (model: string, now?: Date) => Listed {
  const found = new Map<string, CatalogueEntry | undefined>()
  return (model, now = new Date()) => {
    if (!found.has(model))
      found.set(
        model,
        entries.find(({ pattern }) => new RegExp(pattern, 'i').test(model)),
      )
    const entry = found.get(model)
    const moment = now.toISOString()
    return defined({
      label: entry?.label,
      contextWindow: entry?.contextWindow,
      price: entry?.rates.findLast(rate => applies(rate, moment))?.price,
    })
  }
}

function applies({ since = '', daily }: Rate, moment: string): boolean {
  if (!daily) return moment >= since
  const [from, until] = daily
  const time = `${moment.slice(11, 19)}Z`
  return from <= until ? from <= time && time < until : from <= time || time < until
}

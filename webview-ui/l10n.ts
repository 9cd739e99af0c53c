/** The page's strings in the editor's language, and numbers and times to match. */
import { once, type Wording } from '../src/view/shared.ts'
import { ageWriter } from '../src/view/tree/labels.ts'
import { word } from '../src/view/word.ts'

const strings =
  (JSON.parse(document.getElementById('strings')?.textContent ?? 'null') as Record<string, string> | null) ?? undefined
const language = document.documentElement.lang

/** `message` must be a literal, so that the build can find it. `{0}` stands for the first value. */
export function t(message: string, ...values: (string | number)[]): string {
  return (strings?.[message] ?? message).replace(/\{(\d)\}/g, (_match, at: string) => String(values[Number(at)]))
}

/** For what the core says. */
export const worded = (said: Wording): string => word(said, strings)

const compact = once(() => new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }))

export const formatTokens = (count: number): string => compact().format(count)

export const formatPercent = (share: number): string => `${Math.round(share * 100)}%`

export function formatDuration(ms: number): string {
  if (ms < 1000) return t('{0} ms', Math.round(ms))
  if (ms < 59_950) return t('{0} s', (ms / 1000).toFixed(ms < 10_000 ? 1 : 0))
  const seconds = Math.round(ms / 1000)
  return t('{0} min {1} s', Math.floor(seconds / 60), seconds % 60)
}

export function formatCost({
  cost,
  unpriced,
  uncounted,
}: {
  cost: number
  unpriced: number
  uncounted?: number
}): string {
  if (unpriced) return t('cost unknown')
  if (uncounted) return `≥ $${cost.toFixed(cost < 1 ? 3 : 2)}`
  return cost && cost < 0.001 ? '<$0.001' : `$${cost.toFixed(cost < 1 ? 3 : 2)}`
}

export const formatAge = (time: number): string => ageWriter(language, Date.now())(time)

export function formatTime(iso: string): string {
  const time = new Date(iso)
  return time.toLocaleString(language, {
    timeStyle: 'short',
    ...(time.toDateString() !== new Date().toDateString() && { dateStyle: 'medium' }),
  })
}

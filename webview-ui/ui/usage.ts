/** Tokens, cache hits and cost in a few words. */
import { cacheHitRate, promptTokens, type UsageTotals } from '../../src/view/shared.ts'
import { formatCost, formatPercent, formatTokens, t } from '../l10n.ts'

function tokenParts(usage: UsageTotals): string[] {
  const rate = cacheHitRate(usage)
  return [
    t('{0} in', formatTokens(promptTokens(usage))),
    t('{0} out', formatTokens(usage.outputTokens)),
    ...(rate === undefined ? [] : [t('{0} cached', formatPercent(rate))]),
  ]
}

export function usageParts(usage: UsageTotals | undefined): string[] {
  return usage?.requests ? [...tokenParts(usage), formatCost(usage)] : []
}

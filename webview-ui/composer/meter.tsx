/** How full the context is, and behind a click what the session has used. */
import type { VNode } from 'preact'
import { cacheHitRate, promptTokens } from '../../src/view/shared.ts'
import { formatCost, formatPercent, formatTokens, t } from '../l10n.ts'
import { overlay, usePanel } from '../model.ts'
import { Button } from '../ui/controls.tsx'
import { runCommand } from './draft.ts'

const NEARLY_FULL = 0.8

export function Meter(): VNode | null {
  const usage = usePanel('usage')
  const running = usePanel('running')
  if (!usage) return null
  const { tokens, contextWindow, total } = usage
  const share = contextWindow ? Math.min(1, tokens / contextWindow) : undefined
  const fill = share === undefined ? formatTokens(tokens) : formatPercent(Math.max(share, 0.01))
  const rate = cacheHitRate(total)
  const atLeast = total.uncounted ? '≥ ' : ''
  const facts = [
    [
      t('Context'),
      contextWindow ? t('{0} of {1}', formatTokens(tokens), formatTokens(contextWindow)) : formatTokens(tokens),
    ],
    [t('Input tokens'), atLeast + formatTokens(promptTokens(total))],
    [t('Output tokens'), atLeast + formatTokens(total.outputTokens)],
    [t('Cache hit rate'), rate === undefined ? t('unknown') : formatPercent(rate)],
    [t('Cost'), total.unpriced ? t('unknown') : formatCost(total)],
  ]
  const then = (act: () => void) => (): void => {
    document.getElementById('usage')?.hidePopover()
    act()
  }
  return (
    <>
      <button
        class={`picker meter ${(share ?? 0) > NEARLY_FULL ? 'risky' : ''}`}
        popoverTarget="usage"
        aria-label={t('Context used: {0}', fill)}
        title={t('Context used: {0}', fill)}
      >
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <circle cx="8" cy="8" r="6" />
          <circle cx="8" cy="8" r="6" pathLength={1} stroke-dasharray={`${Math.max(share ?? 0, 0.03)} 1`} />
        </svg>
        <span>{fill}</span>
      </button>
      <div id="usage" class="usage" popover="auto">
        <dl>
          {facts.map(([name, value]) => (
            <>
              <dt class="dim">{name}</dt>
              <dd>{value}</dd>
            </>
          ))}
        </dl>
        <div class="actions">
          <Button small disabled={Boolean(running)} onClick={then(runCommand('/compact'))}>
            {t('Compact')}
          </Button>
          <Button
            small
            onClick={then(() => {
              overlay.value = 'trajectory'
            })}
          >
            {t('Trajectory')}
          </Button>
        </div>
      </div>
    </>
  )
}

/** Tells a screen reader when a turn starts, ends or needs the user. The streaming text itself would be noise. */
import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { t } from './l10n.ts'
import { rows, usePanel } from './model.ts'

export function Announcer(): VNode {
  const running = usePanel('running')
  const ask = usePanel('asks')?.[0]
  const hasRun = useRef(false)
  hasRun.current ||= Boolean(running)
  const last = rows.peek().items.at(-1)
  const early =
    (last?.kind === 'turn-end' && last.reason.kind !== 'completed') || (last?.kind === 'prompt' && last.blocked)
  const ended = early ? t('Reins ended its turn early.') : t('Reins has replied.')
  const waiting = ask?.kind === 'approval' ? t('Reins is waiting for your approval.') : t('Reins has a question.')
  return (
    <div role="status" class="unseen">
      {ask ? waiting : running ? t('Reins is working.') : hasRun.current && ended}
    </div>
  )
}

/** Tells a screen reader when a turn starts, ends or needs the user. The streaming text itself would be noise. */
import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { t } from './l10n.ts'
import { loaded, usePanel } from './model.ts'

export function Announcer(): VNode {
  const running = usePanel('running')
  const ask = usePanel('asks')?.[0]
  const hasRun = useRef(false)
  let news = ''
  if (running) hasRun.current = true
  if (ask) news = ask.kind === 'approval' ? t('Reins is waiting for your approval.') : t('Reins has a question.')
  else if (running) news = t('Reins is working.')
  else if (hasRun.current) news = endedEarly() ? t('Reins ended its turn early.') : t('Reins has replied.')
  return (
    <div role="status" class="unseen">
      {news}
    </div>
  )
}

function endedEarly(): boolean {
  const last = loaded.peek().items.at(-1)
  if (last?.kind === 'turn-end') return last.reason.kind !== 'completed'
  return last?.kind === 'prompt' && Boolean(last.blocked)
}

/** The trajectory view: a timeline over the raw events. */
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { TimelineTurn } from '../../src/view/trajectory.ts'
import { attempt } from '../host.ts'
import { t } from '../l10n.ts'
import { overlay, loaded, state, usePanel } from '../model.ts'
import { Figures, IconButton } from '../ui/controls.tsx'
import { usageParts } from '../ui/usage.ts'
import { Events, type Scope } from './events.tsx'
import { Legend, Timeline } from './timeline.tsx'

const REFRESH_MS = 1000

export function Trajectory(): VNode {
  const [turns, setTurns] = useState<readonly TimelineTurn[]>()
  const [scope, setScope] = useState<Scope>()
  const usage = usePanel('usage')
  useEffect(() => {
    let seen: unknown
    const refresh = (): void => {
      // Streamed text changes none of these, and adds nothing to the timeline.
      const version = JSON.stringify([loaded.value.total, state.value.running, state.value.usage])
      if (version !== seen) void attempt('timeline', {}).then(setTurns)
      seen = version
    }
    refresh()
    const timer = setInterval(refresh, REFRESH_MS)
    return () => {
      clearInterval(timer)
    }
  }, [])
  const close = (): void => {
    overlay.value = undefined
  }
  return (
    <section class="trajectory" aria-label={t('Trajectory')}>
      <header class="head">
        <IconButton icon="arrow-left" label={t('Back to the conversation')} onClick={close} />
        <h1>{t('Trajectory')}</h1>
        <Figures parts={usageParts(usage?.total)} />
        <Legend />
      </header>
      {turns && <Timeline turns={turns} onScope={setScope} />}
      {turns && (
        <Events
          scope={scope}
          onClear={() => {
            setScope(undefined)
          }}
          version={turns}
        />
      )}
    </section>
  )
}

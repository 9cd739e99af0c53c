/** The card for a call that hands work on: to subagents, a workflow or a script. */
import type { VNode } from 'preact'
import type { InnerWork } from '../../src/view/transcript/items.ts'
import { tell } from '../host.ts'
import { t } from '../l10n.ts'
import { usePanel } from '../model.ts'
import { Icon, IconButton } from '../ui/controls.tsx'
import { Fold } from '../ui/fold.tsx'
import { Input, Output } from './bodies.tsx'
import { Decision, Frame, Title, type CardProps } from './frame.tsx'

const LISTED = 30

export function DelegationCard({ item: call, card }: CardProps): VNode {
  const { inner = [] } = call
  const onlyChild = inner.length === 1 && inner[0]?.label === card.detail ? inner[0] : undefined
  // A subagent that was stopped has not failed. Its own line says so, and its last words go under Details.
  const item = call.status === 'failed' && onlyChild?.end === 'stopped' ? { ...call, status: 'done' as const } : call
  const listed = inner.filter(({ end }, at) => end === 'open' || at >= inner.length - LISTED)
  const done = inner.filter(({ end }) => end === 'done').length
  const aside = (
    <>
      <span class="grow" />
      <Decision item={item} />
      {inner.length > 1 && <span class="dim fixed">{t('{0} of {1} done', done, inner.length)}</span>}
    </>
  )
  return (
    <Frame
      item={item}
      card={card}
      class="boxed delegation"
      still={Boolean(onlyChild)}
      title={<Title card={onlyChild ? { title: card.title } : card} />}
      aside={aside}
      open
    >
      {item.status !== 'streaming' && (
        <>
          {listed.map((work, at) => (
            <Work
              key={work.id}
              work={work}
              callRuns={item.status === 'running' || item.status === 'waiting'}
              opensPhase={work.phase !== listed[at - 1]?.phase}
            />
          ))}
          <Fold name="details" class="quiet" icon="list-flat" title={t('Details')}>
            <Input item={item} card={card} />
            {item.status === 'done' && <Output item={item} card={card} />}
          </Fold>
        </>
      )}
    </Frame>
  )
}

function Work({
  work: { id, isChild, label, phase, end },
  callRuns,
  opensPhase,
}: {
  work: InnerWork
  callRuns: boolean
  opensPhase: boolean
}): VNode {
  const child = usePanel('children')?.find(other => other.id === id)
  const working = isChild ? Boolean(child) : end === 'open' && callRuns
  const ends = {
    done: ['pass', t('Done')],
    failed: ['error', t('Failed')],
    stopped: ['circle-slash', t('Cut short')],
    open: ['debug-disconnect', t('Interrupted')],
  } as const
  const busy = child?.waiting ? (['shield', t('Waiting for you')] as const) : (['loading', t('Running')] as const)
  const [icon, state] = working ? busy : ends[end]
  const line = (
    <>
      <Icon name={icon} label={state} />
      <span class="cut">
        {label} <span class="detail">{child?.waiting ? state : child?.activity}</span>
      </span>
    </>
  )
  return (
    <>
      {opensPhase && phase && <strong class="phase">{phase}</strong>}
      <div class="head">
        {isChild ? (
          <button
            class="line"
            title={t('Open its session')}
            onClick={() => {
              tell('openSession', { sessionId: id })
            }}
          >
            {line}
          </button>
        ) : (
          <span class="line">{line}</span>
        )}
        {child && (
          <IconButton
            icon="stop-circle"
            label={t('Interrupt {0}', label)}
            onClick={() => {
              tell('interruptChild', { id })
            }}
          />
        )}
      </div>
    </>
  )
}

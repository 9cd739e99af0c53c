/** Turns, steps and tool calls as bars in time. Each turn has its own scale. */
import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Span, TimelineStep, TimelineTurn } from '../../src/view/trajectory.ts'
import { addUsage, NO_USAGE, type UsageTotals } from '../../src/view/shared.ts'
import { tell } from '../host.ts'
import { formatDuration, t } from '../l10n.ts'
import { Icon, IconButton } from '../ui/controls.tsx'
import { usageParts } from '../ui/usage.ts'
import type { Scope } from './events.tsx'

const AT_A_TIME = 50

type Segment = readonly [kind: 'model' | 'tool' | 'failed', start: number, end: number]

function tokensOf(steps: readonly Pick<TimelineStep, 'usage'>[]): string {
  const sum = steps.reduce((total: UsageTotals, { usage }) => (usage ? addUsage(total, usage) : total), NO_USAGE)
  return usageParts(sum).join(' · ')
}

const segmentsOf = ({ start, end, repliedAt = end }: TimelineStep): Segment[] => [
  ['model', start, repliedAt],
  ...(end > repliedAt ? [['tool', repliedAt, end] as const] : []),
]

function Line({
  label,
  span,
  within,
  segments,
  tokens,
  children,
}: {
  label: VNode
  span: Span
  within: Span
  segments: readonly Segment[]
  tokens?: string
  children?: ComponentChildren
}): VNode {
  const percent = (ms: number): string => `${(100 * ms) / (within.end - within.start || 1)}%`
  return (
    <div class="span">
      {label}
      <div class="track" aria-hidden="true">
        {segments.map(([kind, start, end]) => (
          <i class={kind} style={{ left: percent(start - within.start), width: percent(end - start) }} />
        ))}
      </div>
      <span class="time">{formatDuration(span.end - span.start)}</span>
      <span class="tokens dim cut" title={tokens}>
        {tokens}
      </span>
      <span class="tools">{children}</span>
    </div>
  )
}

/** The last few of a long list, with a button for earlier ones. */
function Latest<T>({ all, draw }: { all: readonly T[]; draw: (item: T, at: number) => VNode }): VNode {
  const [count, setCount] = useState(AT_A_TIME)
  const from = Math.max(0, all.length - count)
  return (
    <>
      {from > 0 && (
        <button
          class="link"
          onClick={() => {
            setCount(count + AT_A_TIME)
          }}
        >
          {t('Show earlier ({0})', from)}
        </button>
      )}
      {all.slice(from).map((item, at) => draw(item, from + at))}
    </>
  )
}

export function Legend(): VNode {
  const kinds = { model: t('Model'), tool: t('Tools'), failed: t('Failed') }
  return (
    <ul class="legend dim" aria-label={t('Legend')}>
      {Object.entries(kinds).map(([kind, name]) => (
        <li>
          <i class={kind} /> {name}
        </li>
      ))}
    </ul>
  )
}

export function Timeline({
  turns,
  onScope,
}: {
  turns: readonly TimelineTurn[]
  onScope: (scope: Scope) => void
}): VNode {
  const [opened, setOpened] = useState(turns.at(-1)?.turn)
  const drawTurn = (turn: TimelineTurn, at: number): VNode => {
    const open = turn.turn === opened
    const end = turns[at + 1]?.seq
    const name = t('Turn {0}', turn.turn)
    const label = (
      <button
        class="line"
        aria-expanded={open}
        onClick={() => {
          setOpened(open ? undefined : turn.turn)
        }}
      >
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        <span class="cut">
          <strong>{name}</strong> <span class="detail">{turn.prompt}</span>
        </span>
        {turn.outcome && turn.outcome !== 'completed' && <Icon name="warning" label={turn.outcome} />}
      </button>
    )
    const drawStep = (step: TimelineStep, index: number): VNode => {
      const stepName = t('Step {0}', step.step)
      return (
        <div key={step.step}>
          <Line
            label={<span class="cut step">{stepName}</span>}
            span={step}
            within={turn}
            segments={segmentsOf(step)}
            tokens={tokensOf([step])}
          >
            <IconButton
              icon="inspect"
              label={t('Inspect request')}
              onClick={() => {
                tell('inspect', { turn: turn.turn, step: step.step })
              }}
            />
            <IconButton
              icon="filter"
              label={t('Show its events')}
              onClick={() => {
                onScope({ label: `${name} · ${stepName}`, from: step.seq, to: turn.steps[index + 1]?.seq ?? end })
              }}
            />
          </Line>
          {step.calls.map(call => (
            <Line
              label={<code class="cut call">{call.name}</code>}
              span={call}
              within={turn}
              segments={[[call.failed ? 'failed' : 'tool', call.start, call.end]]}
            />
          ))}
        </div>
      )
    }
    return (
      <div key={turn.turn} ref={at === turns.length - 1 ? scrollTo : null}>
        <Line
          label={label}
          span={turn}
          within={turn}
          segments={turn.steps.length > 20 ? [['model', turn.start, turn.end]] : turn.steps.flatMap(segmentsOf)}
          tokens={tokensOf(turn.steps)}
        >
          <IconButton
            icon="filter"
            label={t('Show its events')}
            onClick={() => {
              onScope({ label: name, from: turn.seq, to: end })
            }}
          />
        </Line>
        {open && <Latest all={turn.steps} draw={drawStep} />}
        {turn.compactions.map(compaction => (
          <Line
            key={compaction.seq}
            label={<span class="cut step">{t('Compaction')}</span>}
            span={compaction}
            within={compaction.start < turn.end ? turn : compaction}
            segments={[['model', compaction.start, compaction.end]]}
            tokens={tokensOf([compaction])}
          />
        ))}
      </div>
    )
  }
  return (
    <div class="timeline" role="group" aria-label={t('Timeline')}>
      {turns.length ? <Latest all={turns} draw={drawTurn} /> : <p class="dim">{t('No turn has run yet.')}</p>}
    </div>
  )
}

const scrollTo = (element: HTMLElement | null): void => element?.scrollIntoView({ block: 'nearest' })

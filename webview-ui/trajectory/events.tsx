/** The log's events, filtered by words and by turn or step. */
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { EventLine, EventPage } from '../../src/view/trajectory.ts'
import { attempt } from '../host.ts'
import { t } from '../l10n.ts'
import { Highlighted } from '../markdown/code.tsx'
import { IconButton } from '../ui/controls.tsx'
import { autoFocus, TextBox } from '../ui/text-box.tsx'

export interface Scope {
  readonly label: string
  readonly from: number
  readonly to: number | undefined
}

const TYPING_PAUSE_MS = 100

export function Events({
  scope,
  onClear,
  version,
}: {
  scope: Scope | undefined
  onClear: () => void
  version: unknown
}): VNode {
  const [query, setQuery] = useState('')
  /** Where each page that the user has turned to begins. */
  const [starts, setStarts] = useState<readonly number[]>([])
  const [page, setPage] = useState<EventPage>()
  const from = starts.at(-1) ?? scope?.from ?? 0
  useEffect(() => {
    setStarts([])
  }, [query, scope])
  useEffect(() => {
    const timer = setTimeout(
      () => void attempt('events', { query, from, to: scope?.to }).then(setPage),
      TYPING_PAUSE_MS,
    )
    return () => {
      clearTimeout(timer)
    }
  }, [query, scope, from, version])
  const next = page?.next
  return (
    <>
      <div class="head filter">
        <TextBox
          label={t('Filter events')}
          placeholder={t('Filter events')}
          value={query}
          onChange={setQuery}
          onEnter={() => undefined}
          boxRef={autoFocus}
        />
        {scope && (
          <span class="chip">
            <span class="cut">{scope.label}</span>
            <IconButton icon="close" label={t('Remove {0}', scope.label)} onClick={onClear} />
          </span>
        )}
        <IconButton
          icon="chevron-left"
          label={t('Earlier events')}
          disabled={!starts.length}
          onClick={() => {
            setStarts(starts.slice(0, -1))
          }}
        />
        <IconButton
          icon="chevron-right"
          label={t('Later events')}
          disabled={next === undefined}
          onClick={() => {
            setStarts([...starts, next ?? 0])
          }}
        />
      </div>
      <ul key={from} class="events" aria-label={t('Events')}>
        {page?.lines.map(line => (
          <Event key={line.seq} {...line} />
        ))}
        {page?.lines.length === 0 && <li class="dim">{t('No results')}</li>}
      </ul>
    </>
  )
}

function Event({ seq, count, time, type, preview }: EventLine): VNode {
  const [json, setJson] = useState<string>()
  const toggle = (): void => {
    if (json) setJson(undefined)
    else void attempt('event', { seq }).then(setJson)
  }
  return (
    <li>
      <button class="line" aria-expanded={Boolean(json)} onClick={toggle}>
        <span class="seq dim">{seq}</span>
        <span class="clock dim">{new Date(time).toTimeString().slice(0, 8)}</span>
        <span class="type cut">
          {type}
          {count > 1 && ` ×${count}`}
        </span>
        <span class="cut dim grow">{preview}</span>
      </button>
      {json && (
        <pre class="output" tabIndex={0}>
          <Highlighted code={json} language="json" />
        </pre>
      )}
    </li>
  )
}

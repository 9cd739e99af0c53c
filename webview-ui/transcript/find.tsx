/** Find in the conversation. The host counts the matches in every item, whether or not the page has it. */
import type { VNode } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Hit } from '../../src/view/find.ts'
import { focusComposer } from '../composer/draft.ts'
import { attempt } from '../host.ts'
import { t } from '../l10n.ts'
import { closeFind, findOpening, loaded, reveal, target, toggled, type FindOpening } from '../model.ts'
import { IconButton } from '../ui/controls.tsx'
import { focusInPage } from '../ui/focus.ts'
import { TextBox } from '../ui/text-box.tsx'
import { markAll } from './marks.ts'

const TYPING_PAUSE_MS = 120
const REFRESH_MS = 400

const countIn = (hits: readonly Hit[]): number => hits.reduce((sum, { count }) => sum + count, 0)

/** Goes to a match by its place among all of them. */
function go(hits: readonly Hit[], query: string, index: number): void {
  toggled.value = Object.fromEntries(Object.entries(toggled.value).filter(([, open]) => open))
  let nth = index
  for (const { at, count, excerpt } of hits) {
    if (nth < count) return void reveal({ at, query, nth, excerpt })
    nth -= count
  }
  target.value = undefined
}

/** Searches after a pause in typing, and again whenever the transcript has changed. Only the first search moves the view. */
function useHits(query: string, opening: FindOpening): readonly Hit[] | undefined {
  const [hits, setHits] = useState<readonly Hit[]>()
  const startAt = query === opening.query ? opening.at : undefined
  useEffect(() => {
    let current = true
    let searched: unknown
    const search = async (): Promise<void> => {
      const isFirst = searched === undefined
      const isStale = searched !== loaded.value
      searched = loaded.value
      const found = isStale && (await attempt('find', { query }))
      if (!current) return
      timer = setTimeout(() => void search(), REFRESH_MS)
      if (!found) return
      setHits(found)
      if (isFirst) begin(found, query, startAt)
    }
    let timer = setTimeout(() => void search(), TYPING_PAUSE_MS)
    return () => {
      current = false
      clearTimeout(timer)
    }
  }, [query, startAt])
  return hits
}

/** At the item that a search of the sessions led to, or else at the newest match. */
function begin(hits: readonly Hit[], query: string, startAt: number | undefined): void {
  if (startAt === undefined) return go(hits, query, countIn(hits) - 1)
  const nearest = hits.findIndex(({ at }) => at >= startAt)
  if (nearest >= 0) go(hits, query, countIn(hits.slice(0, nearest)))
}

/** The place of the match that the view is at, or -1. */
function indexOfTarget(hits: readonly Hit[]): number {
  const { at, nth } = target.value ?? {}
  const hit = hits.findIndex(other => other.at === at)
  return hit < 0 || nth === undefined ? -1 : countIn(hits.slice(0, hit)) + nth
}

export function Find(): VNode {
  const opening = findOpening.value
  const box = useRef<HTMLTextAreaElement>(null)
  const [query, setQuery] = useState(opening.query ?? '')
  const hits = useHits(query, opening)
  useLayoutEffect(() => {
    if (opening.query) setQuery(opening.query)
    focusInPage(box.current)
    if (!opening.query) box.current?.select()
  }, [opening])
  useEffect(() => {
    const scroller = document.querySelector('.scroller')
    return scroller && query.trim() ? markAll(scroller, query) : undefined
  }, [query])

  const total = countIn(hits ?? [])
  const index = indexOfTarget(hits ?? [])
  const step = (by: 1 | -1): true => {
    if (hits && total) go(hits, query, index < 0 ? total - 1 : (index + by + total) % total)
    return true
  }
  const close = (): void => {
    closeFind()
    focusComposer()
  }
  return (
    <div class="find" role="search">
      <TextBox
        label={t('Find in conversation')}
        placeholder={t('Find')}
        value={query}
        onChange={setQuery}
        boxRef={box}
        onEscape={close}
        onKey={({ key, shiftKey }) => key === 'Enter' && step(shiftKey ? 1 : -1)}
      />
      <span class="count" role="status">
        {query && hits && (total ? t('{0} of {1}', index < 0 ? '?' : index + 1, total) : t('No results'))}
      </span>
      <IconButton icon="arrow-up" label={t('Previous match')} disabled={!total} onClick={() => step(-1)} />
      <IconButton icon="arrow-down" label={t('Next match')} disabled={!total} onClick={() => step(1)} />
      <IconButton icon="close" label={t('Close')} onClick={close} />
    </div>
  )
}

/** The scrolling list. It holds a window of items, draws those near the screen, and follows the end while the user is there. */
import type { VNode } from 'preact'
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { Item } from '../../src/view/transcript/items.ts'
import { t } from '../l10n.ts'
import { following, isBlank, loadMore, loaded, showEnd, target, usePanel } from '../model.ts'
import { classes, Icon, IconButton } from '../ui/controls.tsx'
import { Welcome } from '../welcome.tsx'
import { forgetGesture, userMayScroll } from './gesture.ts'
import { groupItems, type IndexedItem } from './group.ts'
import { markTarget } from './marks.ts'
import { Entry } from './item.tsx'

const NEAR = '800px 0px'
const AT_END_PX = 24
/** These are drawn at once, without waiting to be seen. */
const EAGER_ENTRIES = 8

const sizeOf = ({ scrollHeight, clientHeight }: HTMLElement): string => `${scrollHeight} ${clientHeight}`

export function Transcript(): VNode {
  const page = loaded.value
  const follows = following.value
  const scroller = useRef<HTMLDivElement>(null)
  const lastTop = useRef(0)
  const stuckSize = useRef('')
  const entries = useMemo(() => groupItems(page), [page])
  const end = page.from + page.items.length

  const stick = (): void => {
    const box = scroller.current
    if (!box || !following.value) return
    box.scrollTop = box.scrollHeight
    lastTop.current = box.scrollTop
    stuckSize.current = sizeOf(box)
  }
  const scrolled = (): void => {
    const box = scroller.current as HTMLElement
    // Items that shrink and then grow leave the view short of the end too, and that is not the user scrolling away.
    if (following.value && sizeOf(box) !== stuckSize.current && !userMayScroll() && !box.matches(':active'))
      return stick()
    const { scrollTop, scrollHeight, clientHeight } = box
    const { from, items, total } = loaded.value
    const atEnd =
      scrollHeight - scrollTop - clientHeight < (scrollTop > lastTop.current ? AT_END_PX : 2) &&
      from + items.length === total
    if (atEnd !== following.value && (atEnd || scrollTop < lastTop.current)) following.value = atEnd
    lastTop.current = scrollTop
  }
  useLayoutEffect(stick, [follows])
  useLayoutEffect(() => {
    const box = scroller.current as HTMLElement
    forgetGesture()
    const resized = new ResizeObserver(stick)
    for (const element of [box, box.firstElementChild as Element]) resized.observe(element)
    return () => {
      resized.disconnect()
    }
  }, [])

  return (
    <div class="transcript">
      <div
        ref={scroller}
        class={classes('scroller', follows && 'following')}
        tabIndex={0}
        role="log"
        aria-live="off"
        aria-label={t('Conversation')}
        onScroll={scrolled}
      >
        <div class="column items">
          {isBlank.value && <Welcome />}
          {page.from > 0 && <More key={`before ${page.from}`} side="earlier" />}
          {entries.map((entry, at) => (
            <Slot
              key={entry[0]?.at}
              entry={entry}
              eager={follows && at >= entries.length - EAGER_ENTRIES}
              last={(entry.at(-1)?.at ?? 0) >= page.total - 1}
            />
          ))}
          {end < page.total ? <More key={`after ${end}`} side="later" /> : <Working />}
        </div>
      </div>
      {!follows && (
        <div class="to-end">
          <IconButton icon="arrow-down" label={t('Go to the end')} onClick={() => void showEnd()} />
        </div>
      )}
    </div>
  )
}

function useNear(onChange: (near: boolean, element: HTMLElement) => void): { current: HTMLDivElement | null } {
  const ref = useRef<HTMLDivElement>(null)
  useEffect(() => {
    const element = ref.current as HTMLElement
    const observer = new IntersectionObserver(
      seen => {
        onChange(Boolean(seen.at(-1)?.isIntersecting), element)
      },
      { root: element.closest('.scroller'), rootMargin: NEAR },
    )
    observer.observe(element)
    return () => {
      observer.disconnect()
    }
  }, [])
  return ref
}

function More({ side }: { side: 'earlier' | 'later' }): VNode {
  const ref = useNear((near, element) => {
    const box = element.closest('.scroller') as HTMLElement
    // At the very top a browser does not hold its place when items arrive above.
    if (near && side === 'earlier') box.scrollTop ||= 1
    if (near) void loadMore(side)
  })
  return (
    <div ref={ref} class="more dim">
      <Icon name="loading" label={t('Loading')} />
    </div>
  )
}

/** Far from the screen, an entry is an empty box of its last height. */
function Slot({ entry, eager, last }: { entry: IndexedItem[]; eager: boolean; last: boolean }): VNode {
  const [drawn, setDrawn] = useState(eager)
  const height = useRef<string>(undefined)
  const sought = entry.some(({ at }) => at === target.value?.at) ? target.value : undefined
  const ref = useNear((near, element) => {
    if (
      !near &&
      (element.matches(':focus-within') ||
        element.querySelector('textarea') ||
        getSelection()?.containsNode(element, true))
    )
      return
    if (element.firstChild) height.current = `${element.getBoundingClientRect().height}px`
    setDrawn(near)
  })
  useEffect(() => (sought && ref.current ? markTarget(ref.current, sought) : undefined), [sought])
  const shown = drawn || Boolean(sought)
  const content = useMemo(() => shown && <Entry entry={entry} last={last} />, [shown, last, useSameItems(entry)])
  return (
    <div ref={ref} class={classes('slot', !shown && 'empty')} style={{ height: shown ? undefined : height.current }}>
      {content}
      {sought?.excerpt && <Excerpt text={sought.excerpt} />}
    </div>
  )
}

function Excerpt({ text }: { text: string }): VNode {
  return (
    <div class="excerpt">
      <span class="badge">{t('Not shown on the card')}</span>
      <pre class="verbatim">…{text}…</pre>
    </div>
  )
}

function useSameItems(entry: IndexedItem[]): IndexedItem[] {
  const kept = useRef(entry)
  if (kept.current.length !== entry.length || entry.some(({ item }, at) => item !== kept.current[at]?.item))
    kept.current = entry
  return kept.current
}

function isBusy(item: Item): boolean {
  if ('live' in item) return item.live
  if ('waiting' in item) return item.waiting
  return 'status' in item && (item.status === 'running' || item.status === 'streaming')
}

/** Shown while a turn runs and no item says what is going on. */
function Working(): VNode | null {
  const running = usePanel('running')
  const asked = usePanel('asks')?.length
  const waiting = usePanel('waiting')
  const busy = loaded.value.items.slice(-8).some(isBusy)
  if (waiting && !asked)
    return (
      <div class="working dim">
        <Icon name="shield" />
        {t('Waiting for your answer in the parent session')}
      </div>
    )
  return running && !asked && !busy ? (
    <div class="working dim">
      <Icon name="loading" />
      {t('Working…')}
    </div>
  ) : null
}

/** The page's copy of what the host has sent: the state, and a window of the transcript's items. */
import { computed, signal, useComputed } from '@preact/signals'
import { PAGE_ITEMS, type Cue } from '../src/view/protocol.ts'
import type { PanelState } from '../src/view/state.ts'
import { withAppended, type Change, type Item, type ItemKind, type Page } from '../src/view/transcript/items.ts'
import { attempt } from './host.ts'

/** What the component for a kind of item gets. */
export interface ItemProps<K extends ItemKind> {
  item: Item<K>
  last: boolean
}

/** The item to scroll to and open, with which match of a query to mark in it. `excerpt` shows a match that the item leaves out. */
export interface Target {
  readonly at: number
  readonly query?: string
  readonly nth?: number
  readonly excerpt?: string | undefined
}

/** What a search of the sessions found, and in which item. */
export interface FindOpening {
  readonly query?: string
  readonly at?: number
}

const KEPT_ITEMS = 5 * PAGE_ITEMS

/** Undefined until the host has spoken, and null in the New Session view. */
export const sessionId = signal<string | null | undefined>(undefined)
export const state = signal<Partial<PanelState>>({})
export const loaded = signal<Page>({ from: 0, total: 0, items: [] })
/** Whether the view sticks to the end of the transcript. */
export const following = signal(true)
export const target = signal<Target | undefined>(undefined)
/** A new object each time that Find is asked for, so that it takes the focus again. */
export const findOpening = signal<FindOpening>({})
export const overlay = signal<'find' | 'trajectory' | undefined>(undefined)
/** The host's latest notice, until the user answers it or sends something. */
export const told = signal<Extract<Cue, { kind: 'inform' }> | undefined>(undefined)
/** What the user has opened or closed, by key. It outlives the elements, which go when they leave the screen. */
export const toggled = signal<Readonly<Record<string, boolean>>>({})

/** Whether nothing has been said yet: the New Session view, or a session that a command has just made. */
export const isBlank = computed(() => !loaded.value.total && !state.value.running && !state.value.readOnly)

export const canStop = computed(() => {
  const { running, children, readOnly } = state.value
  return Boolean(running || children?.length) && !readOnly
})

/** Renders again only when this key changes. A component must always ask for the same key. */
export function usePanel<K extends keyof PanelState>(key: K): PanelState[K] | undefined {
  return useComputed(() => state.value[key]).value
}

export function applyChanges(changes: readonly Change[]): void {
  let { total } = loaded.value
  const { from } = loaded.value
  const items = [...loaded.value.items]
  for (const change of changes) {
    const index = change.at - from
    const old = items[index]
    total = Math.max(total, change.at + 1)
    if ('append' in change) {
      if (old) items[index] = withAppended(old, change.append)
    } else if (old || index === items.length) {
      items[index] = change.item
    }
  }
  // Items go from the end that the user is not reading.
  const extra = Math.max(0, items.length - KEPT_ITEMS)
  loaded.value = following.value
    ? { from: from + extra, total, items: items.slice(extra) }
    : { from, total, items: items.slice(0, KEPT_ITEMS) }
}

export async function loadMore(side: 'earlier' | 'later'): Promise<void> {
  const { from, items } = loaded.value
  const shown = sessionId.value
  const start = side === 'earlier' ? Math.max(0, from - PAGE_ITEMS) : from + items.length
  const page = await attempt('page', { from: start, count: side === 'earlier' ? from - start : PAGE_ITEMS })
  const now = loaded.value
  if (!page || shown !== sessionId.value) return
  if (side === 'earlier' && page.from + page.items.length === now.from) {
    loaded.value = { ...page, items: [...page.items, ...now.items].slice(0, KEPT_ITEMS) }
  } else if (side === 'later' && page.from === now.from + now.items.length) {
    const joined = [...now.items, ...page.items].slice(-KEPT_ITEMS)
    loaded.value = { total: page.total, from: page.from + page.items.length - joined.length, items: joined }
  }
}

async function ensureLoaded(at: number): Promise<void> {
  const { from, items } = loaded.value
  if (at >= from && at < from + items.length) return
  const page = await attempt('page', { from: Math.max(0, at - PAGE_ITEMS / 2), count: PAGE_ITEMS })
  if (page) loaded.value = page
}

export async function reveal(sought: Target): Promise<void> {
  following.value = false
  await ensureLoaded(sought.at)
  target.value = sought
}

export function openFind(opening: FindOpening = {}): void {
  findOpening.value = opening
  overlay.value = 'find'
}

export function closeFind(): void {
  // What the search opened stays open, or the text would move away.
  if (target.value) target.value = { ...target.value, query: '' }
  overlay.value = undefined
}

export async function showEnd(): Promise<void> {
  target.value = undefined
  if (loaded.value.total) await ensureLoaded(loaded.value.total - 1)
  following.value = true
}

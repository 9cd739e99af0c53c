/** The page's copy of what the host has sent: the state, and a window of the transcript's rows. */
import { computed, signal, useComputed } from '@preact/signals'
import { PAGE_ROWS } from '../src/view/protocol.ts'
import type { PanelState } from '../src/view/state.ts'
import { withAppended, type Change, type Page } from '../src/view/transcript/items.ts'
import { attempt } from './host.ts'

const KEPT_ROWS = 5 * PAGE_ROWS

/** Undefined until the host has spoken, and null in the New Session view. */
export const sessionId = signal<string | null | undefined>(undefined)
export const state = signal<Partial<PanelState>>({})
export const rows = signal<Page>({ from: 0, total: 0, items: [] })
/** Whether the view sticks to the end of the transcript. */
export const following = signal(true)
/** The row to scroll to and open. `query` is the text to mark in it. */
export const target = signal<{ readonly at: number; readonly query?: string } | undefined>(undefined)
export const overlay = signal<'find' | 'trajectory' | undefined>(undefined)
/** What the user has opened or closed, by key. It outlives the elements, which go when they leave the screen. */
export const toggled = signal<Readonly<Record<string, boolean>>>({})

/** Whether nothing has been said yet: the New Session view, or a session that a command has just made. */
export const isBlank = computed(() => !rows.value.total && !state.value.running && !state.value.readOnly)

/** Renders again only when this key changes. A component must always ask for the same key. */
export function usePanel<K extends keyof PanelState>(key: K): PanelState[K] | undefined {
  return useComputed(() => state.value[key]).value
}

export function applyChanges(changes: readonly Change[]): void {
  let { total } = rows.value
  const { from } = rows.value
  const items = [...rows.value.items]
  for (const change of changes) {
    const place = change.at - from
    const old = items[place]
    total = Math.max(total, change.at + 1)
    if ('append' in change) {
      if (old) items[place] = withAppended(old, change.append)
    } else if (old || place === items.length) {
      items[place] = change.item
    }
  }
  // Rows go from the end that the user is not reading.
  const extra = Math.max(0, items.length - KEPT_ROWS)
  rows.value = following.value
    ? { from: from + extra, total, items: items.slice(extra) }
    : { from, total, items: items.slice(0, KEPT_ROWS) }
}

export async function loadMore(side: 'earlier' | 'later'): Promise<void> {
  const { from, items } = rows.value
  const shown = sessionId.value
  const start = side === 'earlier' ? Math.max(0, from - PAGE_ROWS) : from + items.length
  const page = await attempt('page', { from: start, count: side === 'earlier' ? from - start : PAGE_ROWS })
  const now = rows.value
  if (!page || shown !== sessionId.value) return
  if (side === 'earlier' && page.from + page.items.length === now.from) {
    rows.value = { ...page, items: [...page.items, ...now.items].slice(0, KEPT_ROWS) }
  } else if (side === 'later' && page.from === now.from + now.items.length) {
    const joined = [...now.items, ...page.items].slice(-KEPT_ROWS)
    rows.value = { total: page.total, from: page.from + page.items.length - joined.length, items: joined }
  }
}

async function ensureLoaded(at: number): Promise<void> {
  const { from, items } = rows.value
  if (at >= from && at < from + items.length) return
  const page = await attempt('page', { from: Math.max(0, at - PAGE_ROWS / 2), count: PAGE_ROWS })
  if (page) rows.value = page
}

export async function reveal(at: number, query?: string): Promise<void> {
  following.value = false
  await ensureLoaded(at)
  target.value = query ? { at, query } : { at }
}

export async function showEnd(): Promise<void> {
  target.value = undefined
  if (rows.value.total) await ensureLoaded(rows.value.total - 1)
  following.value = true
}

/** Folds each run of reads and searches, with the reasoning between them, into one entry. */
import type { Item, Page } from '../../src/view/transcript/items.ts'

export interface IndexedItem {
  readonly at: number
  readonly item: Item
}

function isReadOrSearch(item: Item): boolean {
  if (item.kind !== 'tool' || item.status === 'waiting' || item.diffs?.length) return false
  return item.card?.kind === 'read' || item.card?.kind === 'search'
}

/** An entry is one item, or a run that begins and ends with a read or a search. */
export function groupItems({ from, items }: Page): IndexedItem[][] {
  const entries: IndexedItem[][] = []
  let run: IndexedItem[] | undefined
  let runAt = 0
  items.forEach((item, offset) => {
    const indexed = { at: from + offset, item }
    if (item.kind === 'gone' || (item.kind === 'text' && !item.text.trim())) return
    if (!isReadOrSearch(item)) {
      if (item.kind !== 'reasoning') run = undefined
      entries.push([indexed])
    } else if (run) {
      run.push(...entries.splice(runAt + 1).flat(), indexed)
    } else {
      run = [indexed]
      runAt = entries.length
      entries.push(run)
    }
  })
  return entries
}

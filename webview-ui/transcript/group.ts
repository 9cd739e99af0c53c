/** Folds each run of reads and searches, with the reasoning between them, into one entry. */
import type { Item, Page } from '../../src/view/transcript/items.ts'

export interface Placed {
  readonly at: number
  readonly item: Item
}

function isLook(item: Item): boolean {
  if (item.kind !== 'tool' || item.status === 'waiting' || item.diffs?.length) return false
  return item.card?.kind === 'read' || item.card?.kind === 'search'
}

/** An entry is one row, or a run that begins and ends with a look. */
export function groupRows({ from, items }: Page): Placed[][] {
  const entries: Placed[][] = []
  let run: Placed[] | undefined
  let runAt = 0
  items.forEach((item, offset) => {
    const placed = { at: from + offset, item }
    if (item.kind === 'gone' || (item.kind === 'text' && !item.text.trim())) return
    if (!isLook(item)) {
      if (item.kind !== 'reasoning') run = undefined
      entries.push([placed])
    } else if (run) {
      run.push(...entries.splice(runAt + 1).flat(), placed)
    } else {
      runAt = entries.push((run = [placed])) - 1
    }
  })
  return entries
}

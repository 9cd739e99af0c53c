/** Picks the component for each kind of row. */
import type { ComponentChildren, VNode } from 'preact'
import { useErrorBoundary } from 'preact/hooks'
import type { Item, ItemKind } from '../../src/view/transcript/items.ts'
import { ToolCard } from '../cards/cards.tsx'
import { t } from '../l10n.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { target } from '../model.ts'
import { Fold, RowIndex } from '../ui/fold.tsx'
import type { Placed } from './group.ts'
import { CommandRow, CompactionRow, ContextRow, ReasoningRow, RetryRow } from './notices.tsx'
import { PromptRow } from './prompt.tsx'
import { TurnEndRow } from './turn-end.tsx'

export interface RowProps<K extends ItemKind> {
  item: Item<K>
  last: boolean
}

const ROWS: { [K in ItemKind]: (props: RowProps<K>) => ComponentChildren } = {
  'prompt': PromptRow,
  'text': ({ item }) => <Markdown text={item.text} live={item.live} />,
  'reasoning': ReasoningRow,
  'tool': ToolCard,
  'context': ContextRow,
  'retry': RetryRow,
  'compaction': CompactionRow,
  'command': CommandRow,
  'turn-end': TurnEndRow,
  'gone': () => null,
}

function PlainRow({ item }: RowProps<ItemKind>): VNode {
  return <p class="verbatim">{'text' in item && item.text}</p>
}

/** A row that cannot be drawn, such as Markdown nested too deep to lex, falls back to its text and spares the others. */
function Row({ at, item, last }: Placed & { last: boolean }): VNode {
  const [error] = useErrorBoundary() as [unknown, unknown]
  const Kind = (error ? PlainRow : ROWS[item.kind]) as (props: RowProps<ItemKind>) => VNode
  return (
    <div class={`row is-${item.kind}`} data-row={at}>
      <RowIndex.Provider value={at}>
        <Kind item={item} last={last} />
      </RowIndex.Provider>
    </div>
  )
}

export function Entry({ entry, last }: { entry: Placed[]; last: boolean }): VNode {
  const sought = entry.some(({ at }) => at === target.value?.at)
  const [first] = entry as [Placed]
  if (entry.length === 1) return <Row {...first} last={last} />
  const calls = entry.flatMap(({ item }) => (item.kind === 'tool' ? item : []))
  const reads = calls.filter(({ card }) => card?.kind === 'read').length
  const searches = calls.length - reads
  const failed = calls.filter(({ status }) => status === 'failed' || status === 'denied').length
  const title = [
    reads > 0 && (reads === 1 ? t('1 read') : t('{0} reads', reads)),
    searches > 0 && (searches === 1 ? t('1 search') : t('{0} searches', searches)),
    failed > 0 && t('{0} failed', failed),
  ]
    .filter(Boolean)
    .join(' · ')
  const busy = calls.some(({ status }) => status === 'running' || status === 'streaming')
  return (
    <div class="row">
      <Fold
        name={`run ${first.at}`}
        class="run"
        icon={busy ? 'loading' : 'search'}
        title={
          <>
            {busy ? t('Exploring') : t('Explored')} <span class="detail">{title}</span>
          </>
        }
        open={sought}
      >
        {entry.map(placed => (
          <Row key={placed.at} {...placed} last={false} />
        ))}
      </Fold>
    </div>
  )
}

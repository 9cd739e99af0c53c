/** Picks the component for each kind of item. */
import type { ComponentChildren, VNode } from 'preact'
import { useErrorBoundary } from 'preact/hooks'
import type { ItemKind } from '../../src/view/transcript/items.ts'
import { ToolCard } from '../cards/cards.tsx'
import { t } from '../l10n.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { target, type ItemProps } from '../model.ts'
import { Fold, ItemIndex } from '../ui/fold.tsx'
import type { IndexedItem } from './group.ts'
import { CommandItem, CompactionItem, ContextItem, ReasoningItem, RetryItem } from './notices.tsx'
import { PromptItem } from './prompt.tsx'
import { TurnEndItem } from './turn-end.tsx'

const COMPONENTS: { [K in ItemKind]: (props: ItemProps<K>) => ComponentChildren } = {
  'prompt': PromptItem,
  'text': ({ item }) => (
    <>
      <Markdown text={item.text} live={item.live} />
      {item.cutOff && <p class="dim">{t('[Cut off here]')}</p>}
    </>
  ),
  'reasoning': ReasoningItem,
  'tool': ToolCard,
  'context': ContextItem,
  'retry': RetryItem,
  'compaction': CompactionItem,
  'command': CommandItem,
  'turn-end': TurnEndItem,
  'gone': () => null,
}

function PlainItem({ item }: ItemProps<ItemKind>): VNode {
  return <p class="verbatim">{'text' in item && item.text}</p>
}

/** An item that cannot be drawn, such as Markdown nested too deep to lex, falls back to its text and spares the others. */
function ItemBox({ at, item, last }: IndexedItem & { last: boolean }): VNode {
  const [error] = useErrorBoundary() as [unknown, unknown]
  const Kind = (error ? PlainItem : COMPONENTS[item.kind]) as (props: ItemProps<ItemKind>) => VNode
  return (
    <div class={`item is-${item.kind}`} data-item={at}>
      <ItemIndex.Provider value={at}>
        <Kind item={item} last={last} />
      </ItemIndex.Provider>
    </div>
  )
}

export function Entry({ entry, last }: { entry: IndexedItem[]; last: boolean }): VNode {
  const sought = entry.some(({ at }) => at === target.value?.at)
  const [first] = entry as [IndexedItem]
  if (entry.length === 1) return <ItemBox {...first} last={last} />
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
    <div class="item">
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
        {entry.map(indexed => (
          <ItemBox key={indexed.at} {...indexed} last={false} />
        ))}
      </Fold>
    </div>
  )
}

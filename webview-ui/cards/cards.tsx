/** Draws the card that a tool declared for a call. */
import type { ComponentChildren, VNode } from 'preact'
import { countOf } from '../../src/view/card-text.ts'
import type { Card } from '../../src/view/shared.ts'
import type { Item } from '../../src/view/transcript/items.ts'
import { worded } from '../l10n.ts'
import { Highlighted } from '../markdown/code.tsx'
import { Input, List, Output } from './bodies.tsx'
import { CommandCard } from './command.tsx'
import { DelegationCard } from './delegation.tsx'
import { DiffCard } from './edit.tsx'
import { CardLink, Decision, Frame, Notes, Title, wentWrong, type CardProps } from './frame.tsx'

export function ToolCard({ item }: { item: Item<'tool'> }): VNode {
  const { card = { title: item.name } } = item
  if (item.status === 'done' && item.diffs?.length) return <DiffCard item={item} card={card} />
  if (card.body?.type === 'terminal') return <CommandCard item={item} card={card} terminal={card.body} />
  if (card.kind === 'delegate' || item.inner) return <DelegationCard item={item} card={card} />
  return <PlainCard item={item} card={card} />
}

function PlainCard({ item, card }: CardProps): VNode {
  const { kind, body } = card
  const list = body?.type === 'list' && !wentWrong(item) ? body : undefined
  const aside = (
    <>
      <CardLink card={card} />
      {list && <span class="dim fixed tally">{worded(countOf(list))}</span>}
      <Decision item={item} />
    </>
  )
  const input = inputOf(item, card)
  const hasOutput = !wentWrong(item) && Boolean(item.text || item.images?.length)
  const output = list?.items.length ? <List item={item} list={list} /> : hasOutput && <Output item={item} card={card} />
  // What is said about a plan belongs under it, and is as long.
  const notesInside = kind === 'switch_mode'
  return (
    <>
      <Frame
        item={item}
        card={card}
        class={kind === 'fetch' ? 'web' : ''}
        still={kind === 'ask' || kind === 'switch_mode'}
        title={<Title card={card} />}
        aside={aside}
        open={kind === 'ask'}
      >
        {(input || output) && (
          <>
            {input}
            {output}
            {notesInside && <Notes card={card} />}
          </>
        )}
      </Frame>
      {!notesInside && <Notes card={card} />}
    </>
  )
}

/** A card that says nothing of what the call does shows all its arguments. */
function inputOf(item: Item<'tool'>, card: Card): ComponentChildren {
  const { args } = item
  if (card.input) return <Input item={item} card={card} />
  if (typeof args === 'object' && (card.kind || card.body || !Object.keys(args ?? {}).length)) return undefined
  return (
    <pre class="output" tabIndex={0}>
      <Highlighted code={typeof args === 'string' ? args : JSON.stringify(args, null, 2)} language="json" />
    </pre>
  )
}

/** The card for a change to a file: its diff, with Keep and Undo while it waits for review. */
import type { VNode } from 'preact'
import type { FileDiff } from '../../src/view/diff.ts'
import { tell } from '../host.ts'
import { worded } from '../l10n.ts'
import { Counts } from '../ui/controls.tsx'
import { DiffLines } from '../ui/diff.tsx'
import { Fold } from '../ui/fold.tsx'
import { FileLink } from '../ui/links.tsx'
import { Decision, Notes, type CardProps } from './frame.tsx'

const OPEN_UP_TO_LINES = 30

export function DiffCards({ item, card }: CardProps): VNode {
  return (
    <>
      {item.diffs?.map((diff, at) => (
        <DiffCard key={diff.path} item={item} card={card} diff={diff} first={at === 0} />
      ))}
      <Notes card={card} />
    </>
  )
}

function DiffCard({ item, card, diff, first }: CardProps & { diff: FileDiff; first: boolean }): VNode {
  const line = diff.lines.find(({ sign }) => sign !== ' ')?.line
  const aside = (
    <>
      <span class="cut">
        <FileLink location={line ? { path: diff.path, line } : { path: diff.path }} />
      </span>
      <Counts {...diff} />
      <span class="grow" />
      {first && <Decision item={item} />}
    </>
  )
  return (
    <Fold
      name={diff.path}
      class="card boxed"
      icon={card.icon ?? 'edit'}
      title={worded(card.title)}
      aside={aside}
      open={item.verdict !== 'undo' && diff.lines.length <= OPEN_UP_TO_LINES}
    >
      <DiffLines
        diff={diff}
        onMore={() => {
          tell('openFile', { path: diff.path, line })
        }}
      />
    </Fold>
  )
}

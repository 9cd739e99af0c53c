/** The card for a change to files: its diffs, with Keep and Undo while it waits for review. */
import type { VNode } from 'preact'
import type { FileDiff } from '../../src/view/diff.ts'
import { tell } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { Counts } from '../ui/controls.tsx'
import { DiffLines } from '../ui/diff.tsx'
import { Fold } from '../ui/fold.tsx'
import { ChangedFile, FileName } from './files.tsx'
import { Decision, Notes, type CardProps } from './frame.tsx'

const OPEN_UP_TO_LINES = 30

const firstChange = ({ lines }: FileDiff): number | undefined => lines.find(({ sign }) => sign !== ' ')?.line

export function DiffCard({ item, card }: CardProps): VNode {
  const { diffs = [] } = item
  const only = diffs.length === 1 ? diffs[0] : undefined
  const sum = (count: (diff: FileDiff) => number): number => diffs.reduce((total, diff) => total + count(diff), 0)
  const lineCount = sum(({ lines }) => lines.length)
  const isShort = lineCount <= OPEN_UP_TO_LINES
  const aside = (
    <>
      {only ? (
        <FileName file={only} line={firstChange(only)} />
      ) : (
        <span class="cut">{t('{0} files', diffs.length)}</span>
      )}
      <Counts added={sum(({ added }) => added)} removed={sum(({ removed }) => removed)} />
      <span class="grow" />
      <Decision item={item} />
    </>
  )
  const each = diffs.map(diff => (
    <ChangedFile key={diff.path} file={diff} line={firstChange(diff)} open={isShort}>
      {diff.lines.length > 0 && <Lines diff={diff} />}
    </ChangedFile>
  ))
  return (
    <>
      <Fold
        class="card boxed"
        icon={card.icon ?? 'edit'}
        title={worded(card.title)}
        aside={aside}
        open={item.verdict !== 'undo' && (isShort || !only)}
      >
        {only ? lineCount > 0 && <Lines diff={only} /> : each}
      </Fold>
      <Notes card={card} />
    </>
  )
}

function Lines({ diff }: { diff: FileDiff }): VNode {
  return (
    <DiffLines
      diff={diff}
      onMore={() => {
        tell('openFile', { path: diff.path, line: firstChange(diff) })
      }}
    />
  )
}

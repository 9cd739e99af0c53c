/** The card for a change to a file: its diff, with Keep and Undo while it waits for review. */
import type { VNode } from 'preact'
import type { FileDiff } from '../../src/view/diff.ts'
import { tell } from '../host.ts'
import { t } from '../l10n.ts'
import { Counts } from '../ui/controls.tsx'
import { DiffLines } from '../ui/diff.tsx'
import { Fold } from '../ui/fold.tsx'
import { FileLink, linked } from '../ui/links.tsx'
import { Card, Decision, textField, type CardProps } from './frame.tsx'

const OPEN_UP_TO_LINES = 30

export function EditCard({ item }: CardProps): VNode {
  if (item.status === 'done' && item.diffs?.length) {
    // After its first line, a result tells of errors that the edit brought in. That there are none needs no telling.
    const remarks = item.text
      .split('\n')
      .slice(1)
      .filter(line => !line.startsWith('No new errors'))
      .join('\n')
      .trim()
    return (
      <>
        <DiffCards item={item} />
        {remarks && (
          <div class="reason dim verbatim" tabIndex={0}>
            {linked(remarks)}
          </div>
        )}
      </>
    )
  }
  const path = textField(item.args, 'file_path')
  return (
    <Card
      item={item}
      icon="edit"
      title={item.name === 'write' ? t('Write') : t('Edit')}
      aside={
        path && (
          <span class="cut">
            <FileLink place={{ path }} />
          </span>
        )
      }
    />
  )
}

export function DiffCards({ item }: CardProps): VNode {
  return (
    <>
      {item.status === 'done' &&
        item.diffs?.map((diff, at) => <DiffCard key={diff.path} item={item} diff={diff} first={at === 0} />)}
    </>
  )
}

function DiffCard({ item, diff, first }: CardProps & { diff: FileDiff; first: boolean }): VNode {
  const line = diff.lines.find(({ sign }) => sign !== ' ')?.line
  const aside = (
    <>
      <span class="cut">
        <FileLink place={line ? { path: diff.path, line } : { path: diff.path }} />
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
      icon="edit"
      title={item.name === 'write' ? t('Write') : t('Edit')}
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

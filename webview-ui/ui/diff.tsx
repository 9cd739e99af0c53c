/** The lines of a diff. */
import type { VNode } from 'preact'
import type { FileDiff } from '../../src/view/diff.ts'
import { t } from '../l10n.ts'
import { useHighlighter } from '../markdown/use-highlighter.ts'

export function DiffLines({ diff: { path, lines, clipped }, onMore }: { diff: FileDiff; onMore: () => void }): VNode {
  const coloured = useHighlighter(lines.map(({ text }) => text).join('\n'), path, ({ highlightDiff }) =>
    highlightDiff(lines, path),
  )
  return (
    <>
      <div class="diff" tabIndex={0}>
        <div>
          {lines.map(({ sign, text: plain, line }, at) => {
            const text = coloured?.[at] ?? plain
            const number = sign === '-' ? '' : line || ''
            if (sign === 'gap') return <hr />
            return sign === '+' ? (
              <ins data-line={number}>{text}</ins>
            ) : sign === '-' ? (
              <del data-line={number}>{text}</del>
            ) : (
              <span data-line={number}>{text}</span>
            )
          })}
        </div>
      </div>
      {clipped && (
        <button class="link more-output" onClick={onMore}>
          {t('There is more. Open it in the editor')}
        </button>
      )}
    </>
  )
}

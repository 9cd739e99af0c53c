/** The lines of a diff. */
import type { VNode } from 'preact'
import type { FileDiff } from '../../src/view/diff.ts'
import { t } from '../l10n.ts'
import { useHighlighter } from '../markdown/use-highlighter.ts'

const TAGS = { '+': 'ins', '-': 'del', ' ': 'span' } as const

export function DiffLines({ diff: { path, lines, clipped }, onMore }: { diff: FileDiff; onMore: () => void }): VNode {
  const coloured = useHighlighter(lines.map(({ text }) => text).join('\n'), path, ({ highlightDiff }) =>
    highlightDiff(lines, path),
  )
  return (
    <>
      <div class="diff" tabIndex={0}>
        <div>
          {lines.map(({ sign, text, line }, at) => {
            if (sign === 'gap') return <hr />
            const Line = TAGS[sign]
            return <Line data-line={sign === '-' ? '' : line}>{coloured?.[at] ?? text}</Line>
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

/** Code, coloured once it is finished and the highlighter has loaded. */
import type { VNode } from 'preact'
import { tell } from '../host.ts'
import { t } from '../l10n.ts'
import { CopyButton, IconButton } from '../ui/controls.tsx'
import { useHighlighter } from './use-highlighter.ts'

export function Highlighted({
  code,
  language,
  unfinished = false,
}: {
  code: string
  language: string
  unfinished?: boolean
}): VNode {
  const coloured = useHighlighter(code, unfinished ? '' : language, ({ highlightLines }) =>
    highlightLines(code, language).flatMap((line, at) => (at ? ['\n', ...line] : line)),
  )
  return <code>{coloured ?? code}</code>
}

export function CodeBlock(props: { code: string; language: string; unfinished: boolean }): VNode {
  return (
    <div class="code">
      <div class="bar">
        <span class="grow dim">{props.language}</span>
        <CopyButton text={() => props.code} />
        <IconButton
          icon="insert"
          label={t('Insert at cursor')}
          onClick={() => {
            tell('insert', { text: props.code })
          }}
        />
      </div>
      <pre tabIndex={0}>
        <Highlighted {...props} />
      </pre>
    </div>
  )
}

/** The card for a shell command: live output, then how it ended. */
import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { tell } from '../host.ts'
import { t } from '../l10n.ts'
import { Highlighted } from '../markdown/code.tsx'
import { CopyButton, IconButton } from '../ui/controls.tsx'
import { coloured } from './ansi.tsx'
import { splitResult } from './command-result.ts'
import { Card, Decision, field, MoreOutput, textField, wentWrong, type CardProps } from './frame.tsx'
import { tinted } from './tint.ts'

function Ending({ meta, stopped }: { meta: unknown; stopped: boolean }): VNode | null {
  if (stopped) return <span class="badge">{t('stopped')}</span>
  const code = field(meta, 'exitCode')
  const failure = field(meta, 'timedOut') ? t('timed out') : textField(meta, 'signal')
  if (!failure && !code && field(meta, 'jobId')) return <span class="badge">{t('in the background')}</span>
  if (!failure && typeof code !== 'number') return null
  return <span class={`badge ${failure || code ? 'bad' : 'good'}`}>{failure || t('exit {0}', code as number)}</span>
}

export function CommandCard({ item }: CardProps): VNode {
  const command = textField(item.args, 'command')
  const { output: text, stopped } = splitResult(wentWrong(item) ? '' : textField(item.meta, 'styled') || item.text)
  const output = useMemo(() => coloured(tinted(text)), [text])
  const aside = (
    <>
      <span class="grow" />
      <span class="on-hover">
        <CopyButton label={t('Copy the command')} text={() => command} />
        {text && (
          <IconButton
            icon="link-external"
            label={t('Open in terminal')}
            onClick={() => {
              tell('openTerminal', { callId: item.callId })
            }}
          />
        )}
      </span>
      <Decision item={item} />
      <Ending meta={item.meta} stopped={stopped} />
    </>
  )
  return (
    <Card
      item={item}
      class="boxed"
      icon="terminal"
      title={textField(item.args, 'description') || t('Run a command')}
      aside={aside}
      open={item.status !== 'waiting'}
    >
      {command && (
        <>
          <pre class={`command-line ${item.name}`} tabIndex={0}>
            <Highlighted code={command} language={item.name === 'bash' ? 'bash' : ''} />
          </pre>
          {text && (
            <div class="terminal" tabIndex={0}>
              <pre>{output}</pre>
            </div>
          )}
          <MoreOutput item={item} />
        </>
      )}
    </Card>
  )
}

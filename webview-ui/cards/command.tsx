/** The card for a command: live output, then how it ended. */
import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { endingOf } from '../../src/view/card-text.ts'
import type { Body } from '../../src/view/shared.ts'
import { tell } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { Highlighted } from '../markdown/code.tsx'
import { classes, CopyButton, Icon, IconButton } from '../ui/controls.tsx'
import { WebLink } from '../ui/links.tsx'
import { coloured } from './ansi.tsx'
import { CommandFiles } from './files.tsx'
import { Decision, Frame, inputText, MoreOutput, Notes, wentWrong, type CardProps } from './frame.tsx'
import { tinted } from './tint.ts'

export function CommandCard({ item, card, terminal }: CardProps & { terminal: Body<'terminal'> }): VNode {
  const command = card.input ? inputText(item, card) : worded(card.detail ?? '')
  const language = card.input?.language ?? 'bash'
  const text = wentWrong(item) && !item.cutOff ? '' : item.text.replace(/^(?:\r?\n)+/, '').trimEnd()
  const output = useMemo(() => coloured(tinted(text)), [text])
  const ending = endingOf(terminal)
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
      {ending && (
        <span class={classes('badge', ending.failed === true && 'bad', ending.failed === false && 'good')}>
          {worded(ending.text)}
        </span>
      )}
    </>
  )
  return (
    <>
      <Frame
        item={item}
        card={{ icon: 'terminal', ...card }}
        class="boxed"
        title={worded(card.caption ?? card.title)}
        aside={aside}
        open={item.status !== 'waiting' || Boolean(text)}
      >
        {(command || text || terminal.links) && (
          <>
            {command && (
              <pre class={classes('command-line', language === 'pwsh' && 'pwsh')} tabIndex={0}>
                <Highlighted code={command} language={language === 'pwsh' ? '' : language} />
              </pre>
            )}
            {text && (
              <div class="terminal" tabIndex={0}>
                <pre>{output}</pre>
              </div>
            )}
            <MoreOutput item={item} />
            {item.changes && <CommandFiles {...item.changes} />}
            {terminal.links?.map(url => (
              <p class="address">
                <Icon name="globe" />
                <span class="cut">
                  <WebLink url={url} />
                </span>
              </p>
            ))}
          </>
        )}
      </Frame>
      <Notes card={card} />
    </>
  )
}

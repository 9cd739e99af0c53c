/** What the user said, with the ways to go back to it. */
import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { promptParts, type PromptPart } from '../../src/view/markdown.ts'
import { focusComposer, putBack } from '../composer/draft.ts'
import { attempt, tell } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { CodeBlock } from '../markdown/code.tsx'
import { usePanel, type ItemProps } from '../model.ts'
import { Button, classes, CopyButton, Icon, IconButton, Notice } from '../ui/controls.tsx'
import { useOpen } from '../ui/fold.tsx'
import { linked } from '../ui/links.tsx'
import { Attached } from '../ui/said.tsx'
import { autoFocus, TextBox } from '../ui/text-box.tsx'

const LONG_CHARS = 1200
const LONG_LINES = 14

export function PromptItem({ item }: ItemProps<'prompt'>): VNode {
  const [edited, setEdited] = useState<string>()
  const [whole, toggle] = useOpen('whole')
  const readOnly = usePanel('readOnly')
  const { seq, text, blocked } = item
  if (edited !== undefined) {
    const cancel = (): void => {
      setEdited(undefined)
    }
    const resend = (): void => {
      if (edited.trim()) tell('resend', { seq, text: edited })
    }
    return (
      <div class="prompt-edit">
        <TextBox
          label={t('Edit prompt')}
          value={edited}
          onChange={setEdited}
          onEnter={resend}
          onEscape={cancel}
          boxRef={autoFocus}
        />
        <Attached {...item} />
        <div class="actions">
          <span class="dim grow">{t('Goes on in a fork. This session and your files stay as they are.')}</span>
          <Button primary onClick={resend}>
            {t('Resend')}
          </Button>
          <Button onClick={cancel}>{t('Cancel')}</Button>
        </div>
      </div>
    )
  }
  const long = text.length > LONG_CHARS || text.split('\n').length > LONG_LINES
  return (
    <div class="prompt">
      <h2 class="unseen">{t('You')}</h2>
      <div class="bubble">
        {text && <div class={classes('verbatim', long && !whole && 'clamped')}>{promptParts(text).map(drawPart)}</div>}
        {long && (
          <button class="link" onClick={toggle}>
            {whole ? t('Show less') : t('Show more')}
          </button>
        )}
        <Attached {...item} />
        {item.imageLeftOut && (
          <p class="left-out">
            <Icon name="warning" /> {t('Image not sent: {0}.', worded(item.imageLeftOut))}
          </p>
        )}
      </div>
      <div class="on-hover">
        <CopyButton text={() => text} />
        {item.entered && !readOnly && (
          <>
            <IconButton
              icon="edit"
              label={t('Edit and resend')}
              onClick={() => {
                setEdited(text)
              }}
            />
            <IconButton
              icon="repo-forked"
              label={t('Fork before this prompt')}
              onClick={() => {
                tell('forkBefore', { seq })
              }}
            />
            <IconButton
              icon="history"
              label={t('Rewind to here')}
              onClick={() => {
                tell('rewind', { seq })
              }}
            />
          </>
        )}
      </div>
      {blocked && (
        <Notice
          tone="warning"
          icon="circle-slash"
          actions={
            !readOnly && (
              <Button small onClick={() => void takeBack(blocked.messageId)}>
                {t('Edit the message')}
              </Button>
            )
          }
        >
          <strong>{t('A hook kept this message from the model.')}</strong>{' '}
          <span class="verbatim">{worded(blocked.reason)}</span>
        </Notice>
      )}
    </div>
  )
}

function drawPart(part: PromptPart): ComponentChildren {
  if (part.kind === 'fence') return <CodeBlock code={part.text} language={part.language} unfinished={false} />
  return part.kind === 'code' ? <code>{linked(part.text)}</code> : linked(part.text)
}

async function takeBack(messageId: string): Promise<void> {
  const unsent = await attempt('unsent', { messageId })
  if (unsent) putBack(unsent)
  focusComposer()
}

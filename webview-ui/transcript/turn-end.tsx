/** How a turn ended, what to do about it, and what it used. */
import type { VNode } from 'preact'
import { useContext } from 'preact/hooks'
import { loggedWording } from '../../src/view/shared.ts'
import type { Item } from '../../src/view/transcript/items.ts'
import { runCommand } from '../composer/draft.ts'
import { action, tell } from '../host.ts'
import { formatDuration, t, worded } from '../l10n.ts'
import { loaded, usePanel, type ItemProps } from '../model.ts'
import { Button, classes, CopyButton, Figures, IconButton, Notice } from '../ui/controls.tsx'
import { Fold, ItemIndex } from '../ui/fold.tsx'
import { usageParts } from '../ui/usage.ts'

const KEY_FAILURES = ['MISSING_CREDENTIAL', 'INVALID_CREDENTIAL', 'AUTH']

export function TurnEndItem({ item, last }: ItemProps<'turn-end'>): VNode {
  const at = useContext(ItemIndex)
  const running = usePanel('running')
  const readOnly = usePanel('readOnly')
  const { seq, turn, steps, ms, usage, reason, models, solved } = item
  const reply = (): string => {
    const before = loaded.value.items.slice(0, at - loaded.value.from)
    return before
      .slice(before.findLastIndex(({ kind }) => kind === 'turn-end') + 1)
      .flatMap(item => (item.kind === 'text' ? item.text : []))
      .join('\n\n')
  }
  return (
    <>
      {solved && reason.kind === 'error' ? (
        <Fold class="quiet" icon="warning" title={t('This turn failed')}>
          <p>{worded(loggedWording(reason.error.message, reason.error.shown))}</p>
        </Fold>
      ) : (
        <Outcome reason={reason} actionable={last && !running && !readOnly} />
      )}
      <div class={classes('turn-foot', !last && 'on-hover')}>
        <CopyButton label={t('Copy the reply')} text={reply} />
        <IconButton
          icon="repo-forked"
          label={t('Fork after this turn')}
          onClick={() => {
            tell('fork', { seq })
          }}
        />
        {steps > 0 && (
          <IconButton
            icon="inspect"
            label={t('Inspect request')}
            onClick={() => {
              tell('inspect', { turn, step: steps })
            }}
          />
        )}
        <Figures parts={[...models, formatDuration(ms), ...usageParts(usage)]} />
      </div>
    </>
  )
}

function Outcome({ reason, actionable }: { reason: Item<'turn-end'>['reason']; actionable: boolean }): VNode | null {
  const resume = (label: string, primary = true): VNode | false =>
    actionable && (
      <Button
        small
        primary={primary}
        onClick={() => {
          tell('resume', {})
        }}
      >
        {label}
      </Button>
    )
  switch (reason.kind) {
    case 'completed':
      return null
    case 'max-tokens':
      return (
        <Notice tone="warning" actions={resume(t('Continue'))}>
          {t("The reply reached the model's output limit and was cut off.")}
        </Notice>
      )
    case 'blocked':
      return (
        <Notice tone="warning" actions={resume(t('Continue'))}>
          {t('A hook or a limit ended this turn.')}
        </Notice>
      )
    case 'interrupted':
      return <Interrupted actions={resume(t('Continue'))} />
    case 'aborted':
      if (reason.reason.kind === 'disposed') return <Interrupted actions={resume(t('Continue'))} />
      return (
        <Notice tone="info" icon="stop-circle" actions={resume(t('Continue'), false)}>
          {reason.reason.kind === 'hook' ? t('Stopped by a hook: {0}', reason.reason.reason) : t('Stopped.')}
        </Notice>
      )
    case 'error': {
      const { code } = reason.error
      const message = worded(loggedWording(reason.error.message, reason.error.shown))
      if (code === 'REPLAY_ENDED')
        return (
          <Notice
            tone="info"
            actions={
              actionable && (
                <Button small primary onClick={action('newSession')}>
                  {t('Start a real session')}
                </Button>
              )
            }
          >
            {message}
          </Notice>
        )
      const needsKey = KEY_FAILURES.includes(code)
      const badSettings = code === 'INVALID_SETTINGS'
      const tooLong = code === 'CONTEXT_WINDOW_EXCEEDED'
      const actions = actionable && (
        <>
          {needsKey && (
            <Button small primary onClick={action(code === 'MISSING_CREDENTIAL' ? 'setApiKey' : 'replaceApiKey')}>
              {t('Set API key')}
            </Button>
          )}
          {badSettings && (
            <Button small primary onClick={action('openModelSettings')}>
              {t('Open model settings')}
            </Button>
          )}
          {tooLong && (
            <Button small primary onClick={runCommand('/compact')}>
              {t('Compact')}
            </Button>
          )}
          {resume(t('Try again'), !needsKey && !tooLong && !badSettings)}
          {code === 'UNKNOWN' ? (
            <Button small onClick={action('showLog')}>
              {t('Show log')}
            </Button>
          ) : (
            <Button small onClick={action('selectModel')}>
              {t('Select model')}
            </Button>
          )}
        </>
      )
      return (
        <Notice tone="error" actions={actions}>
          {message.replace(t('Run "Reins: Set API key" from the Command Palette, then send your message again.'), '')}
        </Notice>
      )
    }
    default:
      return null
  }
}

function Interrupted({ actions }: { actions: VNode | false }): VNode {
  return (
    <Notice tone="warning" icon="debug-disconnect" actions={actions}>
      {t('This turn was interrupted before it ended.')}
    </Notice>
  )
}

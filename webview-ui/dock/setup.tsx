/** What stands in the way of a session, each with the button that mends it. */
import type { VNode } from 'preact'
import type { ReadOnly } from '../../src/view/state.ts'
import { heldBack } from '../composer/draft.ts'
import { action, failure, tell } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { sessionId, usePanel } from '../model.ts'
import { Button, IconButton, Notice } from '../ui/controls.tsx'
import { Fold } from '../ui/fold.tsx'
import { linked } from '../ui/links.tsx'

export function SetupStrip(): VNode {
  const readOnly = usePanel('readOnly')
  const model = usePanel('model')
  const workspace = usePanel('workspace')
  const noSandbox = usePanel('noSandbox')
  const brokenSkills = usePanel('brokenSkills') ?? []
  const permissions = usePanel('permissions')
  const started = sessionId.value !== null
  const tried = heldBack.value
  if (readOnly) return <ReadOnlyNotice {...readOnly} />
  return (
    <>
      {model?.usable === false && (started || tried) && (
        <Notice
          tone={tried ? 'error' : 'warning'}
          icon="key"
          actions={
            started && (
              <>
                <Button small primary onClick={action('setApiKey')}>
                  {t('Set API key')}
                </Button>
                <Button small onClick={action('selectModel')}>
                  {t('Select model')}
                </Button>
              </>
            )
          }
        >
          {started
            ? t('{0} has no API key. Set one, or choose another model.', model.label)
            : t('No model is set up yet. Set an API key, then send again: your text is kept.')}
        </Notice>
      )}
      {model?.scripted && (
        <Notice tone="info" icon="play-circle">
          {t('Scripted demo: the replies are fixed, but the tools and the review are real.')}{' '}
          <button class="link" onClick={action('newSession')}>
            {t('Start a real session')}
          </button>
        </Notice>
      )}
      {workspace?.hasFolder === false && (
        <Notice
          tone="info"
          icon="folder"
          actions={
            <Button small onClick={action('openFolder')}>
              {t('Open Folder')}
            </Button>
          }
        >
          {t('No folder is open, so Reins has no project to work on. It can still answer questions.')}
        </Notice>
      )}
      {workspace?.trusted === false && (
        <Notice
          tone="warning"
          icon="workspace-untrusted"
          actions={
            <Button small onClick={action('manageTrust')}>
              {t('Manage Workspace Trust')}
            </Button>
          }
        >
          {t(
            'This workspace is not trusted, so Reins only reads and answers. Trust it to let Reins edit files and run commands.',
          )}
        </Notice>
      )}
      {brokenSkills.length > 0 && (
        <Fold
          name="skills"
          class="strip quiet"
          icon="warning"
          title={t('Skills or prompts that cannot be read: {0}', brokenSkills.length)}
        >
          {brokenSkills.map(reason => (
            <p key={reason} class="verbatim">
              {linked(reason)}
            </p>
          ))}
        </Fold>
      )}
      {noSandbox && workspace?.trusted && permissions !== 'danger-full-access' && (
        <Fold
          name="sandbox"
          class="strip quiet"
          icon="shield"
          title={t('No sandbox here, so commands need your approval')}
        >
          <p>{worded(noSandbox)}</p>
        </Fold>
      )}
    </>
  )
}

function ReadOnlyNotice({ why, detail }: ReadOnly): VNode {
  switch (why) {
    case 'damaged':
      return (
        <Notice
          tone="warning"
          actions={
            <Button small primary onClick={action('copySession')}>
              {t('Continue in a copy')}
            </Button>
          }
        >
          {t('This session is read-only.')} {worded(detail)}
        </Notice>
      )
    case 'locked':
      return (
        <Notice tone="info" icon="lock">
          {t('This session is running in {0}. You can watch it here, and write once that turn ends.', worded(detail))}
        </Notice>
      )
    case 'unreadable':
      return (
        <Notice
          tone="error"
          actions={
            <Button small onClick={action('newSession')}>
              {t('New Session')}
            </Button>
          }
        >
          {t('This session could not be opened.')} {worded(detail)}
        </Notice>
      )
    case 'subagent': {
      const parent = typeof detail === 'string' && detail && (
        <Button
          small
          onClick={() => {
            tell('openSession', { sessionId: detail })
          }}
        >
          {t('Open its parent')}
        </Button>
      )
      return (
        <Notice tone="info" icon="type-hierarchy-sub" actions={parent}>
          {t("This is a subagent's session. Its parent directs it.")}
        </Notice>
      )
    }
  }
}

export function FailureStrip(): VNode | null {
  const message = failure.value
  if (!message) return null
  return (
    <Notice tone="error">
      <span class="dismiss">
        <IconButton
          icon="close"
          label={t('Dismiss')}
          onClick={() => {
            failure.value = undefined
          }}
        />
      </span>
      {worded(message)}
    </Notice>
  )
}

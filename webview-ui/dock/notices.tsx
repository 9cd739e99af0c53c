/** Notices above the box: news that a notification of VS Code would lay over it, and that the session is archived. */
import type { VNode } from 'preact'
import { action, tell } from '../host.ts'
import { t } from '../l10n.ts'
import { told, usePanel } from '../model.ts'
import { Button, Icon, IconButton, Notice } from '../ui/controls.tsx'

const answer = (choice?: string) => (): void => {
  told.value = undefined
  tell('answerNotice', { choice })
}

export function ToldStrip(): VNode | null {
  if (!told.value) return null
  const { text, choices } = told.value
  return (
    <div class="strip head told" role="status">
      <Icon name="info" />
      <span class="grow">{text}</span>
      {choices.map(choice => (
        <Button small onClick={answer(choice)}>
          {choice}
        </Button>
      ))}
      <IconButton icon="close" label={t('Dismiss')} onClick={answer()} />
    </div>
  )
}

export function ArchivedStrip(): VNode | null {
  if (!usePanel('archived')) return null
  const restore = (
    <Button small onClick={action('unarchiveSession')}>
      {t('Unarchive session')}
    </Button>
  )
  return (
    <Notice tone="info" icon="archive" actions={restore}>
      {t('This session is archived, so lists and search leave it out.')}
    </Notice>
  )
}

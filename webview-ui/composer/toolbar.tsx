/** The bar under the box: model, effort, permissions, plan mode, the context meter, and Send or Stop. */
import type { VNode } from 'preact'
import { action, tell } from '../host.ts'
import { t } from '../l10n.ts'
import { canStop, usePanel } from '../model.ts'
import { Icon, IconButton } from '../ui/controls.tsx'
import { pickFiles } from './attach.ts'
import { sendDraft } from './draft.ts'
import { ModelMenus, PermissionsMenu } from './menus.tsx'
import { Meter } from './meter.tsx'

export function Toolbar({ empty, onMention }: { empty: boolean; onMention: () => void }): VNode {
  const plan = usePanel('plan')
  const running = usePanel('running')
  const readOnly = usePanel('readOnly')
  return (
    <fieldset class="toolbar" disabled={Boolean(readOnly)}>
      <IconButton icon="attach" label={t('Attach files or images')} onClick={pickFiles} />
      <span class="mention">
        <IconButton icon="mention" label={t('Add context')} onClick={onMention} />
      </span>
      <ModelMenus />
      <PermissionsMenu />
      {typeof plan === 'boolean' && (
        <button
          class="picker with-icon"
          aria-pressed={plan}
          aria-label={t('Plan mode')}
          title={t('Plan mode')}
          onClick={() => {
            tell('setPlan', { active: !plan })
          }}
        >
          <Icon name="tasklist" />
          <span class="cut">{t('Plan')}</span>
        </button>
      )}
      <span class="grow" />
      <Meter />
      {canStop.value && <button class="halt" aria-label={t('Stop')} title={t('Stop (Esc)')} onClick={action('stop')} />}
      {(!running || !empty) && (
        <span class="send">
          <IconButton
            icon="arrow-up"
            label={running ? t('Queue') : t('Send')}
            disabled={empty}
            onClick={() => void sendDraft(false)}
          />
        </span>
      )}
    </fieldset>
  )
}

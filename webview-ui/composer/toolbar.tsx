/** The bar under the box: model, effort, permissions, plan mode, the context meter, and Send or Stop. */
import type { VNode } from 'preact'
import { action, tell } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { usePanel } from '../model.ts'
import { Icon, IconButton } from '../ui/controls.tsx'
import { sendDraft } from './draft.ts'
import { Meter } from './meter.tsx'

function Picker({
  icon,
  name,
  value,
  tone = '',
  onClick,
}: {
  icon?: string
  name: string
  value: string
  tone?: string
  onClick: () => void
}): VNode {
  const label = `${name}: ${value}`
  return (
    <button class={`picker ${icon ? 'with-icon' : ''} ${tone}`} aria-label={label} title={label} onClick={onClick}>
      {icon && <Icon name={icon} />}
      <span class="cut">{value}</span>
    </button>
  )
}

export function Toolbar({ empty, onMention }: { empty: boolean; onMention: () => void }): VNode {
  const model = usePanel('model')
  const permissions = usePanel('permissions')
  const plan = usePanel('plan')
  const running = usePanel('running')
  const readOnly = usePanel('readOnly')
  const delegating = Boolean(usePanel('children')?.length)
  const presets = {
    'read-only': ['eye', t('Read only')],
    'workspace-write': ['shield', t('Workspace write')],
    'danger-full-access': ['unlock', t('Full access')],
  } as const
  const [presetIcon, presetName] = presets[permissions ?? 'read-only']
  return (
    <fieldset class="toolbar" disabled={Boolean(readOnly)}>
      <IconButton icon="mention" label={t('Add context')} onClick={onMention} />
      {model && (
        <Picker
          name={t('Model')}
          value={model.usable ? model.label : t('Not set up')}
          onClick={action(model.usable ? 'selectModel' : 'setApiKey')}
        />
      )}
      {model?.usable && model.hasEfforts && (
        <Picker
          icon="lightbulb"
          name={t('Effort')}
          value={model.effort ? worded(model.effort) : t('default')}
          onClick={action('selectEffort')}
        />
      )}
      {permissions && (
        <Picker
          icon={presetIcon}
          name={t('Permissions')}
          value={presetName}
          tone={permissions === 'danger-full-access' ? 'risky' : ''}
          onClick={action('selectPermissions')}
        />
      )}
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
      {(running || delegating) && !readOnly && (
        <span class="halt">
          <IconButton icon="stop-circle" label={t('Stop')} onClick={action('stop')} />
        </span>
      )}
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

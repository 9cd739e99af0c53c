/** The menus for the model, its effort and the permissions. */
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { MenuItem } from '../../src/view/protocol.ts'
import { PERMISSION_PRESETS } from '../../src/view/shared.ts'
import { action, attempt } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { usePanel } from '../model.ts'
import { classes, Icon, IconButton } from '../ui/controls.tsx'
import { choose, MenuButton, MenuList, MenuRow } from '../ui/menu.tsx'
import { TextBox } from '../ui/text-box.tsx'

const PRESET_ICONS = { 'read-only': 'eye', 'workspace-write': 'shield', 'danger-full-access': 'unlock' }

interface Group {
  readonly label: string
  readonly items: readonly MenuItem[]
}

export function ModelMenus(): VNode | null {
  const model = usePanel('model')
  if (!model) return null
  if (!model.usable)
    return (
      <button class="picker" aria-label={`${t('Model')}: ${t('Not set up')}`} onClick={action('setApiKey')}>
        <span class="cut">{t('Not set up')}</span>
      </button>
    )
  return (
    <>
      <MenuButton class="models" name={t('Model')} value={model.label}>
        <Models />
      </MenuButton>
      {model.hasEfforts && (
        <MenuButton
          class="efforts"
          icon="lightbulb"
          name={t('Effort')}
          value={model.effort ? worded(model.effort) : t('default')}
        >
          <Efforts />
        </MenuButton>
      )}
    </>
  )
}

/** Each provider's models go on top as they arrive. */
function useModels(): { groups: readonly Group[]; loading: boolean } {
  const [groups, setGroups] = useState<readonly Group[]>([])
  const [loading, setLoading] = useState(true)
  const load = async (): Promise<void> => {
    const providers = (await attempt('providers', {})) ?? []
    const listing = providers.map(async ({ id, label }) => {
      const items = (await attempt('models', { provider: id })) ?? []
      setGroups(arrived => [{ label, items }, ...arrived])
    })
    await Promise.all(listing)
    setLoading(false)
  }
  useEffect(() => void load(), [])
  return { groups, loading }
}

function matching(groups: readonly Group[], query: string): Group[] {
  const words = query.toLowerCase().split(/\s+/)
  const narrowed = groups.map(({ label, items }) => ({
    label,
    items: items.filter(item => words.every(word => `${label} ${item.label}`.toLowerCase().includes(word))),
  }))
  return narrowed.filter(({ items }) => items.length)
}

function Models(): VNode {
  const { groups, loading } = useModels()
  const [query, setQuery] = useState('')
  const shown = matching(groups, query)
  const chooseFirst = (event: KeyboardEvent): void => {
    const first = shown[0]?.items[0]
    if (query && first) choose(first, event.currentTarget as Element)
  }
  return (
    <>
      {(loading || !shown.length) && (
        <p class="head dim">
          <Icon name={loading ? 'loading' : 'blank'} />
          {loading ? t('Loading') : t('No results')}
        </p>
      )}
      {shown.length > 0 && (
        <MenuList label={t('Model')}>
          {shown.map(({ label, items }) => (
            <div key={label} role="group" aria-label={label}>
              <div class="heading" aria-hidden="true">
                {label}
              </div>
              {items.map(item => (
                <MenuRow item={item} />
              ))}
            </div>
          ))}
        </MenuList>
      )}
      <footer>
        <TextBox
          label={t('Search models')}
          placeholder={t('Search models')}
          value={query}
          onChange={setQuery}
          onEnter={chooseFirst}
        />
        <IconButton icon="settings-gear" label={t('More models and providers…')} onClick={action('selectModel')} />
      </footer>
    </>
  )
}

function Efforts(): VNode {
  const [items, setItems] = useState<readonly MenuItem[]>()
  useEffect(() => void attempt('efforts', {}).then(setItems), [])
  return (
    <MenuList label={t('Effort')}>
      {items?.map(item => (
        <MenuRow item={item} />
      ))}
    </MenuList>
  )
}

export function PermissionsMenu(): VNode | null {
  const chosen = usePanel('permissions')
  const items = PERMISSION_PRESETS.map(({ id, label, description }) => ({
    icon: PRESET_ICONS[id],
    label: worded(label),
    detail: worded(description),
    current: id === chosen,
    choice: { command: 'selectPermissions', value: id } as const,
  }))
  const shown = items.find(({ current }) => current)
  if (!shown) return null
  return (
    <MenuButton
      class={classes(chosen === 'danger-full-access' && 'risky')}
      icon={shown.icon}
      name={t('Permissions')}
      value={shown.label}
    >
      <MenuList label={t('Permissions')}>
        {items.map(item => (
          <MenuRow item={item} />
        ))}
      </MenuList>
    </MenuButton>
  )
}

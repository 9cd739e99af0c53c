/** What will go with the message: the editor's selection, the draft's chips, and files that are still being read. */
import type { VNode } from 'preact'
import type { Chip } from '../../src/view/requests.ts'
import { t } from '../l10n.ts'
import { Icon, IconButton } from '../ui/controls.tsx'
import { Picture } from '../ui/said.tsx'
import { arriving, draft, focusComposer, offeredSelection, setDraft, spendSelection } from './draft.ts'
import { withoutChip } from './edits.ts'
import { CHIP_ICONS } from './suggestions.tsx'

function remove(chip: Chip): void {
  if (chip.kind === 'selection') spendSelection(offeredSelection.value?.key)
  else setDraft(withoutChip(draft.value, chip))
  focusComposer()
}

export function Chips(): VNode | null {
  const selected = offeredSelection.value
  const chips: Chip[] = [...draft.value.chips]
  if (selected) chips.unshift({ kind: 'selection', label: selected.label })
  if (!chips.length && !arriving.value.length) return null
  return (
    <div class="chips">
      {chips.map(chip => (
        <span class="chip" title={chip.label}>
          {chip.kind === 'image' ? (
            <Picture key={chip.image.attachmentId} image={chip.image} />
          ) : (
            <Icon name={CHIP_ICONS[chip.kind]} />
          )}
          <span class="cut">{chip.label}</span>
          <IconButton
            icon="close"
            label={t('Remove {0}', chip.label)}
            onClick={() => {
              remove(chip)
            }}
          />
        </span>
      ))}
      {arriving.value.map(({ name }) => (
        <span class="chip dim">
          <Icon name="loading" label={t('Loading')} />
          <span class="cut">{name}</span>
        </span>
      ))}
    </div>
  )
}

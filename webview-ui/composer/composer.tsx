/** The box in which the user writes, with its chips, suggestions and history. */
import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import type { Chip } from '../../src/view/requests.ts'
import { escapedForPattern } from '../../src/view/shared.ts'
import { STEER_KEY } from '../keys.ts'
import { t } from '../l10n.ts'
import { isBlank, usePanel } from '../model.ts'
import { Icon, IconButton } from '../ui/controls.tsx'
import { Picture } from '../ui/said.tsx'
import { TextBox } from '../ui/text-box.tsx'
import { pasteFiles } from './attach.ts'
import {
  addChips,
  composerBox,
  draft,
  focusComposer,
  history,
  saveNow,
  sendDraft,
  setDraft,
  spentSelection,
} from './draft.ts'
import { CHIP_ICONS, Suggestions, triggerAt, useSuggestions, type Suggestion, type Trigger } from './suggestions.tsx'
import { Toolbar } from './toolbar.tsx'

export function Composer(): VNode {
  const { text, chips } = draft.value
  const placeholder = usePlaceholder()
  const [typed, setTyped] = useState<{ text: string; trigger: Trigger | undefined }>()
  const [active, setActive] = useState(0)
  const trigger = typed?.text === text ? typed.trigger : undefined
  const { list, fresh } = useSuggestions(trigger)
  const recall = useHistory()

  const change = (value: string, caret: number): void => {
    setDraft({ ...draft.value, text: value })
    setTyped({ text: value, trigger: triggerAt(value, caret) })
    setActive(0)
  }
  const replace = (from: number, to: number, insert: string): void => {
    const box = composerBox.current as HTMLTextAreaElement
    box.focus()
    box.setRangeText(insert, from, to, 'end')
    change(box.value, box.selectionStart)
  }
  const pick = ({ insert, chip }: Suggestion): void => {
    if (trigger) replace(trigger.start, trigger.start + trigger.query.length + 1, insert)
    if (chip) addChips([chip])
  }
  const onKey = (event: KeyboardEvent, box: HTMLTextAreaElement): boolean => {
    const { key, shiftKey } = event
    const chosen = list[active]
    if (!chosen || shiftKey) return recall(event, box)
    // Enter on a command that is already spelt out runs it.
    if (key === 'Enter' && trigger?.sign === '/' && (!fresh || chosen.insert.trim() === text)) return false
    if (key === 'ArrowDown' || key === 'ArrowUp')
      setActive((active + (key === 'ArrowDown' ? 1 : -1) + list.length) % list.length)
    else if (key === 'Escape') setTyped(undefined)
    else if (key !== 'Enter' && key !== 'Tab') return false
    else if (fresh) pick(chosen)
    return true
  }
  const mention = (): void => {
    const { selectionStart, selectionEnd } = composerBox.current as HTMLTextAreaElement
    replace(selectionStart, selectionEnd, /\S/.test(text[selectionStart - 1] ?? '') ? ' @' : '@')
  }
  return (
    <div class="composer">
      {list.length > 0 && <Suggestions list={list} active={active} onPick={pick} />}
      <Chips chips={chips} />
      <TextBox
        class="message-box"
        label={t('Message')}
        placeholder={placeholder}
        value={text}
        boxRef={composerBox}
        aria-autocomplete="list"
        aria-controls={list.length ? 'suggestions' : undefined}
        aria-activedescendant={list.length ? `suggestion-${active}` : undefined}
        onChange={change}
        onKey={onKey}
        onPaste={pasteFiles}
        onEnter={({ ctrlKey, metaKey }) => void sendDraft(ctrlKey || metaKey)}
        onBlur={() => {
          saveNow()
          setTyped(undefined)
        }}
      />
      <Toolbar empty={!text.trim() && !chips.length} onMention={mention} />
    </div>
  )
}

function usePlaceholder(): string {
  const readOnly = usePanel('readOnly')
  const running = usePanel('running')
  const plan = usePanel('plan')
  if (readOnly) return t('Read-only')
  if (running) return t('Enter queues, {0} steers', STEER_KEY)
  if (plan) return t('Describe what to plan')
  return isBlank.value ? t('Describe a task') : t('Ask a follow-up')
}

/** Up at the start of the box and Down at its end walk through earlier prompts, and back to what was being typed. */
function useHistory(): (event: KeyboardEvent, box: HTMLTextAreaElement) => boolean {
  const walk = useRef({ back: 0, typed: '' })
  return ({ key, shiftKey, altKey, ctrlKey, metaKey }, { value, selectionStart, selectionEnd }) => {
    if (shiftKey || altKey || ctrlKey || metaKey || selectionStart !== selectionEnd) return false
    const prompts = history.value
    if (!walk.current.back || value !== prompts.at(-walk.current.back)) walk.current = { back: 0, typed: value }
    const atEnd = selectionStart === value.length
    let { back } = walk.current
    if (key === 'ArrowUp' && (selectionStart === 0 || (atEnd && back))) back++
    if (key === 'ArrowDown' && atEnd) back--
    if (back === walk.current.back || back < 0 || back > prompts.length) return false
    walk.current.back = back
    setDraft({ ...draft.value, text: back ? (prompts.at(-back) as string) : walk.current.typed })
    return true
  }
}

function Chips({ chips }: { chips: readonly Chip[] }): VNode | null {
  const selection = usePanel('selection')
  const selected = spentSelection.value !== selection?.key && selection
  if (!chips.length && !selected) return null
  const remove = (chip: Chip): void => {
    // Its mention would attach it again.
    const text = draft.value.text.replace(new RegExp(`@(${escapedForPattern(chip.label)})(?![\\w/-])`, 'g'), '$1')
    if (chip.kind === 'selection') spentSelection.value = selection?.key
    else setDraft({ text, chips: chips.filter(other => other !== chip) })
    focusComposer()
  }
  const shown: Chip[] = [...(selected ? [{ kind: 'selection', label: selected.label } as const] : []), ...chips]
  return (
    <div class="chips">
      {shown.map(chip => (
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
    </div>
  )
}

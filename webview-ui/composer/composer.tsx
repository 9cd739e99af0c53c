/** The box in which the user writes, with its chips, suggestions and history. */
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Draft } from '../../src/view/requests.ts'
import { STEER_KEY } from '../keys.ts'
import { t } from '../l10n.ts'
import { isBlank, usePanel } from '../model.ts'
import { TextBox } from '../ui/text-box.tsx'
import { pasteFiles } from './attach.ts'
import { Chips } from './chips.tsx'
import { addChips, arriving, composerBox, draft, history, saveNow, sendDraft, setDraft } from './draft.ts'
import { recall, withText } from './edits.ts'
import { Suggestions, triggerAt, useSuggestions, type Suggestion, type Trigger } from './suggestions.tsx'
import { Toolbar } from './toolbar.tsx'

export function Composer(): VNode {
  const { text, chips } = draft.value
  const placeholder = usePlaceholder()
  const [typed, setTyped] = useState<{ text: string; trigger: Trigger | undefined }>()
  const [active, setActive] = useState(0)
  const trigger = typed?.text === text ? typed.trigger : undefined
  const { list, fresh } = useSuggestions(trigger)

  const change = (value: string, caret: number): void => {
    setDraft(withText(draft.value, value))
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
    if (!chosen || shiftKey) return walkHistory(event, box)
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
      <Chips />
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
      <Toolbar empty={!text.trim() && !chips.length && !arriving.value.length} onMention={mention} />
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
function walkHistory(event: KeyboardEvent, { value, selectionStart, selectionEnd }: HTMLTextAreaElement): boolean {
  const { key, shiftKey, altKey, ctrlKey, metaKey } = event
  if (shiftKey || altKey || ctrlKey || metaKey || selectionStart !== selectionEnd) return false
  const back = draft.value.recalled?.back
  const atEnd = selectionStart === value.length
  const justRecalled = atEnd && back && value === history.value.at(-back)
  let next: Draft | undefined
  if (key === 'ArrowUp' && (selectionStart === 0 || justRecalled)) next = recall(draft.value, history.value, 1)
  if (key === 'ArrowDown' && atEnd) next = recall(draft.value, history.value, -1)
  if (next) setDraft(next)
  return Boolean(next)
}

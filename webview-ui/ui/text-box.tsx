/** The one text box. While an input method is composing, its keys are left alone, so Enter commits the text and sends nothing. */
import type { AriaAttributes, Ref, VNode } from 'preact'
import { focusInPage } from './focus.ts'

export interface TextBoxProps extends AriaAttributes {
  label: string
  value: string
  onChange: (value: string, caret: number) => void
  /** Shift+Enter makes a new line. Without this, so does Enter. */
  onEnter?: (event: KeyboardEvent) => void
  onEscape?: () => void
  /** Returns true if it has dealt with the key. */
  onKey?: (event: KeyboardEvent, box: HTMLTextAreaElement) => boolean
  onPaste?: (event: ClipboardEvent) => void
  onBlur?: () => void
  placeholder?: string
  class?: string
  boxRef?: Ref<HTMLTextAreaElement>
}

export function TextBox({
  label,
  onChange,
  onEnter,
  onEscape,
  onKey,
  boxRef = null,
  class: style = 'field',
  ...rest
}: TextBoxProps): VNode {
  const keyDown = (event: KeyboardEvent): void => {
    // Safari ends the composition before it reports the key that ended it, which has this code.
    if (event.isComposing || event.keyCode === 229) return
    let act: typeof onEnter = event.key === 'Escape' ? onEscape : undefined
    if (event.key === 'Enter' && !event.shiftKey) act = onEnter
    if (!onKey?.(event, event.currentTarget as HTMLTextAreaElement)) {
      if (!act) return
      act(event)
    }
    event.preventDefault()
    event.stopPropagation()
  }
  return (
    <textarea
      {...rest}
      ref={boxRef}
      class={style}
      rows={1}
      aria-label={label}
      onKeyDown={keyDown}
      onInput={({ currentTarget: box }) => {
        onChange(box.value, box.selectionStart)
      }}
    />
  )
}

/** A ref that focuses its box when it appears. */
export function autoFocus(box: HTMLTextAreaElement | null): void {
  if (!box) return
  focusInPage(box)
  box.setSelectionRange(box.value.length, box.value.length)
}

/** The keys that work anywhere in the page. */
import { tell } from './host.ts'
import { canStop, closeFind, openFind, overlay, sessionId } from './model.ts'

const IS_MAC = navigator.userAgent.includes('Mac')
export const STEER_KEY = IS_MAC ? '⌘Enter' : 'Ctrl+Enter'
const MODIFIERS = ['Shift', 'Control', 'Alt', 'Meta']
/** How long VS Code waits for the second key of a chord. */
const CHORD_MS = 5000

export function listenForKeys(): void {
  let chordEnds = 0
  addEventListener('blur', () => {
    chordEnds = 0
  })
  const beforeAll = (event: KeyboardEvent): void => {
    const { key, ctrlKey, metaKey, shiftKey, altKey, timeStamp } = event
    if (MODIFIERS.includes(key)) return
    // VS Code gets a copy of each key but cannot keep it from the page, so the second key of Ctrl+K Shift+X would be typed too.
    if (timeStamp < chordEnds) event.preventDefault()
    const withCommandKey = (IS_MAC ? metaKey : ctrlKey) && !shiftKey && !altKey && timeStamp >= chordEnds
    chordEnds = withCommandKey && key === 'k' ? timeStamp + CHORD_MS : 0
    if (!withCommandKey || key.toLowerCase() !== 'f' || !sessionId.value) return
    // Otherwise VS Code's own Find would take the focus.
    event.preventDefault()
    event.stopPropagation()
    openFind()
  }
  addEventListener('keydown', beforeAll, { capture: true })
  document.addEventListener('keydown', event => {
    if (event.key === 'Escape' && !event.isComposing && !event.repeat && !event.defaultPrevented) escape()
  })
}

/** Closes what is open. Only if nothing is does it stop the turn, and never from a field that holds an answer. */
function escape(): void {
  if (document.querySelector(':popover-open, dialog[open], .field:focus:not(.trajectory *), select:focus')) return
  if (overlay.value === 'find') closeFind()
  else if (overlay.value) overlay.value = undefined
  else if (canStop.value) tell('act', { action: 'stop' })
}

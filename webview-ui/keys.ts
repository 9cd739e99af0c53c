/** The keys that work anywhere in the page. */
import { overlay, sessionId } from './model.ts'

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
  addEventListener('keydown', event => {
    const { key, ctrlKey, metaKey, shiftKey, altKey, timeStamp } = event
    if (MODIFIERS.includes(key)) return
    // VS Code gets a copy of each key but cannot keep it from the page, so the second key of Ctrl+K Shift+X would be typed too.
    if (timeStamp < chordEnds) event.preventDefault()
    const withCommandKey = (IS_MAC ? metaKey : ctrlKey) && !shiftKey && !altKey && timeStamp >= chordEnds
    chordEnds = withCommandKey && key === 'k' ? timeStamp + CHORD_MS : 0
    if (withCommandKey && key === 'f' && sessionId.value && !overlay.value) overlay.value = 'find'
  })
}

/** The entry of the panel's page. */
import { render } from 'preact'
import type { Cue } from '../src/view/protocol.ts'
import { App } from './app.tsx'
import { compose, composerBox, focusComposer, history, restoreDraft } from './composer/draft.ts'
import { failure, listen, tell } from './host.ts'
import { listenForKeys } from './keys.ts'
import { applyChanges, following, overlay, reveal, rows, sessionId, state, target, toggled } from './model.ts'
import { passFocusOn } from './ui/focus.ts'

function follow(cue: Cue): void {
  if (cue.kind === 'trajectory') return overlay.set(overlay.value === 'trajectory' ? undefined : 'trajectory')
  if (cue.kind === 'find') return overlay.set('find')
  if (overlay.value === 'trajectory') overlay.set(undefined)
  if (cue.kind === 'reveal') void reveal(cue.at)
  else if (cue.kind === 'compose') compose(cue.draft, cue.send)
  else focusComposer()
}

listen(message => {
  switch (message.type) {
    case 'changes':
      return applyChanges(message.changes)
    case 'state':
      return state.set({ ...state.value, ...message.state })
    case 'cue':
      return follow(message.cue)
    case 'reset':
      if (message.sessionId !== sessionId.value) {
        for (const store of [overlay, failure]) store.set(undefined)
        toggled.set({})
      }
      sessionId.set(message.sessionId)
      rows.set(message.page)
      target.set(undefined)
      following.set(true)
      history.set(message.history)
      restoreDraft(message.draft, message.visit)
      // For the benchmark: the frame with these rows has been drawn.
      requestAnimationFrame(() => setTimeout(() => performance.mark('shown')))
  }
})

addEventListener('focus', () => {
  tell('focused', {})
})
passFocusOn(composerBox)
listenForKeys()
render(<App />, document.body)
performance.mark('ready')
tell('ready', {})

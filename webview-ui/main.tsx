/** The entry of the panel's page. */
import { render } from 'preact'
import type { Cue, HostMessage } from '../src/view/protocol.ts'
import { App } from './app.tsx'
import { compose, composerBox, focusComposer, history, restoreDraft } from './composer/draft.ts'
import { failure, listen, tell } from './host.ts'
import { listenForKeys } from './keys.ts'
import {
  applyChanges,
  following,
  openFind,
  overlay,
  reveal,
  loaded,
  sessionId,
  state,
  target,
  told,
  toggled,
} from './model.ts'
import { passFocusOn } from './ui/focus.ts'

function follow(cue: Cue): void {
  if (cue.kind === 'inform') told.value = cue
  else if (cue.kind === 'find') openFind()
  else if (overlay.value === 'trajectory') overlay.value = undefined
  else if (cue.kind === 'trajectory') overlay.value = cue.kind

  if (cue.kind === 'reveal') {
    void reveal({ at: cue.at })
    if (cue.query) openFind({ query: cue.query, at: cue.at })
  } else if (cue.kind === 'compose') {
    compose(cue.draft, cue.send)
  } else if (cue.kind === 'focus') {
    focusComposer()
  }
}

function reset(message: Extract<HostMessage, { type: 'reset' }>): void {
  if (message.sessionId !== sessionId.value) {
    overlay.value = undefined
    failure.value = undefined
    toggled.value = {}
    // Until the host sends this session's, its draft must not be compared with another's queue.
    const { queue: _stale, ...rest } = state.value
    state.value = rest
  }
  sessionId.value = message.sessionId
  loaded.value = message.page
  target.value = undefined
  following.value = true
  history.value = message.history
  restoreDraft(message.draft, message.visit)
  // For the benchmark: the frame with these items has been drawn.
  requestAnimationFrame(() => setTimeout(() => performance.mark('shown')))
}

listen(message => {
  if (message.type === 'changes') applyChanges(message.changes)
  else if (message.type === 'state') state.value = { ...state.value, ...message.state }
  else if (message.type === 'cue') follow(message.cue)
  else reset(message)
})

addEventListener('focus', () => {
  tell('focused', {})
})
passFocusOn(composerBox)
listenForKeys()
render(<App />, document.body)
performance.mark('ready')
tell('ready', {})

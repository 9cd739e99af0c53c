/** The page: a transcript or the New Session view, over the dock and the composer. */
import type { VNode } from 'preact'
import { Announcer } from './announcer.tsx'
import { Composer } from './composer/composer.tsx'
import { dropHandlers } from './composer/attach.ts'
import { Dock } from './dock/dock.tsx'
import { overlay, sessionId } from './model.ts'
import { Trajectory } from './trajectory/trajectory.tsx'
import { Find } from './transcript/find.tsx'
import { Transcript } from './transcript/transcript.tsx'

export function App(): VNode | null {
  const id = sessionId.value
  const shown = overlay.value
  if (id === undefined) return null
  return (
    <main class="app" {...dropHandlers}>
      {shown === 'find' && <Find />}
      {shown === 'trajectory' ? <Trajectory key={id} /> : <Transcript key={id} />}
      <div class="foot column">
        <Dock />
        <Composer />
      </div>
      <Announcer />
    </main>
  )
}

/** The strips between the transcript and the composer. To add one, write a component that returns null when it has nothing to say, and list it here. */
import type { VNode } from 'preact'
import { AskStrip } from './ask.tsx'
import { ChangesStrip } from './changes.tsx'
import { GoalStrip, RemindersStrip, WorktreeStrip } from './commitments.tsx'
import { ArchivedStrip, ToldStrip } from './notices.tsx'
import { JobsStrip, TodoStrip } from './progress.tsx'
import { QueueStrip } from './queue.tsx'
import { FailureStrip, SetupStrip } from './setup.tsx'

const STRIPS = [
  SetupStrip,
  ArchivedStrip,
  ToldStrip,
  WorktreeStrip,
  GoalStrip,
  RemindersStrip,
  TodoStrip,
  JobsStrip,
  ChangesStrip,
  QueueStrip,
  AskStrip,
  FailureStrip,
]

export function Dock(): VNode {
  return (
    <div class="dock">
      {STRIPS.map(Strip => (
        <Strip />
      ))}
    </div>
  )
}

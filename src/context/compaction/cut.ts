/** Where the history may be cut: never between a tool call and its result. */
import { messageOfEvent, type SurfaceEvent } from '../../session/events.ts'
import { toolCallsOf } from '../../session/messages.ts'
import { estimateMessage } from '../usage/estimate.ts'

/** The positions, from 0 to the surface's length, at which no call is waiting for its result. */
export function balancedCuts(surface: readonly SurfaceEvent[]): number[] {
  const cuts = [0]
  let waiting = 0
  surface.forEach((event, at) => {
    // A call that is still unanswered when another message comes never will be, and must not pin all that follows.
    if (event.type === 'tool/result') waiting = Math.max(0, waiting - 1)
    else waiting = event.type === 'assistant/message' ? toolCallsOf(event.data.message.content).length : 0
    if (!waiting && surface[at + 1]?.type !== 'tool/result') cuts.push(at + 1)
  })
  return cuts
}

/** The latest cut that keeps at least `keepTokens`, and always the newest exchange. */
export function findCut(surface: readonly SurfaceEvent[], keepTokens: number): number {
  let at = surface.length
  let kept = 0
  for (const event of surface.toReversed()) {
    if (kept > keepTokens) break
    kept += estimateMessage(messageOfEvent(event))
    at--
  }
  // A prompt stays with the context that entered behind it.
  while (isContext(surface[at]) && surface[at - 1]?.type === 'user/message' && surface[at - 1]?.surfaceOp === 'append')
    at--
  return balancedCuts(surface).findLast(cut => cut <= at) ?? 0
}

function isContext(event: SurfaceEvent | undefined): boolean {
  return event?.type === 'user/message' && !isPrompt(event)
}

export function isPrompt(event: SurfaceEvent | undefined): boolean {
  return event?.type === 'user/message' && event.data.source.kind === 'user'
}

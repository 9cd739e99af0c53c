/** The projection behind a session's line in a list. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/questions/service.ts'
import type {} from '../../agent/service.ts'
import type { TurnEndReason } from '../../session/events.ts'
import type { SessionHeader } from '../../session/header.ts'
import type { ProjectionDefinition } from '../../session/projections/service.ts'
import type {} from '../../storage/service.ts'
import { cleanTitle, fallbackTitle, humanText, SHIPPED_LIMITS } from '../title/text.ts'
import type { SessionStatus, SessionSummary } from './service.ts'

export const MALFORMED = 'The log holds a malformed event.'

const MAX_SHOWN_BYTES = 400

const Activity = z.object({
  title: z.string(),
  turns: z.number(),
  /** When something was last said, or a turn began or ended; 0 in a blank session. */
  activeAt: z.number(),
  turn: z.enum(['done', 'failed', 'open']),
  /** Approvals and questions that the open turn waits for. */
  asking: z.number(),
})
export type Activity = Readonly<z.output<typeof Activity>>

declare module '../../session/projections/service.ts' {
  interface ProjectionMap {
    activity: Activity
  }
}

export const activityProjection = {
  key: 'activity',
  schema: Activity,
  // The search index holds this state too, so its version goes up with this one.
  stateVersion: 2,
  events: [
    'session/title',
    'user/message',
    'turn/start',
    'turn/end',
    'approval/asked',
    'approval/decided',
    'reins/question-asked',
    'reins/question-closed',
  ],
  init: (): Activity => ({ title: '', turns: 0, activeAt: 0, turn: 'done', asking: 0 }),
  apply(state, event) {
    // A log may come from anywhere, and need not have a title or a clean one.
    switch (event.type) {
      case 'session/title':
        return { ...state, title: cleanTitle(event.data.title, MAX_SHOWN_BYTES) }
      case 'user/message':
        if (state.title && state.activeAt) return state
        return {
          ...state,
          title: state.title || fallbackTitle(humanText(event), SHIPPED_LIMITS),
          activeAt: event.time || 1,
        }
      case 'turn/start':
        return { ...state, turns: state.turns + 1, activeAt: event.time || 1, turn: 'open', asking: 0 }
      case 'turn/end':
        return { ...state, activeAt: event.time || 1, turn: isFailure(event.data.reason) ? 'failed' : 'done' }
      case 'approval/asked':
      case 'reins/question-asked':
        return { ...state, asking: state.asking + 1 }
      case 'approval/decided':
      case 'reins/question-closed':
        return { ...state, asking: Math.max(0, state.asking - 1) }
      default:
        return state
    }
  },
  view: state => state,
} satisfies ProjectionDefinition<Activity, Activity>

/** A turn cut off by closing its window needs the user as much as one whose process died. */
function isFailure(end: TurnEndReason): boolean {
  return (
    end.kind === 'error' || end.kind === 'interrupted' || (end.kind === 'aborted' && end.reason.kind === 'disposed')
  )
}

interface Folded {
  readonly header: SessionHeader
  readonly activity: Activity
  readonly damage?: string | undefined
}

/** Whether some process is working on the session. An open turn without one was cut off. */
export async function isRunning(ctx: Context, { header: { id }, activity }: Folded): Promise<boolean> {
  return (
    activity.turn === 'open' &&
    (ctx.get('agents')?.get(id)?.status === 'running' || (await ctx.sessionPersistence.writerOf(id)) !== undefined)
  )
}

export function summarise({ header, activity, damage }: Folded, running: boolean): SessionSummary {
  const { id, cwd, createdAt, parentSession, origin } = header
  const { title, turns, activeAt, turn, asking } = activity
  let status: SessionStatus = turn === 'done' ? 'idle' : 'failed'
  if (running) status = turn === 'open' && asking ? 'waiting' : 'running'
  return {
    id,
    title,
    cwd,
    createdAt,
    updatedAt: Math.max(createdAt, activeAt),
    parentSession,
    origin,
    turns,
    blank: !activeAt && !damage,
    status,
    damage,
  }
}

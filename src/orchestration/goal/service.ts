/**
 * `ctx.goals`: one objective a session, which the agent keeps working on, round after round.
 *
 * Each change is synchronous and logged whole; the caller holds the session. A change throws `GOAL_NONE`, `GOAL_EXISTS`,
 * `GOAL_STALE`, `GOAL_PHASE` or `GOAL_SPENT`, and then logs nothing.
 */
import type { Agent } from '../../agent/service.ts'
import type { Goal } from '../../session/events.ts'
import { sessionFold } from '../../session/fold.ts'
import type { Session } from '../../session/session.ts'

export interface GoalState {
  readonly goal: Readonly<Goal>
  readonly roundsStarted: number
  readonly createdAt: number
}

/** A change names the revision that it was decided on, and is refused if the goal has moved on. */
export interface GoalRef {
  readonly id: string
  readonly revision: number
}

/** Rounds run only after `create` or `resume` in this process, so a restored goal waits for the user. */
export interface Goals {
  get(session: Session): GoalState | undefined
  /** Whether another round follows by itself, as opposed to waiting for `resume`. */
  isArmed(agent: Agent): boolean
  create(agent: Agent, objective: string, maxGoalRounds?: number): Goal
  edit(
    agent: Agent,
    ref: GoalRef,
    change: { readonly objective?: string | undefined; readonly maxGoalRounds?: number | undefined },
  ): Goal
  pause(agent: Agent, ref: GoalRef): Goal
  resume(agent: Agent, ref: GoalRef): Goal
  complete(agent: Agent, ref: GoalRef): Goal
  block(agent: Agent, ref: GoalRef, reason: NonNullable<Goal['blockedReason']>): Goal
  clear(agent: Agent, ref: GoalRef): void
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    goals: Goals
  }
}

export const goalOf: (session: Session) => GoalState | undefined = sessionFold<GoalState | undefined>(
  () => undefined,
  (state, event) => {
    if (event.type === 'goal/change') return event.data.operation === 'clear' ? undefined : event.data
    if (event.type !== 'user/message') return state
    const { source } = event.data
    if (source.kind !== 'goal' || source.goalId !== state?.goal.id) return state
    return { ...state, roundsStarted: source.round }
  },
)

/** A goal's changes, each logged whole, and the message that starts its next round. */
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { translatable } from '../../base/phrase.ts'
import type { Goal } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import { newId, userMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { goalOf, type GoalRef, type Goals, type GoalState } from './service.ts'

const MAX_ROUNDS = 256
const STAMP = { kind: 'goal/change', version: 1 } as const

type Operation = 'edit' | 'pause' | 'resume' | 'complete' | 'block'
const ALLOWED_FROM: Record<Operation, readonly Goal['phase'][]> = {
  edit: ['active', 'paused', 'blocked'],
  pause: ['active'],
  resume: ['active', 'paused', 'blocked'],
  complete: ['active', 'paused', 'blocked'],
  block: ['active'],
}

export class LoggedGoals implements Goals {
  readonly armed = new WeakSet<Agent>()

  get(session: Session): GoalState | undefined {
    return goalOf(session)
  }

  isArmed(agent: Agent): boolean {
    return this.armed.has(agent) && goalOf(agent.session)?.goal.phase === 'active'
  }

  create(agent: Agent, objective: string, maxGoalRounds: number = MAX_ROUNDS): Goal {
    const old = goalOf(agent.session)?.goal
    if (old && old.phase !== 'complete')
      throw new ToolError(
        'GOAL_EXISTS',
        `This session already has the goal "${old.objective}". Edit, complete or clear it first.`,
      )
    const goal: Goal = {
      id: `goal-${newId()}`,
      revision: 1,
      objective: objective.trim(),
      phase: 'active',
      maxGoalRounds,
    }
    const now = Date.now()
    agent.session.append('goal/change', {
      ...STAMP,
      operation: 'create',
      goal,
      roundsStarted: 0,
      createdAt: now,
      updatedAt: now,
    })
    this.armed.add(agent)
    return goal
  }

  edit(agent: Agent, ref: GoalRef, { objective, maxGoalRounds }: Parameters<Goals['edit']>[2]): Goal {
    return this.change(agent, ref, 'edit', defined({ objective: objective?.trim(), maxGoalRounds }))
  }

  pause(agent: Agent, ref: GoalRef): Goal {
    return this.change(agent, ref, 'pause', { phase: 'paused' })
  }

  resume(agent: Agent, ref: GoalRef): Goal {
    const { goal, roundsStarted } = this.current(agent, ref)
    if (roundsStarted >= goal.maxGoalRounds)
      throw new ToolError(
        'GOAL_SPENT',
        `The goal has used all its ${goal.maxGoalRounds} rounds. Clear it, and set a new one.`,
      )
    const resumed = this.change(agent, ref, 'resume', { phase: 'active' })
    this.armed.add(agent)
    return resumed
  }

  complete(agent: Agent, ref: GoalRef): Goal {
    return this.change(agent, ref, 'complete', { phase: 'complete' })
  }

  block(agent: Agent, ref: GoalRef, blockedReason: NonNullable<Goal['blockedReason']>): Goal {
    return this.change(agent, ref, 'block', { phase: 'blocked', blockedReason })
  }

  clear(agent: Agent, ref: GoalRef): void {
    const { id, revision } = this.current(agent, ref).goal
    agent.session.append('goal/change', {
      ...STAMP,
      operation: 'clear',
      cleared: { id, revision: revision + 1 },
      clearedAt: Date.now(),
    })
    dropQueuedRounds(agent)
  }

  /** Queues the next round if the goal wants one and nothing else is waiting. */
  advance(agent: Agent): void {
    const state = goalOf(agent.session)
    const { inbox } = agent
    if (!state || !this.isArmed(agent) || inbox.pending('next-turn').some(message => !inbox.isPaused(message))) return
    const { goal } = state
    const { id: goalId, revision, objective, maxGoalRounds } = goal
    const round = state.roundsStarted + 1
    if (round > maxGoalRounds)
      return void this.block(agent, goal, { code: 'round-limit', message: `It used all its ${maxGoalRounds} rounds.` })
    const text =
      `Goal, round ${round} of at most ${maxGoalRounds}:\n${objective}\n\nDo the next useful piece of work and verify it. Once the whole goal is shown to be met, call update_goal ` +
      `with {"goal_id": "${goalId}", "revision": ${revision}, "action": "complete"}. If only the user can clear the way, use the action "blocked" with a blocked_reason. Otherwise another round follows.`
    agent.followup(userMessage(text, { kind: 'goal', goalId, revision, round }))
  }

  private current(agent: Agent, { id, revision }: GoalRef): GoalState {
    const state = goalOf(agent.session)
    if (!state) throw new ToolError('GOAL_NONE', translatable('This session has no goal.'))
    if (state.goal.id !== id || state.goal.revision !== revision)
      throw new ToolError('GOAL_STALE', `The goal has changed. It is now ${JSON.stringify(state.goal)}`)
    return state
  }

  private change(agent: Agent, ref: GoalRef, operation: Operation, fields: Partial<Goal>): Goal {
    const { goal: old, roundsStarted, createdAt } = this.current(agent, ref)
    if (!ALLOWED_FROM[operation].includes(old.phase)) throw new ToolError('GOAL_PHASE', `The goal is ${old.phase}.`)
    const goal: Goal = { ...old, ...fields, revision: old.revision + 1 }
    if (goal.phase !== 'blocked') delete goal.blockedReason
    agent.session.append('goal/change', {
      ...STAMP,
      operation,
      goal,
      roundsStarted,
      createdAt,
      updatedAt: Math.max(createdAt, Date.now()),
    })
    dropQueuedRounds(agent)
    return goal
  }
}

/** Human input goes first, and a change of the goal makes a queued round stale. The next one is queued when a turn ends. */
export function dropQueuedRounds({ inbox }: Agent): void {
  for (const { id, source } of inbox.pending('next-turn')) if (source.kind === 'goal') inbox.remove(id)
}

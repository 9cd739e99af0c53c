/** The provider of `ctx.goals`: drives a goal's rounds, and serves `/goal` and the goal tools. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/commands/service.ts'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { phrase, translatable, type Wording } from '../../base/phrase.ts'
import type {} from '../../history/title/service.ts'
import type {} from '../subagents/service.ts'
import { dropQueuedRounds, LoggedGoals } from './goals.ts'
import { goalOf } from './service.ts'

export const name = 'goal'
export const inject = ['tools', 'commands']

const ROUNDS_BEFORE_BLOCKED = 3
const PHASES = {
  active: phrase('active'),
  paused: phrase('paused'),
  blocked: phrase('blocked'),
  complete: phrase('complete'),
}

const text = z.string().check(z.minLength(1))
const rounds = z.optional(z.int().check(z.minimum(1), z.maximum(256)))

const CreateGoalInput = z.object({ objective: text, max_goal_rounds: rounds })
const GetGoalInput = z.object({})
const UpdateGoalInput = z.lazy(() =>
  z.object({
    goal_id: text,
    revision: z.int(),
    action: z.enum(['edit', 'pause', 'resume', 'complete', 'blocked']),
    objective: z.optional(text),
    max_goal_rounds: rounds,
    blocked_reason: z.optional(text),
  }),
)

export function apply(ctx: Context): void {
  const goals = new LoggedGoals()
  ctx.provide('goals', goals)

  // A child at work wakes its parent when it settles, so no round is spent on waiting for it.
  ctx.on('agent/turn-stopping', ({ agent }) => {
    if (goals.armed.has(agent) && !ctx.get('subagents')?.isBusy(agent.id)) goals.advance(agent)
  })
  for (const event of ['agent/cancelled', 'agent/error'] as const)
    ctx.on(event, ({ agent }: { agent: Agent }) => {
      goals.armed.delete(agent)
    })
  ctx.on('agent/inbox/inserted', ({ agent, message }) => {
    if (message.source.kind === 'user') dropQueuedRounds(agent)
  })
  ctx.commands.register({
    name: 'goal',
    description: translatable('Keep working until an objective is met'),
    hint: translatable('[objective | pause | resume | clear]'),
    run: ({ agent, args }) => runCommand(ctx, goals, agent, args),
  })
  registerTools(ctx, goals)
}

async function runCommand(ctx: Context, goals: LoggedGoals, agent: Agent, args: string): Promise<Wording> {
  const goal = goalOf(agent.session)?.goal
  if (args === 'pause' || args === 'resume' || args === 'clear') {
    if (!goal)
      throw new ToolError('GOAL_NONE', translatable('This session has no goal. Set one with /goal and an objective.'))
    goals[args](agent, goal)
  } else if (args && goal && goal.phase !== 'complete') {
    goals.resume(agent, goals.edit(agent, goal, { objective: args }))
  } else if (args) {
    // Titles come from prompts, and a session that starts with a goal has none.
    if (!agent.session.last('session/title')) await ctx.get('sessionTitle')?.rename(agent.session, args)
    goals.create(agent, args)
  }
  if (args && agent.status === 'idle') goals.advance(agent)
  const state = goalOf(agent.session)
  if (!state) return phrase('This session has no goal.')
  const { phase, objective } = state.goal
  if (state.roundsStarted === 1) return phrase('Goal ({0}, 1 round so far): {1}', PHASES[phase], objective)
  return phrase('Goal ({0}, {1} rounds so far): {2}', PHASES[phase], String(state.roundsStarted), objective)
}

function registerTools(ctx: Context, goals: LoggedGoals): void {
  ctx.tools.register({
    name: 'create_goal',
    description: 'Keep working on an objective over many turns. Only when the user asks for that.',
    rare: true,
    input: CreateGoalInput,
    presentCall: ({ objective }) => ({ title: translatable('Set a goal'), icon: 'target', detail: objective }),
    execute: ({ objective, max_goal_rounds }, { agent }) => goals.create(agent, objective, max_goal_rounds),
  })
  ctx.tools.register({
    name: 'get_goal',
    description: 'Show the goal.',
    rare: true,
    input: GetGoalInput,
    presentCall: () => ({ title: translatable('Check the goal'), icon: 'target' }),
    execute: (_args, { agent }) => goalOf(agent.session)?.goal ?? 'There is none.',
  })
  ctx.tools.register({
    name: 'update_goal',
    description: 'Change, complete or block the goal.',
    rare: true,
    input: UpdateGoalInput,
    presentCall: ({ action }) => ({ title: translatable('Update the goal'), icon: 'target', detail: action }),
    execute: (args, { agent }) => {
      const { action, objective, max_goal_rounds: maxGoalRounds, blocked_reason: message } = args
      const ref = { id: args.goal_id, revision: args.revision }
      const { session } = agent
      if (action === 'edit' || action === 'resume') {
        // Otherwise a model could lift the round limit, or overrule a Stop, on its own.
        const prompted = session
          .ofType('user/message')
          .some(({ seq, data }) => seq > (session.last('turn/start')?.seq ?? 0) && data.source.kind === 'user')
        if (!prompted)
          throw new ToolError('GOAL_USER_ONLY', `Only a message from the user lets you ${action} the goal.`)
      }
      if (action === 'edit') return goals.edit(agent, ref, { objective, maxGoalRounds })
      if (action !== 'blocked') return goals[action](agent, ref)
      if (!message)
        throw new ToolError('INVALID_ARGS', 'Give a blocked_reason that tells the user what they have to do.')
      if ((goalOf(session)?.roundsStarted ?? 0) < ROUNDS_BEFORE_BLOCKED)
        throw new ToolError('GOAL_TOO_EARLY', `Try for ${ROUNDS_BEFORE_BLOCKED} rounds before you give up.`)
      return goals.block(agent, ref, { code: 'model-reported', message })
    },
  })
}

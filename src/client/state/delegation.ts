/** The state of work that outlasts a step: subagents, the goal, reminders and the worktree. */
import { unwrapCall } from '../../agent/tools/service.ts'
import { goalOf } from '../../orchestration/goal/service.ts'
import { schedulesOf } from '../../orchestration/schedule/service.ts'
import type {} from '../../orchestration/subagents/service.ts'
import { worktreeAt } from '../../orchestration/worktrees/service.ts'
import type { Session } from '../../session/session.ts'
import { gistOf } from '../../view/transcript/delegation.ts'
import type { Source, ViewContext } from './feed.ts'

const isChild = ({ header }: Session, { sessionId }: ViewContext): boolean =>
  header.origin === 'subagent' && header.parentSession === sessionId

function activityOf(session: Session): string {
  const call = session.last('tool/call')
  if (!call || call.seq < (session.header.seedLength ?? 0)) return ''
  const { name, args } = unwrapCall(call.data.name, call.data.arguments)
  return gistOf(name, args)
}

export const children: Source = {
  watch: (view, changed) => [
    ...(['agent/status', 'subagent/started', 'subagent/finished', 'asks/changed'] as const).map(event =>
      view.ctx.on(event, changed),
    ),
    view.ctx.on('session/entries', (session, [first]) => {
      if (first?.type === 'tool/call' && isChild(session, view)) changed()
    }),
  ],
  read: view => {
    const subagents = view.ctx.get('subagents')
    const working = view.ctx.agents
      .list()
      .filter(({ id, session, status }) => isChild(session, view) && (status === 'running' || subagents?.isBusy(id)))
    return {
      children: working.map(({ id, session }) => ({
        id,
        activity: activityOf(session),
        waiting: view.asks.isFrom(id),
      })),
    }
  },
}

export const commitments: Source = {
  followsLog: true,
  watch: ({ ctx }, changed) => [ctx.on('agent/status', changed)],
  read: ({ ctx, session, agent, stored, cwd }) => {
    const reminders = session
      ? schedulesOf(session).map(({ id, prompt, scheduledAt }) => ({ id, prompt, scheduledAt }))
      : []
    // Reminders fire only for a live agent. Opening one writes nothing.
    if (session && reminders.length && !agent && !stored.damage)
      ctx.agents.open(session.id).catch((error: unknown) => {
        ctx.logger.warn(error)
      })
    const goal = session && goalOf(session)
    return {
      reminders,
      goal: goal ? { ...goal, armed: Boolean(agent && ctx.get('goals')?.isArmed(agent)) } : null,
      worktree: worktreeAt(cwd)?.name ?? null,
    }
  },
}

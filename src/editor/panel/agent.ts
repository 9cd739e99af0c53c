/** The agent behind a page, which the first thing that is sent brings to life. */
import type { Agent } from '../../agent/service.ts'
import { defined } from '../../base/json.ts'
import { EMPTY_DRAFT } from './drafts.ts'
import type { View } from './view.ts'

const starting = new WeakMap<View, Promise<Agent>>()

/** The view's agent. In the New Session view this creates the session. */
export async function agentOf(view: View, cwd: string | undefined = view.cwd): Promise<Agent> {
  const { ctx, sessionId, startInPlan } = view
  if (sessionId !== undefined) return (await ctx.agents.open(sessionId)).agent
  const start = async (): Promise<Agent> => {
    const { agent } = await ctx.agents.create({ meta: defined({ cwd }) })
    if (startInPlan) await ctx.get('planMode')?.set(agent, true)
    view.drafts.set(undefined, EMPTY_DRAFT)
    await view.show(agent.id, 'typed')
    return agent
  }
  const agent = starting.get(view) ?? start().finally(() => starting.delete(view))
  starting.set(view, agent)
  return agent
}

export async function write(view: View, change: (agent: Agent) => unknown): Promise<void> {
  const agent = await agentOf(view)
  await view.ctx.sessions.write(agent.session, () => change(agent))
}

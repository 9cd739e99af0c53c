/** The provider of `ctx.subagents`, with the `spawn` and `fork` providers, and what every child is held to. */
import { Service, type Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import type {} from '../../agent/prompt/service.ts'
import { ScopedRegistry } from '../../agent/scope/service.ts'
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { forkOptions } from '../../session/fork.ts'
import type { UserMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { settledNotice } from './describe.ts'
import type { Family } from './family.ts'
import { Runs } from './runs.ts'
import {
  childrenOf,
  type ChildStatus,
  type OneShotRequest,
  type SubagentProvider,
  type SubagentRequest,
  type Subagents,
} from './service.ts'
import { registerReport, registerTools } from './tools.ts'

export const name = 'subagent'
export const inject = ['agents', 'sessions', 'tools', 'systemPrompt', 'agentDefaultModel']

/** These speak to the user or outlive a task, so they are the top-level agent's alone. */
const ROOT_ONLY = [
  'ask_user_question',
  'exit_plan_mode',
  'create_goal',
  'get_goal',
  'update_goal',
  'schedule_create',
  'schedule_list',
  'schedule_delete',
]
const ROLE =
  'You are a subagent. Another agent gave you this task and will read only your final message, so put all that it needs there. You cannot ask the user.'

export function apply(ctx: Context): void {
  const runs = new Runs()
  const subagents = new SubagentService(ctx, runs)
  subagents.registerProvider({ name: 'spawn', seed: () => ({}) })
  subagents.registerProvider({
    name: 'fork',
    seed: ({ session }) => {
      const boundary = session.last('turn/end')?.seq
      return boundary === undefined ? {} : forkOptions(session, boundary)
    },
  })
  registerTools(ctx, subagents)

  ctx.on('agent/setup', ({ agent }) => {
    const { origin, parentSession = '' } = agent.session.header
    if (origin !== 'subagent') return
    const parent = ctx.agents.get(parentSession)
    if (!parent)
      throw new ReinsError(
        'SUBAGENT_ORPHAN',
        'A subagent works only for its parent. Continue the parent session instead.',
      )
    agent.ctx.tools.restrict({ allow: ctx.tools.list(parent).map(tool => tool.name), deny: ROOT_ONLY })
    agent.ctx.systemPrompt.context({ name: 'role', order: 10, text: () => ROLE })
    if (agent.session.last('subagent/descriptor')?.data.mode === 'continuable') registerReport(agent, parent)
  })
  ctx.on('agent/pre-step', ({ agent: { session }, step }, next) => {
    if (step > 1 || !session.last('reins/subagent-started')) return next()
    return next().then(decision => {
      if (decision.kind !== 'enter' || !decision.messages.length) return decision
      return { ...decision, messages: [...settleLost(session, runs), ...decision.messages] }
    })
  })
  ctx.on('agent/cancelled', ({ agent }) => {
    runs.stopAll(agent)
  })
  ctx.on('agent/stopping', ({ agent }) => runs.settled(agent.id))
  ctx.on('headless/settling', agent => runs.settled(agent.id))
}

/** The parent was promised word of each background child, also of one that a crash cut off. */
function settleLost(session: Session, runs: Runs): UserMessage[] {
  return [...childrenOf(session).values()]
    .filter(({ childId, mode, stop }) => mode === 'continuable' && !stop && !runs.get(childId))
    .map(({ childId, label }) => {
      session.append('reins/subagent-settled', { childId, stop: 'aborted' })
      const problem = 'It is no longer running, and its work may be half done.'
      return settledNotice(label, { childId, stop: 'aborted', text: '', problem })
    })
}

class SubagentService extends Service implements Subagents {
  private readonly providers = new ScopedRegistry<SubagentProvider>('subagent provider')
  private readonly family: () => Promise<Family>
  private readonly runs: Runs

  constructor(ctx: Context, runs: Runs) {
    super(ctx, 'subagents')
    this.runs = runs
    this.family = async () => new (await import('./family.ts')).Family(ctx, runs)
  }

  registerProvider(provider: SubagentProvider): () => void {
    return this.providers.add(this.ctx, provider)
  }

  async start(request: OneShotRequest): ReturnType<Subagents['start']> {
    return (await this.family()).start(request, this.providerFor(request))
  }

  async startContinuable(request: SubagentRequest): Promise<string> {
    const stops = this.runs.stopSignal(request.parent)
    const family = await this.family()
    stops.throwIfAborted()
    return family.startContinuable(request, this.providerFor(request), stops)
  }

  async followup(parent: Agent, childId: string, text: string): Promise<void> {
    const stops = this.runs.stopSignal(parent)
    const family = await this.family()
    stops.throwIfAborted()
    await family.followup(parent, childId, text, stops)
  }

  interrupt(ancestor: Agent, childId: string): boolean {
    const found = this.runs.isBelow(ancestor.id, childId)
    if (found) this.runs.get(childId)?.abort.abort()
    return found
  }

  async listChildren(agent: Agent, scope?: 'children' | 'descendants'): Promise<ChildStatus[]> {
    return (await this.family()).list(agent.id, childrenOf(agent.session), scope === 'descendants')
  }

  isBusy(sessionId: string): boolean {
    return this.runs.of(sessionId).length > 0
  }

  private providerFor({ provider = 'spawn', parent }: SubagentRequest): SubagentProvider {
    const found = this.providers.get(provider, parent)
    if (!found) throw new ToolError('SUBAGENT_PROVIDER', `There is no subagent provider named "${provider}".`)
    return found
  }
}

/** The default factory of agents. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import { untraced } from '../../base/dispatch.ts'
import { ReinsError } from '../../base/errors.ts'
import { once } from '../../base/lazy.ts'
import type { Session } from '../../session/session.ts'
import type {} from '../../storage/service.ts'
import type { AgentFactory, AgentHandle, CreateAgentOptions } from '../service.ts'
import { LoopAgent } from './agent.ts'
import type { LoopServices } from './services.ts'

export const name = 'agent-loop'
export const inject = ['agents', 'sessions', 'systemPrompt', 'tools', 'llm', 'agentDefaultModel']
export const Config = z.prefault(
  z.strictObject({ maxParallelToolCalls: z._default(z.int().check(z.minimum(1)), 10) }),
  {},
)

/** Sessions whose agent has gone. One whose last flush failed is still live, until it is opened again. */
const agentless = new WeakSet<Session>()

export function apply(ctx: Context, { maxParallelToolCalls }: z.output<typeof Config>): void {
  const services: LoopServices = {
    sessions: ctx.sessions,
    systemPrompt: untraced(ctx.systemPrompt),
    tools: untraced(ctx.tools),
    llm: untraced(ctx.llm),
    models: untraced(ctx.agentDefaultModel),
    maxParallelToolCalls,
  }
  const factory: AgentFactory = {
    createAgent: async options =>
      start(ctx, services, services.sessions.prepare(options.sessionId, options), options, 'startup'),
    resume: async options => {
      const persistence = ctx.get('sessionPersistence')
      if (!persistence)
        throw new ReinsError('NO_PERSISTENCE', 'Sessions cannot be resumed, because no persistence plugin is mounted.')
      const left = services.sessions.get(options.sessionId)
      if (left && agentless.has(left)) await services.sessions.dispose(left)
      return start(ctx, services, await persistence.prepare(options.sessionId), options, 'resume')
    },
  }
  ctx.provide('agentLoop', factory)
  ctx.agents.setFactory(factory)
}

async function start(
  ctx: Context,
  services: LoopServices,
  session: Session,
  options: CreateAgentOptions,
  source: 'startup' | 'resume',
): Promise<AgentHandle> {
  const { sessions } = services
  sessions.enter(session)
  const agent = new LoopAgent(ctx, services, session, options.agentOptions ?? {})
  const unload = async (): Promise<void> => {
    await agent.stop()
    // A failing listener must not leave the session unsaved and impossible to open.
    await agent.events.parallel('agent/stopping', { agent }).catch((error: unknown) => {
      ctx.logger.error(error)
    })
    await agent.scope.dispose()
    agentless.add(session)
    await sessions.dispose(session)
  }
  try {
    await options.setup?.(agent.ctx, agent)
    await agent.events.serial('agent/setup', { agent, source })
  } catch (error) {
    await unload()
    throw error
  }
  sessions.announce(session)
  agent.events.emit('agent/created', { agent })
  agent.events.emit('agent/session-start', { agent, source })

  return {
    agent,
    get status() {
      return agent.status
    },
    cancel: (cause, cancelOptions) => {
      agent.cancel(cause, cancelOptions)
    },
    dispose: once(() =>
      unload().finally(() => {
        agent.events.emit('agent/disposed', { agent })
      }),
    ),
  }
}

/** The provider of `ctx.agents`. It makes no agent itself: a factory, normally the loop, does. */
import { Service, type Context } from '@deepseek-ai/cordis'
import { ReinsError } from '../base/errors.ts'
import type {} from './events.ts'
import type {
  Agent,
  AgentFactory,
  AgentHandle,
  AgentRegistry,
  CreateAgentOptions,
  ResumeAgentOptions,
} from './service.ts'

export const name = 'agent'

export function apply(ctx: Context): void {
  new Agents(ctx)
}

class Agents extends Service implements AgentRegistry {
  private readonly live = new Map<string, Agent>()
  private readonly handles = new Map<string, Promise<AgentHandle>>()
  private readonly closing = new Map<string, Promise<unknown>>()
  private factory: AgentFactory | undefined

  constructor(ctx: Context) {
    super(ctx, 'agents')
    ctx.on('agent/created', ({ agent }) => {
      this.live.set(agent.id, agent)
    })
    ctx.on('agent/disposed', ({ agent }) => {
      this.live.delete(agent.id)
      this.handles.delete(agent.id)
      this.closing.delete(agent.id)
    })
  }

  async create(options: CreateAgentOptions = {}): Promise<AgentHandle> {
    const handle = this.watched(await this.requireFactory().createAgent(options))
    this.handles.set(handle.agent.id, Promise.resolve(handle))
    return handle
  }

  async resume(options: ResumeAgentOptions): Promise<AgentHandle> {
    const { sessionId } = options
    if (this.handles.has(sessionId))
      throw new ReinsError('SESSION_ALREADY_EXISTS', `Session ${sessionId} already has a live agent.`)
    const handle = this.requireFactory()
      .resume(options)
      .then(resumed => this.watched(resumed))
    this.handles.set(sessionId, handle)
    handle.catch(() => this.handles.delete(sessionId))
    return handle
  }

  async open(sessionId: string): Promise<AgentHandle> {
    // An agent that is being disposed would take input and never act on it.
    if (this.closing.has(sessionId)) await this.closing.get(sessionId)
    return this.handles.get(sessionId) ?? this.resume({ sessionId })
  }

  get(id: string): Agent | undefined {
    return this.live.get(id)
  }

  list(): Agent[] {
    return [...this.live.values()]
  }

  roots(): Agent[] {
    return this.list().filter(agent => agent.session.header.origin !== 'subagent')
  }

  setFactory(factory: AgentFactory): () => void {
    if (this.factory) throw new Error('An agent factory is already set. Disable the agent-loop row to replace it.')
    const dispose = this.ctx.effect(() => {
      this.factory = factory
      return () => {
        this.factory = undefined
        return this.disposeAll()
      }
    })
    return () => void dispose()
  }

  async disposeAll(): Promise<void> {
    const disposals = [...this.handles.values()].map(async opening => {
      const handle = await opening.catch(() => undefined)
      await handle?.dispose()
    })
    const results = await Promise.allSettled(disposals)
    for (const result of results) if (result.status === 'rejected') throw result.reason
  }

  private watched(handle: AgentHandle): AgentHandle {
    const { agent } = handle
    const dispose = handle.dispose.bind(handle)
    handle.dispose = () => {
      const disposal = dispose()
      const over = disposal.catch(() => undefined)
      if (this.live.get(agent.id) === agent) this.closing.set(agent.id, over)
      return disposal
    }
    return handle
  }

  private requireFactory(): AgentFactory {
    if (!this.factory)
      throw new ReinsError(
        'NO_AGENT_FACTORY',
        'No agent loop is mounted. Enable the agent-loop row, or mount a plugin that calls agents.setFactory.',
      )
    return this.factory
  }
}

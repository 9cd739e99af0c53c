/** The sessions that an ACP client has open, and what it can do with them. */
import type * as acp from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import type {} from '../../history/feed/service.ts'
import { ReinsError } from '../../base/errors.ts'
import type { Conversation } from '../../client/conversation.ts'
import { ServedSessions } from '../serving/sessions.ts'
import { askThrough } from './asking.ts'
import { attachServers } from './mcp-servers.ts'
import { modesOf, setMode } from './modes.ts'
import { runPrompt } from './prompt.ts'
import { Reporter } from './reporter.ts'

interface OpenSession {
  readonly conversation: Conversation
  readonly reporter: Reporter
  readonly mcpServers: readonly acp.McpServer[]
  prompt?: AbortController | undefined
}

export class AcpServer {
  private readonly ctx: Context
  private readonly client: () => acp.AgentContext
  private readonly sessions: ServedSessions
  private readonly open = new Map<string, OpenSession>()

  constructor(ctx: Context, client: () => acp.AgentContext) {
    this.ctx = ctx
    this.client = client
    this.sessions = new ServedSessions(ctx)
    const reporterOf = (id: string): Reporter | undefined => this.open.get(id)?.reporter
    ctx.on('session/entries', (session, entries, stored) => {
      reporterOf(session.id)?.entries(session, entries, stored)
    })
    ctx.on('tools/execute', (exec, next) => {
      if (!exec.parent) reporterOf(exec.agent.id)?.started(exec.callId)
      return next()
    })
    askThrough(ctx, client, reporterOf)
  }

  async create({ cwd, mcpServers }: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    const { agent } = await this.sessions.create(cwd)
    await this.adopt(agent, mcpServers)
    return { sessionId: agent.id, modes: modesOf(this.ctx, agent.session) }
  }

  async resume(
    { cwd, sessionId, mcpServers = [] }: acp.ResumeSessionRequest,
    replay: boolean,
  ): Promise<acp.LoadSessionResponse> {
    const { agent } = await this.sessions.resume(cwd, { sessionId })
    const { reporter } = await this.adopt(agent, mcpServers)
    if (replay) reporter.entries(agent.session, agent.session.entriesFrom(0), true)
    return { modes: modesOf(this.ctx, agent.session) }
  }

  async list({ cwd }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    const found = await this.ctx.sessionFeed.recent({ cwd: cwd ?? undefined })
    return {
      sessions: found.flatMap(({ id, cwd: folder, title, updatedAt }) =>
        folder ? [{ sessionId: id, cwd: folder, title, updatedAt: new Date(updatedAt).toISOString() }] : [],
      ),
    }
  }

  async close(sessionId: string): Promise<acp.CloseSessionResponse> {
    this.find(sessionId).prompt?.abort()
    if (this.ctx.agents.get(sessionId)) await (await this.ctx.agents.open(sessionId)).dispose()
    this.open.delete(sessionId)
    return {}
  }

  async setMode({ sessionId, modeId }: acp.SetSessionModeRequest): Promise<acp.SetSessionModeResponse> {
    await setMode(this.ctx, await this.find(sessionId).conversation.open(), modeId)
    return {}
  }

  async prompt({ sessionId, prompt }: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const session = this.find(sessionId)
    if (session.prompt)
      throw new ReinsError('AGENT_BUSY', 'This session is still at work on a prompt. Wait for it, or cancel it.')
    session.prompt = new AbortController()
    const cancelled = AbortSignal.any([signal, session.prompt.signal])
    try {
      // A reload of the configuration may have replaced the agent.
      await attachServers(this.ctx, await session.conversation.open(), session.mcpServers)
      return { stopReason: await runPrompt(this.ctx, session.conversation, prompt, session.reporter, cancelled) }
    } finally {
      session.prompt = undefined
    }
  }

  async cancel(sessionId: string): Promise<void> {
    const { prompt, conversation } = this.open.get(sessionId) ?? {}
    if (prompt) prompt.abort()
    // A reminder or a finished job can start a turn that no prompt waits for.
    else if (conversation?.agent?.status === 'running') await conversation.stop({ keepQueue: false })
  }

  private async adopt(agent: Agent, mcpServers: readonly acp.McpServer[]): Promise<OpenSession> {
    const session = this.open.get(agent.id) ?? {
      conversation: this.sessions.conversation(agent.id),
      reporter: new Reporter(this.ctx, this.client(), agent.id),
      mcpServers,
    }
    this.open.set(agent.id, session)
    await attachServers(this.ctx, agent, session.mcpServers)
    // After the answer, before which the client does not know the session.
    setImmediate(() => {
      session.reporter.commands(agent).catch((error: unknown) => {
        this.ctx.logger.warn(error)
      })
    })
    return session
  }

  private find(sessionId: string): OpenSession {
    const session = this.open.get(sessionId)
    if (!session)
      throw new ReinsError(
        'SESSION_NOT_FOUND',
        `Session ${sessionId} is not open. Send session/new or session/load first.`,
      )
    return session
  }
}

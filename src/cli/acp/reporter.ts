/** Sends one session's log to an ACP client as updates. */
import type { AgentContext, SessionUpdate } from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/commands/service.ts'
import type { Agent } from '../../agent/service.ts'
import { attachmentLabel } from '../../context/mentions/service.ts'
import type {} from '../../context/usage/service.ts'
import { isSurfaceEvent, type SessionEvent, type SessionEventMap } from '../../session/events.ts'
import type { Block } from '../../session/messages.ts'
import { describeNews } from '../../view/narration.ts'
import { isChunkRun, piecesOf, type LogEntry } from '../../session/entries.ts'
import type { Session } from '../../session/session.ts'
import { modesOf } from './modes.ts'
import { describeCall, describeResult } from './tool-calls.ts'

type Speaker = 'user_message_chunk' | 'agent_message_chunk' | 'agent_thought_chunk'

export class Reporter {
  private readonly ctx: Context
  private readonly client: AgentContext
  private readonly sessionId: string
  /** The calls that the client has been told of, and that have no result yet. */
  readonly openCalls = new Map<string, SessionEventMap['tool/call']>()
  /** Those of them that have not begun to run. */
  readonly pendingCalls = new Set<string>()

  constructor(ctx: Context, client: AgentContext, sessionId: string) {
    this.ctx = ctx
    this.client = client
    this.sessionId = sessionId
  }

  send(update: SessionUpdate): void {
    // It fails only when the client has gone, which ends the process.
    this.client.notify('session/update', { sessionId: this.sessionId, update }).catch(() => undefined)
  }

  /** Words of Reins's own, as a paragraph among the model's. */
  say(text: string | undefined): void {
    if (text) this.speak('agent_message_chunk', `\n\n${text}\n\n`)
  }

  started(toolCallId: string): void {
    this.pendingCalls.delete(toolCallId)
    this.send({ sessionUpdate: 'tool_call_update', toolCallId, status: 'in_progress' })
  }

  async commands(agent: Agent): Promise<void> {
    const availableCommands = (await this.ctx.commands.list(agent)).map(({ name, description, hint }) => ({
      name,
      description,
      input: hint ? { hint } : null,
    }))
    this.send({ sessionUpdate: 'available_commands_update', availableCommands })
  }

  /** The `past` is told in whole messages, prompts included, and the present as it streams. */
  entries(session: Session, entries: readonly LogEntry[], past: boolean): void {
    for (const entry of entries) {
      if (isChunkRun(entry)) {
        if (past || entry.type === 'tool-call-chunks') continue
        const speaker = entry.type === 'text-chunks' ? 'agent_message_chunk' : 'agent_thought_chunk'
        this.speak(speaker, piecesOf(entry).join(''))
      } else if (!isSurfaceEvent(entry) || entry.surfaceOp === 'append') {
        if (past) this.retell(entry)
        else this.stream(session, entry)
        this.report(session, entry)
      }
    }
  }

  private retell(event: SessionEvent): void {
    if (event.type === 'user/message' && event.data.source.kind === 'user')
      this.blocks('user_message_chunk', event.data.content)
    else if (event.type === 'assistant/message') this.blocks('agent_message_chunk', event.data.message.content)
    else if (event.type === 'command/run')
      this.speak('user_message_chunk', `/${event.data.name} ${event.data.args ?? ''}`.trimEnd())
  }

  private stream(session: Session, event: SessionEvent): void {
    const { type, data } = event
    this.say(describeNews(event))
    if (type === 'assistant/chunk') {
      if (data.chunk.type === 'text-delta') this.speak('agent_message_chunk', data.chunk.text)
      if (data.chunk.type === 'reasoning-delta') this.speak('agent_thought_chunk', data.chunk.text)
    } else if (type === 'plan/mode' || type === 'permission/preset') {
      // Once the append is over, so that the services see it.
      queueMicrotask(() => {
        this.send({ sessionUpdate: 'current_mode_update', currentModeId: modesOf(this.ctx, session).currentModeId })
      })
    } else if (type === 'step/end') {
      const fill = this.ctx.get('tokenMeter')?.measure(session)
      if (fill?.contextWindow)
        this.send({ sessionUpdate: 'usage_update', used: Math.round(fill.tokens), size: fill.contextWindow })
    }
  }

  private report(session: Session, { type, data }: SessionEvent): void {
    if (type === 'tool/call') {
      this.openCalls.set(data.callId, data)
      this.pendingCalls.add(data.callId)
      this.send({ sessionUpdate: 'tool_call', ...describeCall(this.ctx, session, data) })
    } else if (type === 'tool/result') {
      const { callId } = data.message.source
      const call = this.openCalls.get(callId)
      this.openCalls.delete(callId)
      this.pendingCalls.delete(callId)
      if (call) this.send({ sessionUpdate: 'tool_call_update', ...describeResult(this.ctx, session, call, data) })
    } else if (type === 'todo/write') {
      this.send({
        sessionUpdate: 'plan',
        entries: data.todos.map(({ content, status }) => ({ content, status, priority: 'medium' })),
      })
    } else if (type === 'command/done') {
      this.say(data.text)
    } else if (type === 'session/title') {
      this.send({ sessionUpdate: 'session_info_update', title: data.title })
    }
  }

  private blocks(speaker: Speaker, blocks: readonly Block[]): void {
    for (const block of blocks) {
      if (block.type === 'reasoning') this.speak('agent_thought_chunk', block.text)
      else if (block.type === 'image') this.speak(speaker, '[image]')
      else if (block.type === 'text' && attachmentLabel(block) === undefined) this.speak(speaker, block.text)
    }
  }

  private speak(sessionUpdate: Speaker, text: string): void {
    if (text) this.send({ sessionUpdate, content: { type: 'text', text } })
  }
}

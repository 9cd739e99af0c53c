/** The children that are at work in this process: starting them, talking to them and stopping them. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent, AgentHandle } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { messageOf } from '../../base/errors.ts'
import type { SessionEvent } from '../../session/events.ts'
import type { SessionHeader } from '../../session/header.ts'
import { userMessage, type UserMessage } from '../../session/messages.ts'
import type {} from '../../storage/service.ts'
import { createChild, expectValue, runChild } from './child.ts'
import { settledNotice } from './describe.ts'
import type { Run, Runs } from './runs.ts'
import {
  childrenOf,
  foldChildren,
  type ChildRecord,
  type ChildStatus,
  type OneShotRequest,
  type SubagentProvider,
  type SubagentRequest,
  type SubagentResult,
} from './service.ts'

const MAX_IN_BACKGROUND = 16
const CHILD_EVENTS = ['reins/subagent-started', 'reins/subagent-settled'] as const

type ChildEvents = { readonly header: SessionHeader; readonly events: readonly SessionEvent[] }

export class Family {
  private readonly ctx: Context
  private readonly runs: Runs

  constructor(ctx: Context, runs: Runs) {
    this.ctx = ctx
    this.runs = runs
  }

  async start(
    request: OneShotRequest,
    provider: SubagentProvider,
  ): Promise<{ childId: string; result: Promise<SubagentResult> }> {
    const { parent, callId, label, prompt, schema, signal } = request
    signal.throwIfAborted()
    const handle = await createChild(this.ctx, request, provider, 'one-shot')
    const submitted = schema && expectValue(handle.agent, schema)
    const record = { childId: handle.agent.id, callId, label, mode: 'one-shot' } as const
    const run = this.launch(parent, handle, record, userMessage(prompt), signal)
    const result = run.then((settled): SubagentResult => {
      if (!submitted || settled.stop !== 'completed') return settled
      return { ...settled, ...(submitted() ?? { stop: 'error', problem: 'It ended without calling submit_result.' }) }
    })
    return { childId: handle.agent.id, result }
  }

  async startContinuable(request: SubagentRequest, provider: SubagentProvider, stops: AbortSignal): Promise<string> {
    const { parent, callId, label, prompt } = request
    this.checkLimit(parent)
    const handle = await createChild(this.ctx, request, provider, 'continuable')
    const record = { childId: handle.agent.id, callId, label, mode: 'continuable' } as const
    void this.launch(parent, handle, record, userMessage(prompt), stops)
    return handle.agent.id
  }

  async followup(parent: Agent, childId: string, text: string, stops: AbortSignal): Promise<void> {
    const known = childrenOf(parent.session).get(childId)
    if (known?.mode !== 'continuable')
      throw new ToolError(
        'SUBAGENT_UNKNOWN',
        `You have no background subagent with the id ${childId}. Use list_agents.`,
      )
    const message = userMessage(text, { kind: 'coordinator', form: 'relay', senderSessionId: parent.id })
    const run = this.runs.get(childId)
    if (run?.open && !run.signal.aborted && run.parent === parent) return run.child.steer(message)
    await run?.done
    stops.throwIfAborted()
    this.checkLimit(parent)
    const handle = await this.ctx.agents.resume({ sessionId: childId })
    if (handle.agent.session.header.parentSession !== parent.id) {
      await handle.dispose()
      throw new ToolError(
        'SUBAGENT_UNKNOWN',
        `${childId} belongs to the session that this one was forked from. Start a new subagent.`,
      )
    }
    const { stop: _earlier, ...record } = known
    void this.launch(parent, handle, record, message, stops)
  }

  async list(
    parentId: string,
    children: ReadonlyMap<string, ChildRecord>,
    descend: boolean,
    depth = 1,
  ): Promise<ChildStatus[]> {
    const statuses: ChildStatus[] = []
    for (const record of children.values()) {
      const { childId } = record
      statuses.push({ ...record, depth, running: this.runs.get(childId) !== undefined })
      if (descend)
        statuses.push(...(await this.list(childId, await this.startedBy(childId, parentId), true, depth + 1)))
    }
    return statuses
  }

  /** A forked child's log also names its parent's children, which are not its own. */
  private async startedBy(id: string, parentId: string): Promise<Map<string, ChildRecord>> {
    const log = await this.childEventsOf(id)
    if (log?.header.parentSession !== parentId) return new Map()
    const own = log.events.filter(({ seq }) => seq >= (log.header.seedLength ?? 0))
    return own.reduce(foldChildren, new Map())
  }

  private async childEventsOf(id: string): Promise<ChildEvents | undefined> {
    const live = this.runs.get(id)?.child.session
    const store = this.ctx.get('sessionPersistence')
    if (!live) return store?.skim(id, { types: CHILD_EVENTS }).catch(() => undefined)
    const events = CHILD_EVENTS.flatMap((type): readonly SessionEvent[] => live.ofType(type))
    return { header: live.header, events: events.sort((a, b) => a.seq - b.seq) }
  }

  /** The parent's session stays held while a child works, since the child's edits and cost are logged there. */
  private launch(
    parent: Agent,
    handle: AgentHandle,
    record: Omit<ChildRecord, 'stop'>,
    message: UserMessage,
    outer: AbortSignal,
  ): Promise<SubagentResult> {
    const { agent: child } = handle
    const abort = new AbortController()
    const signal = AbortSignal.any([outer, abort.signal])
    const closing = (): void => {
      run.open = false
    }
    const work = async (): Promise<SubagentResult> => {
      const result = await runChild(this.ctx, { parent, handle, record, message, signal, closing })
      this.runs.delete(child.id)
      if (record.mode === 'continuable') {
        // Whoever stopped it does not want the parent to start again, even if it had just finished.
        if (signal.aborted || result.stop === 'aborted') parent.inject(settledNotice(record.label, result))
        else parent.steer(settledNotice(record.label, result))
      }
      parent.events.emit('subagent/finished', { parent, result })
      return result
    }
    const done = this.ctx.sessions
      .write(parent.session, work)
      .catch(async (error: unknown): Promise<SubagentResult> => {
        this.runs.delete(child.id)
        await handle.dispose().catch(() => undefined)
        return { childId: child.id, stop: 'error', text: '', problem: messageOf(error) }
      })
    const run: Run = { parent, child, abort, signal, done, open: true }
    this.runs.add(run)
    return done
  }

  private checkLimit(parent: Agent): void {
    if (this.runs.of(parent.id).length >= MAX_IN_BACKGROUND)
      throw new ToolError(
        'SUBAGENT_LIMIT',
        `${MAX_IN_BACKGROUND} of your subagents are already at work. Wait for one to settle.`,
      )
  }
}

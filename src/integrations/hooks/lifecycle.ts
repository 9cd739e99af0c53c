/** The hooks around a session, its prompts and its turns. */
import type { Context } from '@deepseek-ai/cordis'
import type { PreStepDecision, PreStepEvent } from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { textOf, type UserMessage } from '../../session/messages.ts'
import type { ConfigFile } from '../config-paths.ts'
import { agentTypeOf, hookMessage, Runner } from './runner.ts'
import { hookTools } from './tool-hooks.ts'

/** How often in one turn a Stop hook can send the agent back to work. */
const MAX_CONTINUATIONS = 8

export class Lifecycle {
  private readonly runner: Runner
  private readonly starts: WeakMap<Agent, string>
  private readonly continuations = new WeakMap<Agent, number>()

  constructor(ctx: Context, starts: WeakMap<Agent, string>) {
    const runner = new Runner(ctx)
    this.runner = runner
    this.starts = starts
    hookTools(ctx, runner)
    ctx.on('agent/turn-stopping', ({ agent, signal }) => this.beforeStop(agent, signal))
    ctx.on('agent/stopping', async ({ agent }) => {
      if (!agent.session.header.origin)
        await runner.run({ agent, point: 'SessionEnd', names: ['other'], fields: { reason: 'other' } })
    })
    // Compaction takes nothing out of the log, so it need not wait for a hook that saves a copy.
    ctx.on('session/entries', (session, entries, stored) => {
      if (stored || entries[0]?.type !== 'compaction/start') return
      const agent = ctx.get('agents')?.get(session.id)
      const trigger = session.position.turnOpen ? 'auto' : 'manual'
      if (agent)
        runner.start({ agent, point: 'PreCompact', names: [trigger], fields: { trigger, custom_instructions: '' } })
    })
  }

  /** `files` are given at a turn's first step. */
  async beforeStep(
    event: PreStepEvent,
    files: readonly ConfigFile[] | undefined,
    next: () => Promise<PreStepDecision>,
  ): Promise<PreStepDecision> {
    const { agent, step, signal, messages } = event
    if (files) {
      await this.runner.load(agent, files, signal)
      this.continuations.delete(agent)
    }
    if (step === 1 && !messages.length) return next()
    const added = [...(await this.started(agent, signal))]
    const blocked = new Set<UserMessage>()
    for (const message of agent.session.header.origin ? [] : messages.filter(({ source }) => source.kind === 'user')) {
      const { decision, reason, contexts } = await this.runner.run({
        agent,
        point: 'UserPromptSubmit',
        fields: { prompt: textOf(message.content) },
        signal,
      })
      if (decision === 'block' || decision === 'stop') {
        blocked.add(message)
        this.runner.blockPrompt(agent, message, reason)
      } else {
        added.push(...contexts)
      }
    }
    signal.throwIfAborted()
    if (blocked.size) {
      // Other plugins would go on to expand a blocked message, so the step ends here, and the rest waits for the next one.
      for (const message of [...messages.filter(other => !blocked.has(other)), ...added]) agent.inject(message)
      return { kind: 'reject' }
    }
    const decision = await next()
    if (decision.kind === 'reject') return decision
    added.push(...(await this.started(agent, signal)))
    return added.length ? { kind: 'enter', messages: [...decision.messages, ...added] } : decision
  }

  private async started(agent: Agent, signal: AbortSignal): Promise<readonly UserMessage[]> {
    const source = this.starts.get(agent)
    if (!source) return []
    const { contexts, decision, reason } = await this.runner.run(
      agent.session.header.origin && source !== 'compact'
        ? { agent, point: 'SubagentStart', names: [agentTypeOf(agent)], fields: {}, signal }
        : { agent, point: 'SessionStart', names: [source], fields: { source }, signal },
    )
    signal.throwIfAborted()
    this.starts.delete(agent)
    if (decision) this.runner.tell(agent, `A hook objected as the session started. ${reason}`)
    return contexts
  }

  private async beforeStop(agent: Agent, signal: AbortSignal): Promise<void> {
    const { session } = agent
    const point = session.header.origin ? 'SubagentStop' : 'Stop'
    const count = this.continuations.get(agent) ?? 0
    const fields = {
      stop_hook_active: count > 0,
      last_assistant_message: textOf(session.last('assistant/message')?.data.message.content ?? []),
    }
    const { decision, reason } = await this.runner.run({
      agent,
      point,
      fields,
      signal,
      ...(session.header.origin && { names: [agentTypeOf(agent)] }),
    })
    if (signal.aborted || decision !== 'block') return
    if (count >= MAX_CONTINUATIONS)
      return this.runner.tell(agent, `A ${point} hook kept the turn going ${count} times, and still says: ${reason}`)
    this.continuations.set(agent, count + 1)
    agent.steer(hookMessage(point, reason))
  }
}

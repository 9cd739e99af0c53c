/** Makes a child agent, and runs it from a message until it and all below it have settled. */
import type { Context } from '@deepseek-ai/cordis'
import { runToEnd } from '../../agent/events.ts'
import type { Agent, AgentHandle } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { translatable } from '../../base/phrase.ts'
import { addUsage, usageOf } from '../../context/usage/service.ts'
import type {} from '../../llm/selection/service.ts'
import { messageOf } from '../../base/errors.ts'
import { defined, type JsonObject } from '../../base/json.ts'
import type { ModelSelection, TurnEndReason } from '../../session/events.ts'
import { newId, textOf, type UserMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import type {} from '../presets/service.ts'
import type { ChildRecord, SubagentMode, SubagentProvider, SubagentRequest, SubagentResult } from './service.ts'

const MAX_DEPTH = 3
/** A child's cost reaches its parent's log in steps of this many dollars, and in full when it settles. */
const CHARGE_STEP = 0.05
/** A model that is cheap, or has no known price, is charged after this many requests. */
const CHARGE_REQUESTS = 25

export async function createChild(
  ctx: Context,
  request: SubagentRequest,
  provider: SubagentProvider,
  mode: SubagentMode,
): Promise<AgentHandle> {
  const { parent, label, preset, model } = request
  const { cwd, delegationDepth = 0 } = parent.session.header
  if (delegationDepth >= MAX_DEPTH)
    throw new ToolError('SUBAGENT_DEPTH', `Subagents can be nested only ${MAX_DEPTH} deep. Do this yourself.`)
  const { meta, seed } = provider.seed(parent)
  const inherited = ctx.agentDefaultModel.selectionFor(parent)
  const presets = ctx.get('agentPresets')
  const agentPreset = preset ?? presets?.current(parent.session)
  let chosen: ModelSelection | undefined
  if (model) chosen = { provider: inherited.provider, model }
  else if (preset) chosen = (await presets?.resolve(preset))?.model
  // What a fork's seed chose may be out of date, and would win over the options and the header.
  if (seed)
    chosen ??= defined({
      provider: inherited.provider,
      model: inherited.model,
      reasoningEffort: inherited.reasoningEffort,
    })
  return ctx.agents.create(
    defined({
      sessionId: newId(),
      seed,
      meta: defined({
        ...meta,
        cwd,
        parentSession: parent.id,
        origin: 'subagent',
        delegationDepth: delegationDepth + 1,
        agentPreset,
      }),
      agentOptions: inherited,
      setup: (_scope: Context, { session }: Agent) => {
        session.append('subagent/descriptor', { version: 2, mode, provider: provider.name, label })
        if (chosen) session.append('reins/model', chosen)
        if (agentPreset && seed) session.append('agent-preset/selected', { agentPreset })
      },
    }),
  )
}

/** Gives the child a tool to hand in a value that fits `schema`. Returns the way to read it. */
export function expectValue(child: Agent, schema: JsonObject): () => { value: unknown } | undefined {
  let submitted: { value: unknown } | undefined
  child.ctx.tools.register<{ value: unknown }, string>({
    name: 'submit_result',
    description: 'Hand in your answer. You must end with this call.',
    parameters: { type: 'object', properties: { value: schema }, required: ['value'] },
    presentCall: () => ({ title: translatable('Hand in the result'), icon: 'hubot' }),
    execute: (args, exec) => {
      submitted = args
      exec.concludeTurn()
      return 'Received.'
    },
  })
  return () => submitted
}

export interface RunOptions {
  readonly parent: Agent
  readonly handle: AgentHandle
  readonly record: Omit<ChildRecord, 'stop'>
  readonly message: UserMessage
  readonly signal: AbortSignal
  /** Called with no await between it and the last look at the child, so that no message can slip in unseen. */
  readonly closing: () => void
}

/** The caller holds the parent's session. The child is disposed afterwards; its log stays. */
export async function runChild(
  ctx: Context,
  { parent, handle, record, message, signal, closing }: RunOptions,
): Promise<SubagentResult> {
  const { agent: child } = handle
  const { session } = child
  let charged = usageOf(session).total
  const charge = (least: number): void => {
    const usage = addUsage(usageOf(session).total, charged, -1)
    if (!usage.requests || (usage.cost < least && usage.requests < CHARGE_REQUESTS)) return
    charged = usageOf(session).total
    parent.session.append('reins/usage', { by: child.id, usage })
    parent.events.emit('subagent/charged', { parent })
  }
  child.ctx.on('subagent/charged', () => {
    charge(CHARGE_STEP)
  })
  child.ctx.on(
    'agent/pre-step',
    (_event, next) => {
      charge(CHARGE_STEP)
      return next()
    },
    { prepend: true },
  )

  parent.session.append('reins/subagent-started', record)
  parent.events.emit('subagent/started', { parent, child })
  let result: SubagentResult
  try {
    // After a crash, this record is all that leads from the call to what the child did.
    await ctx.sessions.flush(parent.session)
    const begin = (): void => {
      child.followup(message)
    }
    const { start, reason } = await runToEnd(ctx, child, { begin, ending: closing, signal, cause: { kind: 'parent' } })
    result = resultOf(session, start, signal.aborted ? undefined : reason)
  } catch (error) {
    result = { childId: child.id, stop: 'error', text: '', problem: messageOf(error) }
  }
  charge(0)
  await handle.dispose().catch((error: unknown) => {
    ctx.logger.warn(error)
  })
  parent.session.append('reins/subagent-settled', { childId: child.id, stop: result.stop })
  return result
}

function resultOf(session: Session, start: number, reason: TurnEndReason | undefined): SubagentResult {
  const said = session
    .ofType('assistant/message')
    .findLast(({ seq, data }) => seq >= start && textOf(data.message.content).trim())
  const base = { childId: session.id, text: said ? textOf(said.data.message.content) : '' }
  switch (reason?.kind) {
    case 'completed':
      return { ...base, stop: 'completed' }
    case 'error':
      return { ...base, stop: 'error', problem: reason.error.message }
    case 'max-tokens':
      return { ...base, stop: 'max-tokens', problem: 'Its reply was cut off at the output limit.' }
    case 'blocked':
      return { ...base, stop: 'refusal', problem: 'A policy or hook ended its turn.' }
    default:
      return { ...base, stop: 'aborted', problem: 'It was stopped.' }
  }
}

/** The provider of `ctx.compaction`, and its three triggers: pressure, overflow and `/compact`. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/commands/service.ts'
import type { RequestErrorEvent } from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { phrase, sentences, translatable } from '../../base/phrase.ts'
import { limitsOf, windowWithin } from '../../llm/limits/service.ts'
import type { ModelSelections } from '../../llm/selection/service.ts'
import type { Llm } from '../../llm/service.ts'
import { untraced } from '../../base/dispatch.ts'
import { FailureError, messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { estimateMessages } from '../usage/estimate.ts'
import type { TokenMeter } from '../usage/service.ts'
import { pruneSession } from './pruner.ts'
import type { Compaction, CompactOptions } from './service.ts'
import type { CompactionJob } from './strategy.ts'

export const name = 'compaction-basic'
export const inject = ['llm', 'agentDefaultModel', 'tokenMeter', 'commands']

const PRESSURE_SHARE = 0.8
/** After a compaction that left the context full, it must grow by this share of the window before the next try. */
const BACK_OFF_SHARE = 0.05
const MAX_OVERFLOWS = 3
const SMALLEST_OUTPUT = 1024
const SMALLEST_WINDOW = 4096

export function apply(ctx: Context): void {
  const compaction = new BasicCompaction(ctx)
  ctx.provide('compaction', compaction)
  ctx.provide('toolResultPruner', { pruneSession })

  ctx.on(
    'agent/pre-step',
    async ({ agent, messages, signal }, next) => {
      await compaction.compactIfNeeded(agent, signal, estimateMessages(messages))
      return next()
    },
    { prepend: true },
  )
  ctx.on('agent/request-error', async (event, next) => {
    if (event.failure.code !== 'CONTEXT_WINDOW_EXCEEDED') return next()
    await compaction.shrink(event)
    return { kind: 'retry' }
  })
  ctx.commands.register({
    name: 'compact',
    description: translatable('Summarise the conversation to make room'),
    hint: translatable('[what to keep]'),
    run: async ({ agent, args, commandId }) => {
      if (!(await compaction.compactNow(agent, defined({ focus: args || undefined, sourceCommandId: commandId }))))
        return translatable('There is nothing to compact yet.')
      const tokens = agent.session.last('compaction/summary')?.data.shadowedTokenCount ?? 0
      return phrase('Compacted {0} tokens into a summary', tokens.toLocaleString('en-US'))
    },
  })
}

class BasicCompaction implements Compaction {
  private readonly overflows = new WeakMap<Agent, { step: string; count: number }>()
  private readonly stuckAt = new WeakMap<Agent, { tokens: number; generation: number }>()
  private readonly ctx: Context
  private readonly llm: Llm
  private readonly models: ModelSelections
  private readonly meter: TokenMeter

  constructor(ctx: Context) {
    this.ctx = ctx
    this.llm = untraced(ctx.llm)
    this.models = untraced(ctx.agentDefaultModel)
    this.meter = ctx.tokenMeter
  }

  async compactIfNeeded(agent: Agent, signal: AbortSignal, incomingTokens = 0): Promise<boolean> {
    const { session } = agent
    if (!session.surface.length) return false
    const selection = this.models.selectionFor(agent)
    const { provider, model } = selection
    const limits = limitsOf(session, selection)
    // A model that cannot be looked up fails in the request, which says why.
    const info = await this.llm.resolveModelInfo(provider, model, signal).catch(() => undefined)
    const window = windowWithin(limits, info?.contextWindow)
    if (!window) return false
    const reserved = Math.min(selection.maxTokens ?? info?.defaultMaxTokens ?? 0, limits.maxTokens ?? Infinity)
    const limit = Math.max(window / 2, Math.min(PRESSURE_SHARE * window, (info?.contextWindow ?? Infinity) - reserved))
    const size = (): number => this.meter.measure(session).tokens + incomingTokens
    const generation = session.surfaceGeneration
    const stuck = this.stuckAt.get(agent)
    if (size() < limit) return false
    if (stuck?.generation === generation && size() < stuck.tokens + BACK_OFF_SHARE * window) return false

    const { relievePressure } = await import('./strategy.ts')
    await relievePressure(await this.newJob(agent, { signal }), () => size() >= limit).catch((error: unknown) => {
      signal.throwIfAborted()
      this.ctx.logger.warn('%s', messageOf(error))
    })
    if (size() >= limit) {
      this.stuckAt.set(agent, { tokens: size(), generation: session.surfaceGeneration })
      this.ctx.logger.warn(
        'The context of %s still holds about %d of %d tokens after compaction.',
        model,
        size(),
        window,
      )
    }
    return session.surfaceGeneration !== generation
  }

  compactNow(agent: Agent, options: Omit<CompactOptions, 'signal'> = {}): Promise<boolean> {
    const compact = async (signal: AbortSignal): Promise<boolean> =>
      (await import('./strategy.ts')).compactAllButNewest(await this.newJob(agent, { ...options, signal }))
    return agent.runMaintenance(compact, { wait: true })
  }

  async compactRegion(agent: Agent, region: { start: number; end: number }, options: CompactOptions): Promise<boolean> {
    return (await import('./strategy.ts')).compactRegion(await this.newJob(agent, options), region)
  }

  /** Makes the next attempt smaller than the one that was refused, or throws. The same request is never sent twice. */
  async shrink(event: RequestErrorEvent): Promise<void> {
    const { agent, turn, step, signal, failure } = event
    const { session } = agent
    const known = this.overflows.get(agent)
    const overflow = known?.step === `${turn}.${step}` ? known : { step: `${turn}.${step}`, count: 0 }
    this.overflows.set(agent, overflow)
    const giveUp = (why: string): never => {
      throw new FailureError({ ...failure, shown: sentences(failure.shown ?? failure.message, why) })
    }
    const advice = 'Shorten your message, start a new session, or select a model with a larger context.'
    overflow.count++
    if (overflow.count > MAX_OVERFLOWS)
      giveUp(`It was still too long after ${MAX_OVERFLOWS} tries to shrink it. ${advice}`)

    const generation = session.surfaceGeneration
    const job = await this.newJob(agent, { signal })
    // The refusal shows that the real window is no larger than the request, whatever the catalogue says.
    const reserved = session.last('request/header')?.data.header.config.maxTokens ?? 0
    const contextWindow = Math.min(
      job.contextWindow,
      Math.max(SMALLEST_WINDOW, this.meter.measure(session).tokens + Math.min(reserved, SMALLEST_OUTPUT)),
    )
    const { recoverFromOverflow } = await import('./strategy.ts')
    const recover = (): Promise<void> =>
      recoverFromOverflow({ ...job, contextWindow }, overflow.count > 1).catch(async (error: unknown) =>
        (await waitedOut(event, error)) ? recover() : giveUp(messageOf(error)),
      )
    await recover()
    if (session.surfaceGeneration === generation) giveUp(`There is nothing left to compact. ${advice}`)
  }

  private async newJob(agent: Agent, options: CompactOptions): Promise<CompactionJob> {
    const call = await this.llm.prepareCall(this.models.selectionFor(agent), options.signal)
    const { config } = call
    const contextWindow = windowWithin(limitsOf(agent.session, config), call.contextWindow) ?? Infinity
    return { ...options, agent, config, contextWindow, llm: this.llm, pruner: this.ctx.toolResultPruner }
  }
}

/** The turn cannot go on without the summary, so a request for one that fails is retried like the step's own. */
async function waitedOut(event: RequestErrorEvent, error: unknown): Promise<boolean> {
  const cause = error instanceof Error ? error.cause : undefined
  if (!(cause instanceof FailureError) || cause.code === 'CONTEXT_WINDOW_EXCEEDED') return false
  const failed = { ...event, failure: cause.failure }
  const decision = await event.agent.events.waterfall('agent/request-error', failed, () => Promise.resolve(undefined))
  return decision?.kind === 'retry'
}

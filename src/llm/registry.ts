/** The provider of `ctx.llm`, which routes each request to the adapter of its provider, and of `ctx.modelSettings`. */
import { Service, type Context } from '@deepseek-ai/cordis'
import type {} from '../boot/service.ts'
import { Dispatcher } from '../base/dispatch.ts'
import { FailureError, failureOf } from '../base/errors.ts'
import type { CallConfig, ModelSelection } from '../session/events.ts'
import { defined } from '../base/json.ts'
import type { FinishReason } from '../session/messages.ts'
import type {} from './credentials/service.ts'
import { applyLimits } from './limits/apply.ts'
import { limitsOf } from './limits/service.ts'
import { effectiveInfo } from './model-info.ts'
import type {
  ChunkRun,
  Connection,
  Llm,
  LlmAdapter,
  LlmRequest,
  LoggedRequest,
  ModelInfo,
  PreparedCall,
  ProviderInfo,
  SentRequest,
} from './service.ts'
import { modelSettingsIn } from './settings/file.ts'
import type { ModelSettings } from './settings/service.ts'

export const name = 'llm'
export const inject = ['app']

export function apply(ctx: Context): void {
  const settings = modelSettingsIn(ctx.app.home)
  ctx.provide('modelSettings', settings)
  new LlmRegistry(ctx, settings)
}

interface Route {
  readonly adapter: LlmAdapter
  readonly provider: ProviderInfo
}

const ABORTED: FinishReason = { kind: 'aborted', failure: { code: 'ABORTED', message: 'The request was stopped.' } }

class LlmRegistry extends Service implements Llm {
  private readonly adapters = new Set<LlmAdapter>()
  private readonly events: Dispatcher
  private readonly settings: ModelSettings

  constructor(ctx: Context, settings: ModelSettings) {
    super(ctx, 'llm')
    this.settings = settings
    this.events = new Dispatcher(ctx)
  }

  registerAdapter(adapter: LlmAdapter): () => void {
    const names = [...this.adapters].flatMap(({ providers }) => providers.map(({ id }) => id))
    const taken = adapter.providers.find(({ id }) => names.includes(id))
    if (taken) throw new Error(`The provider "${taken.id}" already has an adapter.`)
    const dispose = this.ctx.effect(() => {
      this.adapters.add(adapter)
      return () => this.adapters.delete(adapter)
    })
    return () => void dispose()
  }

  listProviders(): ProviderInfo[] {
    return [...this.routes().values()].map(({ provider }) => provider)
  }

  async listModels(provider: string, signal?: AbortSignal, trial?: Connection): Promise<readonly ModelInfo[]> {
    const { adapter } = await this.route(provider)
    const models = (await adapter.listModels?.(provider, signal, trial)) ?? []
    return Promise.all(models.map(info => this.overridden(provider, info.id, info)))
  }

  async baseUrl(provider: string): Promise<string | undefined> {
    return (await this.route(provider)).adapter.baseUrl?.(provider)
  }

  async isConfigured(provider: string): Promise<boolean> {
    const route = await this.find(provider)
    if (!route) return false
    const { credential } = route.provider
    return (
      route.adapter.isConfigured?.(provider) ??
      (!credential || Boolean(await this.ctx.get('credentials')?.resolve(credential)))
    )
  }

  async describeModel(provider: string, model: string): Promise<ModelInfo> {
    const { adapter } = await this.route(provider)
    return adapter.describeModel
      ? this.overridden(provider, model, await adapter.describeModel(provider, model))
      : this.resolveModelInfo(provider, model)
  }

  async resolveModelInfo(provider: string, model: string, signal?: AbortSignal): Promise<ModelInfo> {
    const { adapter } = await this.route(provider)
    const info = await adapter.resolveModelInfo?.(provider, model, signal)
    return this.overridden(provider, model, info ?? { id: model, inputs: ['text'] })
  }

  async checkSelection(selection: ModelSelection): Promise<void> {
    await this.route(selection.provider)
    if (selection.reasoningEffort)
      checkEffort(selection, (await this.describeModel(selection.provider, selection.model)).efforts)
  }

  async prepareCall(config: CallConfig, signal?: AbortSignal): Promise<PreparedCall> {
    const { contextWindow, efforts, defaultEffort, defaultMaxTokens } = await this.resolveModelInfo(
      config.provider,
      config.model,
      signal,
    )
    const { reasoningEffort = defaultEffort, maxTokens = defaultMaxTokens } = config
    checkEffort(config, efforts)
    const filled = {
      ...(reasoningEffort !== config.reasoningEffort && { reasoningEffort: true as const }),
      ...(maxTokens !== config.maxTokens && { maxTokens: true as const }),
    }
    return defined({
      config: defined({ ...config, reasoningEffort, maxTokens }),
      adapterDefaults: Object.keys(filled).length ? filled : undefined,
      contextWindow,
      retryPolicy: (await this.route(config.provider)).provider.retryPolicy,
    })
  }

  stream(request: LlmRequest): AsyncIterable<ChunkRun> {
    return this.events.waterfall('llm/stream', request, () => this.attempt(request))
  }

  async rebuild(request: LoggedRequest): Promise<SentRequest | undefined> {
    return (await this.find(request.provider).catch(() => undefined))?.adapter.rebuild?.(applyLimits(request))
  }

  private async *attempt(request: LlmRequest): AsyncGenerator<ChunkRun> {
    try {
      request.signal?.throwIfAborted()
      const { adapter } = await this.route(request.provider)
      for await (const item of adapter.stream(this.withinLimits(request))) {
        const run = 'type' in item ? [item] : item
        if (run.length) yield run
        if (run.at(-1)?.type === 'finish') return
        request.signal?.throwIfAborted()
      }
    } catch (error) {
      yield [
        { type: 'finish', reason: request.signal?.aborted ? ABORTED : { kind: 'error', failure: failureOf(error) } },
      ]
    }
  }

  private withinLimits(request: LlmRequest): LlmRequest {
    const session = this.ctx.get('sessions')?.get(request.sessionId ?? '')
    return applyLimits(session ? { limits: limitsOf(session, request), ...request } : request)
  }

  private async overridden(provider: string, model: string, info: ModelInfo): Promise<ModelInfo> {
    return effectiveInfo(info, (await this.settings.read()).providers?.[provider]?.models?.[model])
  }

  private routes(): Map<string, Route> {
    const routes = new Map<string, Route>()
    const add = (adapter: LlmAdapter, providers: readonly ProviderInfo[] = []): void => {
      for (const provider of providers) if (!routes.has(provider.id)) routes.set(provider.id, { adapter, provider })
    }
    for (const adapter of this.adapters) add(adapter, adapter.providers)
    for (const adapter of this.adapters) add(adapter, adapter.fallbackProviders?.())
    return routes
  }

  private async find(id: string): Promise<Route | undefined> {
    for (const adapter of this.adapters) {
      const provider = adapter.providers.find(provider => provider.id === id)
      if (provider) return { adapter, provider }
    }
    // The user may have named the server since the settings were last read.
    await this.settings.read()
    return this.routes().get(id)
  }

  private async route(provider: string): Promise<Route> {
    const route = await this.find(provider)
    if (route) return route
    throw new FailureError({
      code: 'NO_ADAPTER',
      message: `There is no model provider named "${provider}". Choose one of: ${[...this.routes().keys()].join(', ')}.`,
    })
  }
}

function checkEffort({ model, reasoningEffort }: ModelSelection, efforts: readonly string[] | undefined): void {
  if (reasoningEffort === undefined || !efforts || efforts.includes(reasoningEffort)) return
  const advice = efforts.length ? `Choose one of: ${efforts.join(', ')}.` : 'Select the model again, with no effort.'
  throw new FailureError({
    code: 'UNSUPPORTED_REASONING_EFFORT',
    message: `${model} has no reasoning effort "${reasoningEffort}". ${advice}`,
  })
}

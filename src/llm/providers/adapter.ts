/** The adapter of every provider behind HTTP. What differs between them is in their `Vendor`. */
import type { Context } from '@deepseek-ai/cordis'
import { untraced } from '../../base/dispatch.ts'
import { codeOf } from '../../base/errors.ts'
import { defined, jsonEqual } from '../../base/json.ts'
import { DEFAULT_TIMEOUT_SECONDS, runAttempt } from '../attempt.ts'
import { Conversations } from '../history/conversation.ts'
import { LIST_TIMEOUT_MS, send, limitedTo } from '../http/client.ts'
import { effectiveInfo } from '../model-info.ts'
import type { ChunkRun, Connection, LlmAdapter, LlmRequest, LoggedRequest, ModelInfo, SentRequest } from '../service.ts'
import type { ModelSettings } from '../settings/service.ts'
import { Endpoints } from './endpoint.ts'
import { apiOf, type Exchange, type ProviderSpec, type Vendor } from './vendor.ts'

export const ADAPTER_NEEDS = ['app', 'llm', 'credentials', 'modelSettings', 'sessions']

const LOCAL_TIMEOUT_SECONDS = 600
/** A user can restart their own server with another context size at any time. */
const LOCAL_FACTS_MS = 60_000

interface Learned {
  facts?: Partial<ModelInfo>
  api?: string | undefined
  until: number
}

interface AdapterOptions {
  /** Wins over the user's settings. */
  readonly baseUrl?: string | undefined
  readonly fallbackProviders?: () => readonly ProviderSpec[]
}

export class HttpAdapter implements LlmAdapter {
  readonly providers: readonly ProviderSpec[]
  readonly fallbackProviders: () => readonly ProviderSpec[]
  private readonly ctx: Context
  private readonly settings: ModelSettings
  private readonly endpoints: Endpoints
  private readonly conversations: Conversations
  private readonly learned = new Map<string, Learned>()

  constructor(
    ctx: Context,
    providers: readonly ProviderSpec[],
    { baseUrl, fallbackProviders = () => [] }: AdapterOptions,
  ) {
    this.providers = providers
    this.fallbackProviders = fallbackProviders
    this.ctx = ctx
    this.settings = ctx.modelSettings
    this.endpoints = new Endpoints(ctx.app, untraced(ctx.credentials), this.settings, baseUrl)
    this.conversations = new Conversations(ctx)
    ctx.on('credentials/changed', () => {
      this.learned.clear()
    })
  }

  async baseUrl(provider: string): Promise<string | undefined> {
    const spec = this.spec(provider)
    return (await this.endpoints.chosenUrl(spec)) ?? spec.defaultUrl
  }

  isConfigured(provider: string): Promise<boolean> {
    return this.endpoints.isConfigured(this.spec(provider))
  }

  async listModels(provider: string, signal?: AbortSignal, trial?: Connection): Promise<ModelInfo[]> {
    const spec = this.spec(provider)
    const vendor = await spec.load()
    const endpoint = await this.endpoints.resolve(spec, vendor, trial)
    const limited = limitedTo(LIST_TIMEOUT_MS, signal)
    if (trial) await vendor.checkKey?.(endpoint, limited)
    const models = await vendor.list(endpoint, limited).catch((error: unknown) => {
      // A cloud's account may be allowed to call models and not to list them.
      if (trial && spec.signInCommand && codeOf(error) === 'FORBIDDEN') return []
      // A compatible server need not list its models.
      if (trial && vendor.chatPath && codeOf(error) === 'HTTP_404') return []
      throw error
    })
    if (trial && vendor.chatPath) {
      const { checkChat } = await import('../chat/check.ts')
      await checkChat(endpoint, vendor.chatPath, limited, models[0]?.id).catch((error: unknown) => {
        const isKnownAddress = !spec.selfHosted && !trial.baseUrl
        if (!isKnownAddress || codeOf(error) === 'AUTH') throw error
      })
    }
    return models.map(listed => ({ ...vendor.describe(listed.id), ...listed }))
  }

  async describeModel(provider: string, model: string): Promise<ModelInfo> {
    return { ...(await this.spec(provider).load()).describe(model), ...this.learnedOf(provider, model).facts }
  }

  async resolveModelInfo(provider: string, model: string, signal?: AbortSignal): Promise<ModelInfo> {
    const spec = this.spec(provider)
    const vendor = await spec.load()
    const described = vendor.describe(model)
    const learned = this.learnedOf(provider, model)
    const mustAsk = !described.contextWindow && Date.now() > learned.until
    if (mustAsk) await this.inspect(spec, vendor, model, signal)
    return { ...described, ...learned.facts }
  }

  async *stream(request: LlmRequest): AsyncGenerator<ChunkRun> {
    const { provider, model, signal } = request
    const spec = this.spec(provider)
    const vendor = await spec.load()
    const endpoint = await this.endpoints.resolve(spec, vendor)
    const { timeoutSeconds = spec.selfHosted ? LOCAL_TIMEOUT_SECONDS : DEFAULT_TIMEOUT_SECONDS, models } =
      (await this.settings.read()).providers?.[provider] ?? {}
    if (request.purpose) await this.resolveModelInfo(provider, model, signal)
    const { facts, api: apiName } = this.learnedOf(provider, model)
    const refused = request.limits?.features ?? []
    const api = apiOf(vendor, apiName)
    const info = effectiveInfo({ ...vendor.describe(model), ...facts }, models?.[model])
    const audience = {
      images: info.inputs.includes('image'),
      sharedReasoning: vendor.sharedReasoning ?? false,
      api: apiName,
    }
    const conversation = this.conversations.of(request, audience, () => api.newEncoder(refused))
    yield* runAttempt({
      label: spec.label,
      request,
      timeoutSeconds,
      async *send(signal) {
        const history = await conversation.encode(request.messages)
        const { log } = conversation
        const wire = defined({ api: apiName, refused: refused.length ? [...refused] : undefined })
        if (log && !jsonEqual(log.last('reins/wire')?.data ?? {}, wire)) log.append('reins/wire', wire)
        const post: Exchange['post'] = (address, body, headers = {}) =>
          send(endpoint, address, { body, headers, signal })
        yield* api.stream(
          { request, info, servedContext: facts?.contextWindow, endpoint, signal, refused: new Set(refused), post },
          history,
        )
      },
    })
  }

  async rebuild(request: LoggedRequest): Promise<SentRequest> {
    return (await import('./rebuild.ts')).rebuild(this.ctx, this.spec(request.provider), request)
  }

  /** Asks the server about the model. The request itself reports a missing key or a server that is down. */
  private async inspect(spec: ProviderSpec, vendor: Vendor, model: string, signal?: AbortSignal): Promise<void> {
    if (!vendor.inspect) return
    const learned = this.learnedOf(spec.id, model)
    const endpoint = await this.endpoints.resolve(spec, vendor).catch(() => undefined)
    if (!endpoint) return
    const timeoutMs = spec.selfHosted ? LOCAL_TIMEOUT_SECONDS * 1000 : LIST_TIMEOUT_MS
    try {
      const found = await vendor.inspect(endpoint, model, limitedTo(timeoutMs, signal))
      const { api, ...facts } = found ?? {}
      const until = spec.selfHosted || !found ? Date.now() + LOCAL_FACTS_MS : Infinity
      Object.assign(learned, { api, facts, until })
    } catch (error) {
      signal?.throwIfAborted()
      if (codeOf(error) !== 'TRANSPORT') learned.until = Date.now() + LOCAL_FACTS_MS
    }
  }

  private spec(provider: string): ProviderSpec {
    const named = ({ id }: ProviderSpec): boolean => id === provider
    return (this.providers.find(named) ?? this.fallbackProviders().find(named)) as ProviderSpec
  }

  private learnedOf(provider: string, model: string): Learned {
    const key = `${provider}/${model}`
    const learned = this.learned.get(key) ?? { until: 0 }
    this.learned.set(key, learned)
    return learned
  }
}

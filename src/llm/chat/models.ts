/** Reads `GET /models` of a Chat Completions server, with the facts that well-known servers add to it. */
import type { Price, Rates } from '../../context/usage/service.ts'
import { defined, isName } from '../../base/json.ts'
import { fetchJson, type Endpoint } from '../http/client.ts'
import type { ListedModel } from '../providers/vendor.ts'

export interface WireModel {
  id: string
  owned_by?: string
  name?: string
  /** vLLM. */
  max_model_len?: number
  /** Groq. */
  context_window?: number
  /** Mistral. */
  max_context_length?: number
  /** llama.cpp. */
  meta?: { n_ctx?: number } | null
  /** OpenRouter, as are the rest. */
  context_length?: number
  top_provider?: { max_completion_tokens?: number | null }
  architecture?: { input_modalities?: string[] }
  supported_parameters?: string[]
  pricing?: Pricing & { overrides?: Pricing[] }
}
type Pricing = Record<string, unknown>

const MAX_OUTPUT_TOKENS = 32_000

export async function fetchChatModels(endpoint: Endpoint, signal: AbortSignal): Promise<WireModel[]> {
  const reply = await fetchJson<{ data: WireModel[] }>(endpoint, '/models', signal)
  const models = ([reply, reply.data].find(Array.isArray) as WireModel[] | undefined) ?? []
  return models.filter(
    ({ id, supported_parameters: supported }) => isName(id) && (supported?.includes('tools') ?? true),
  )
}

export async function listChatModels(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]> {
  return (await fetchChatModels(endpoint, signal)).map(listedModel)
}

export function listedModel(model: WireModel): ListedModel {
  const modalities = model.architecture?.input_modalities
  const outputCap = tokens(model.top_provider?.max_completion_tokens)
  return defined({
    id: model.id,
    label: isName(model.name) ? model.name : undefined,
    contextWindow: tokens(
      model.max_model_len ??
        model.context_window ??
        model.max_context_length ??
        model.meta?.n_ctx ??
        model.context_length,
    ),
    defaultMaxTokens: outputCap && Math.min(outputCap, MAX_OUTPUT_TOKENS),
    inputs: modalities && !modalities.includes('image') ? ['text' as const] : undefined,
    efforts: model.supported_parameters?.includes('reasoning') === false ? [] : undefined,
    price: priceOf(model.pricing),
  })
}

export function tokens(value: unknown): number | undefined {
  return Number.isSafeInteger(value) && (value as number) > 0 ? (value as number) : undefined
}

/** An override that also depends on the time of day is not a tier. */
function priceOf(pricing: WireModel['pricing']): Price | undefined {
  const { input, output, ...cache } = ratesOf(pricing ?? {})
  if (input === undefined || output === undefined) return undefined
  const tiers = (Array.isArray(pricing?.overrides) ? pricing.overrides : []).flatMap(override => {
    const above = tokens(override.min_prompt_tokens)
    return above && !Object.keys(override).some(key => key.startsWith('utc_')) ? [{ above, ...ratesOf(override) }] : []
  })
  return { input, output, ...cache, ...(tiers.length > 0 && { tiers }) }
}

/** They are strings, in dollars for one token. A router whose price varies gives -1. */
function ratesOf(pricing: Pricing): Partial<Rates> {
  const [input, output, cacheRead, cacheWrite] = ['prompt', 'completion', 'input_cache_read', 'input_cache_write'].map(
    name => {
      const each = pricing[name]
      return typeof each === 'string' && Number(each) >= 0 ? Number((Number(each) * 1e6).toPrecision(10)) : undefined
    },
  )
  return defined({ input, output, cacheRead, cacheWrite })
}

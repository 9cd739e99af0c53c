/** Anthropic's Messages API. */
import { createAnthropic, type AnthropicLanguageModelOptions } from '@ai-sdk/anthropic'
import { anthropicModelCatalog, getModelCapabilities } from '@ai-sdk/anthropic/internal'
import entries from 'reins:catalogue/anthropic'
import { defined, isRecord } from '../../base/json.ts'
import { nearestRelative } from '../catalogue/family.ts'
import { catalogueOf } from '../catalogue/lookup.ts'
import { tokens } from '../chat/models.ts'
import { fetchJson, type Endpoint } from '../http/client.ts'
import { SdkPrompt } from '../sdk/prompt.ts'
import { sdkTools, streamSdk, type SdkFormat } from '../sdk/stream.ts'
import type { ChunkRun, ModelInfo } from '../service.ts'
import { inspectByList, type Exchange, type ListedModel, type Vendor } from './vendor.ts'

const catalogue = catalogueOf(entries)
/** Models before 4.6 take a number of tokens instead of an effort. */
const BUDGETS: Record<string, number | undefined> = { low: 2048, medium: 8192, high: 16_000 }
const SMALLEST_BUDGET = 1024
const MAX_OUTPUT_TOKENS = { adaptive: 64_000, budget: 32_000 }
const CACHE_MARKER = { anthropic: { cacheControl: { type: 'ephemeral' } } }
const DELTA_KEYS = new Map<unknown, string>([
  ['text_delta', 'text'],
  ['thinking_delta', 'thinking'],
  ['input_json_delta', 'partial_json'],
])

export const claudeFormat: SdkFormat = {
  model: (settings, id) => createAnthropic(settings)(id),
  tools: sdkTools(),
  deltaOf({ type, index, delta }) {
    if (type !== 'content_block_delta' || !isRecord(delta)) return undefined
    const key = DELTA_KEYS.get(delta.type)
    return key ? { holder: delta, key, block: `${key} ${String(index)}` } : undefined
  },
}

export const vendor: Vendor<SdkPrompt> = {
  baseUrl: address => (address.endsWith('/v1') ? address : `${address}/v1`),
  headers: key => ({ 'x-api-key': key, 'anthropic-version': '2023-06-01' }),
  optionalFields: ['block_binding'],
  describe: describeClaude,
  list,
  inspect: inspectByList(list),
  newEncoder: () => new SdkPrompt(),
  stream: (exchange, history) => streamClaude(exchange, history, claudeFormat),
}

/** `id` may be a cloud's name for the model, such as `us.anthropic.claude-sonnet-5-5`. */
export function describeClaude(id: string): ModelInfo {
  const { maxOutputTokens, rejectsThinkingDisabled, supportsAdaptiveThinking, supportsXhighEffort } = capabilitiesOf(id)
  const cap = supportsAdaptiveThinking ? MAX_OUTPUT_TOKENS.adaptive : MAX_OUTPUT_TOKENS.budget
  const info: ModelInfo = {
    id,
    ...catalogue(plainName(id)),
    inputs: ['text', 'image'],
    // Another model behind a server with this API is held to no Claude's cap.
    defaultMaxTokens: id.includes('claude') ? Math.min(maxOutputTokens, cap) : cap,
  }
  if (/claude-[23]/.test(id)) return { ...info, efforts: [] }
  const efforts = rejectsThinkingDisabled ? [] : ['off']
  efforts.push('low', 'medium', 'high')
  if (supportsXhighEffort) efforts.push('xhigh')
  if (supportsAdaptiveThinking) efforts.push('max')
  return { ...info, efforts, defaultEffort: supportsAdaptiveThinking ? 'high' : 'medium' }
}

export function streamClaude(exchange: Exchange, history: SdkPrompt, format: SdkFormat): AsyncIterable<ChunkRun> {
  const { maxTokens, ...anthropic } = claudeOptions(exchange)
  const budget = anthropic.thinking && 'budgetTokens' in anthropic.thinking ? anthropic.thinking.budgetTokens : 0
  return streamSdk(exchange, history, format, {
    providerOptions: { anthropic },
    // The SDK adds the budget to the cap, and Reins counts it as part of it.
    maxOutputTokens: maxTokens - (budget ?? 0),
    ...(exchange.request.purpose !== 'session-title' && { cacheMarker: CACHE_MARKER }),
  })
}

/** The cap on the reply, and how the model is to think. */
export function claudeOptions({
  request,
  info,
  refused,
}: Exchange): Pick<AnthropicLanguageModelOptions, 'thinking' | 'effort'> & { maxTokens: number } {
  const maxTokens = request.maxTokens ?? info.defaultMaxTokens ?? MAX_OUTPUT_TOKENS.budget
  const [lowest] = info.efforts ?? []
  if (!lowest) return { maxTokens }
  const effort = request.purpose === 'session-title' ? lowest : (request.reasoningEffort ?? info.defaultEffort)
  if (!effort || effort === 'off') return { maxTokens, thinking: { type: 'disabled' } }
  const capabilities = capabilitiesOf(request.model)
  if (!capabilities.supportsAdaptiveThinking) {
    const budgetTokens = Math.min(BUDGETS[effort] ?? 0, Math.floor(maxTokens / 2))
    if (budgetTokens < SMALLEST_BUDGET) return { maxTokens, thinking: { type: 'disabled' } }
    return { maxTokens, thinking: { type: 'enabled', budgetTokens } }
  }
  const { rejectsThinkingDisabled: bindsThinking, rejectsSamplingParameters: hidesThinking } = capabilities
  return {
    maxTokens,
    effort: effort as NonNullable<AnthropicLanguageModelOptions['effort']>,
    thinking: {
      type: 'adaptive',
      ...(hidesThinking && { display: 'summarized' }),
      // These models bind thinking to all that came before it, and by default refuse it after a compaction.
      ...(bindsThinking && !refused.has('block_binding') && { blockBinding: { prefixMismatchBehavior: 'drop_block' } }),
    },
  }
}

/** The SDK would take an unknown `claude-sonnet-5-7` for `claude-sonnet-5`, and not for the newest of its line. */
function capabilitiesOf(id: string): ReturnType<typeof getModelCapabilities> {
  return getModelCapabilities(nearestRelative(plainName(id), Object.keys(anthropicModelCatalog)) ?? id)
}

function plainName(id: string): string {
  return /claude-[^@:]*/.exec(id)?.[0] ?? id
}

async function list(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]> {
  const { data = [] } = await fetchJson<{
    data: { id: string; display_name?: string; max_input_tokens?: number | null }[]
  }>(endpoint, '/models?limit=1000', signal)
  return data.map(model =>
    defined({ id: model.id, label: model.display_name, contextWindow: tokens(model.max_input_tokens) }),
  )
}

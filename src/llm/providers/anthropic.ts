/** Anthropic's Messages API. */
import { createAnthropic, type AnthropicLanguageModelOptions } from '@ai-sdk/anthropic'
import { getModelCapabilities } from '@ai-sdk/anthropic/internal'
import entries from 'reins:catalogue/anthropic'
import { defined, isRecord } from '../../base/json.ts'
import { catalogueOf } from '../catalogue/lookup.ts'
import { tokens } from '../chat/models.ts'
import { fetchJson, type Endpoint } from '../http/client.ts'
import { SdkPrompt } from '../sdk/prompt.ts'
import { sdkTools, streamSdk, type SdkCall, type SdkFormat } from '../sdk/stream.ts'
import { inspectByList, type Exchange, type ListedModel, type Vendor } from './vendor.ts'

const catalogue = catalogueOf(entries)
/** Models before 4.6 take a number of tokens instead of an effort. */
const BUDGETS: Record<string, number | undefined> = { low: 2048, medium: 8192, high: 16_000 }
const SMALLEST_BUDGET = 1024
const MAX_OUTPUT_TOKENS = { adaptive: 64_000, budget: 32_000 }
const MARKER = { type: 'ephemeral' }
const CACHE: NonNullable<SdkCall['cache']> = {
  system: { anthropic: { cacheControl: MARKER } },
  message(item) {
    const blocks = item.content as object[]
    return { ...item, content: blocks.with(-1, { ...blocks.at(-1), cache_control: MARKER }) }
  },
}
const DELTA_KEYS = new Map<unknown, string>([
  ['text_delta', 'text'],
  ['thinking_delta', 'thinking'],
  ['input_json_delta', 'partial_json'],
])

const format: SdkFormat = {
  model: (settings, id) => createAnthropic(settings)(id),
  messagesKey: 'messages',
  tools: sdkTools(),
  deltaOf({ type, index, delta }) {
    const key = type === 'content_block_delta' && isRecord(delta) && DELTA_KEYS.get(delta.type)
    return key ? { holder: delta, key, block: `${key} ${String(index)}` } : undefined
  },
}

export const vendor: Vendor<SdkPrompt> = {
  baseUrl: address => (address.endsWith('/v1') ? address : `${address}/v1`),
  headers: key => ({ 'x-api-key': key, 'anthropic-version': '2023-06-01' }),
  optionalFields: ['block_binding'],
  describe(id) {
    const { maxOutputTokens, rejectsThinkingDisabled, rejectsSamplingParameters: hasXhigh } = getModelCapabilities(id)
    const adaptive = isAdaptive(id)
    const levels = adaptive ? ['low', 'medium', 'high', ...(hasXhigh ? ['xhigh'] : []), 'max'] : Object.keys(BUDGETS)
    const thinks = !/claude-(?:2|3)/.test(id)
    return defined({
      id,
      ...catalogue(id),
      inputs: ['text', 'image'],
      defaultMaxTokens: id.includes('claude')
        ? Math.min(maxOutputTokens, MAX_OUTPUT_TOKENS[adaptive ? 'adaptive' : 'budget'])
        : MAX_OUTPUT_TOKENS.budget,
      efforts: thinks ? [...(rejectsThinkingDisabled ? [] : ['off']), ...levels] : [],
      defaultEffort: thinks ? (adaptive ? 'high' : 'medium') : undefined,
    })
  },
  list,
  inspect: inspectByList(list),
  newEncoder: () => new SdkPrompt(),
  stream(exchange, history) {
    const { maxTokens = exchange.info.defaultMaxTokens ?? MAX_OUTPUT_TOKENS.budget, purpose } = exchange.request
    const anthropic = thinkingOptions(exchange, maxTokens)
    // The SDK adds the budget to the cap, and Reins counts it as part of it.
    const budget =
      anthropic.thinking && 'budgetTokens' in anthropic.thinking ? (anthropic.thinking.budgetTokens ?? 0) : 0
    return streamSdk(exchange, history, format, {
      providerOptions: { anthropic },
      maxOutputTokens: maxTokens - budget,
      ...(purpose !== 'session-title' && { cache: CACHE }),
    })
  },
}

function isAdaptive(model: string): boolean {
  return getModelCapabilities(model).rejectsSamplingParameters || /claude-\w+-4-6/.test(model)
}

function thinkingOptions(
  { request: { model, purpose, reasoningEffort }, info, refused }: Exchange,
  maxTokens: number,
): Pick<AnthropicLanguageModelOptions, 'thinking' | 'effort'> {
  if (!info.efforts?.length) return {}
  const effort = (purpose === 'session-title' ? info.efforts[0] : (reasoningEffort ?? info.defaultEffort)) ?? 'off'
  if (effort === 'off') return { thinking: { type: 'disabled' } }
  if (!isAdaptive(model)) {
    const budgetTokens = Math.min(BUDGETS[effort] ?? 0, Math.floor(maxTokens / 2))
    return { thinking: budgetTokens < SMALLEST_BUDGET ? { type: 'disabled' } : { type: 'enabled', budgetTokens } }
  }
  const { rejectsThinkingDisabled: bindsThinking, rejectsSamplingParameters: hidesThinking } =
    getModelCapabilities(model)
  return {
    effort: effort as NonNullable<AnthropicLanguageModelOptions['effort']>,
    thinking: {
      type: 'adaptive',
      ...(hidesThinking && { display: 'summarized' }),
      // These models bind thinking to all that came before it, and by default refuse it after a compaction.
      ...(bindsThinking && !refused.has('block_binding') && { blockBinding: { prefixMismatchBehavior: 'drop_block' } }),
    },
  }
}

async function list(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]> {
  const { data = [] } = await fetchJson<{
    data: { id: string; display_name?: string; max_input_tokens?: number | null }[]
  }>(endpoint, '/models?limit=1000', signal)
  return data.map(model =>
    defined({ id: model.id, label: model.display_name, contextWindow: tokens(model.max_input_tokens) }),
  )
}

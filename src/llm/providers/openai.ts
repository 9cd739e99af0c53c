/** OpenAI's Responses API, used statelessly: nothing is stored there, and reasoning travels encrypted in the history. */
import { createOpenAI } from '@ai-sdk/openai'
import entries from 'reins:catalogue/openai'
import { defined } from '../../base/json.ts'
import { catalogueOf } from '../catalogue/lookup.ts'
import { listChatModels } from '../chat/models.ts'
import { objectRooted } from '../history/tool-schema.ts'
import { SdkPrompt } from '../sdk/prompt.ts'
import { sdkTools, streamSdk, type SdkFormat } from '../sdk/stream.ts'
import type { ChunkRun } from '../service.ts'
import type { Exchange, Vendor } from './vendor.ts'

const catalogue = catalogueOf(entries)
const NOT_FOR_CHAT =
  /embedding|moderation|whisper|tts|transcribe|audio|realtime|image|dall-e|sora|davinci|babbage|instruct|search/
const MAX_OUTPUT_TOKENS = { gpt: 128_000, other: 100_000 }
/** Only verified organisations may ask for summaries of reasoning. */
const SUMMARIES = 'reasoning summar'
const SMALLEST_CAP = 16
const MAX_CACHE_KEY_CHARS = 64
const DELTAS = new Set<unknown>([
  'response.output_text.delta',
  'response.reasoning_summary_text.delta',
  'response.function_call_arguments.delta',
])

const format: SdkFormat = {
  model: (settings, id) => createOpenAI(settings).responses(id),
  // The API's default for tools is strict, which turns every optional argument into a required one.
  tools: sdkTools(objectRooted, { strict: false }),
  deltaOf(event) {
    const { type, output_index: item, summary_index: part } = event
    return DELTAS.has(type)
      ? { holder: event, key: 'delta', block: `${String(type)} ${String(item)} ${String(part)}` }
      : undefined
  },
}

export const vendor: Vendor<SdkPrompt> = {
  optionalFields: [SUMMARIES],
  describe(id) {
    const efforts = effortsOf(id)
    const cap = efforts.length ? MAX_OUTPUT_TOKENS[id.startsWith('gpt') ? 'gpt' : 'other'] : undefined
    return {
      id,
      ...catalogue(id),
      efforts,
      ...(cap && { defaultMaxTokens: cap }),
      inputs: /^(?:gpt-3|o[13]-mini)/.test(id) ? ['text'] : ['text', 'image'],
    }
  },
  list: async (endpoint, signal) =>
    (await listChatModels(endpoint, signal))
      .filter(({ id }) => !NOT_FOR_CHAT.test(id))
      .sort((a, b) => a.id.localeCompare(b.id)),
  newEncoder: () => new SdkPrompt(),
  stream: (exchange, history) => streamResponses(exchange, history),
}

/** `forceReasoning` is for a reasoning model whose name does not show it. */
export function streamResponses(
  exchange: Exchange,
  history: SdkPrompt,
  forceReasoning = false,
): AsyncIterable<ChunkRun> {
  const { purpose, reasoningEffort, maxTokens, model, messages } = exchange.request
  const efforts = effortsOf(model)
  const effort = purpose === 'session-title' ? efforts[0] : reasoningEffort
  const reasons = forceReasoning || efforts.length > 0
  const openai = defined({
    store: false,
    // Requests that begin with the same message share a prefix, in a fork too.
    promptCacheKey: messages[0]?.id.slice(0, MAX_CACHE_KEY_CHARS),
    forceReasoning: forceReasoning || undefined,
    reasoningEffort: effort === 'off' ? 'none' : effort,
    // Left undefined, the SDK asks for a detailed one.
    reasoningSummary: reasons && !exchange.refused.has(SUMMARIES) ? 'auto' : null,
  })
  return streamSdk(exchange, history, format, {
    providerOptions: { openai },
    ...(maxTokens && { maxOutputTokens: Math.max(maxTokens, SMALLEST_CAP) }),
  })
}

/** The API does not list them. */
function effortsOf(model: string): string[] {
  const version = Number(/^gpt-(\d+(?:\.\d)?)/.exec(model)?.[1] ?? 0)
  if (/chat/.test(model) || (version < 5 && !/^o\d/.test(model))) return []
  if (/-pro/.test(model)) return ['high']
  const canStop = version >= 6 ? /^gpt-6(?:-sol|-luna|\.1-terra)$/.test(model) : version >= 5.1 && !/codex/.test(model)
  const efforts = canStop ? ['off', 'low', 'medium', 'high'] : ['low', 'medium', 'high']
  if (version >= 5.2) efforts.push('xhigh')
  if (version >= 5.6) efforts.push('max')
  return efforts
}

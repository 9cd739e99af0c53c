/** Google's Gemini API. It caches repeated prefixes by itself. */
import { createGoogle } from '@ai-sdk/google'
import entries from 'reins:catalogue/google'
import { defined, isRecord } from '../../base/json.ts'
import { catalogueOf } from '../catalogue/lookup.ts'
import { tokens } from '../chat/models.ts'
import { narrowSchema } from '../history/narrow-schema.ts'
import { fetchJson, type Endpoint } from '../http/client.ts'
import { SdkPrompt } from '../sdk/prompt.ts'
import { sdkTools, streamSdk, type SdkFormat } from '../sdk/stream.ts'
import type { ChunkRun } from '../service.ts'
import { inspectByList, type Exchange, type ListedModel, type Vendor } from './vendor.ts'

interface WireModel {
  name: string
  displayName?: string
  inputTokenLimit?: number
  supportedGenerationMethods?: string[]
}

const catalogue = catalogueOf(entries)
export const NOT_FOR_CHAT = /tts|image|audio|live|embedding/
/** Gemini 2.5 takes a number of tokens instead of a level. */
const BUDGETS: Record<string, number | undefined> = { low: 1024, medium: 8192, high: 24_576 }

export const geminiFormat: SdkFormat = {
  model: (settings, id) => createGoogle(settings)(id),
  tools: sdkTools(narrowSchema),
  deltaOf({ candidates, promptFeedback }) {
    const content = sole(candidates, ['content', 'index'])?.content
    const part = isRecord(content) && !promptFeedback ? sole(content.parts, ['text', 'thought']) : undefined
    return part && { holder: part, key: 'text', block: part.thought ? 'thought' : 'text' }
  },
}

export const vendor: Vendor<SdkPrompt> = {
  baseUrl: address => (/\/v1\w*$/.test(address) ? address : `${address}/v1beta`),
  headers: key => ({ 'x-goog-api-key': key }),
  describe(id) {
    const efforts = /^gemini-(?!1|2\.0)/.test(id)
      ? Object.keys(BUDGETS).filter(level => level !== 'medium' || !id.startsWith('gemini-3-pro'))
      : []
    return { id, ...catalogue(id), efforts, inputs: ['text', 'image'] }
  },
  list,
  inspect: inspectByList(list),
  newEncoder: () => new SdkPrompt(),
  stream: (exchange, history) => streamGemini(exchange, history, geminiFormat),
}

export function streamGemini(exchange: Exchange, history: SdkPrompt, format: SdkFormat): AsyncIterable<ChunkRun> {
  const { model, purpose, reasoningEffort } = exchange.request
  const effort = purpose === 'session-title' ? 'low' : reasoningEffort
  const thinkingConfig = model.startsWith('gemini-2.5')
    ? defined({ includeThoughts: true, thinkingBudget: BUDGETS[effort ?? ''] })
    : defined({ includeThoughts: true, thinkingLevel: effort })
  const google = exchange.info.efforts?.length ? { thinkingConfig } : {}
  return streamSdk(exchange, history, format, { providerOptions: { google } })
}

/** The one object in `list`, if it has no keys but these. */
function sole(list: unknown, keys: readonly string[]): Record<string, unknown> | undefined {
  const item: unknown = Array.isArray(list) && list.length === 1 && list[0]
  return isRecord(item) && Object.keys(item).every(key => keys.includes(key)) ? item : undefined
}

async function list(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]> {
  const { models = [] } = await fetchJson<{ models: WireModel[] }>(endpoint, '/models?pageSize=1000', signal)
  return models
    .filter(model => model.supportedGenerationMethods?.includes('generateContent') ?? true)
    .filter(model => !NOT_FOR_CHAT.test(model.name))
    .map(({ name, displayName: label, inputTokenLimit }) =>
      defined({ id: name.replace(/^models\//, ''), label, contextWindow: tokens(inputTokenLimit) }),
    )
}

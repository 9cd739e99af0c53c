/** The `deepseek-official` provider: Chat Completions with DeepSeek's models and thinking rules. It is the default, so it loads at start-up. */
import type { Context } from '@deepseek-ai/cordis'
import entries from 'reins:catalogue/deepseek'
import * as z from 'zod/mini'
import { catalogueOf } from './catalogue/lookup.ts'
import { ChatHistory } from './chat/history.ts'
import { chatBody, streamChat } from './chat/stream.ts'
import { ADAPTER_NEEDS, HttpAdapter } from './providers/adapter.ts'
import type { ProviderSpec, Vendor } from './providers/vendor.ts'
import type { LlmRequest } from './service.ts'

export const name = 'llm-deepseek'
export const inject = ADAPTER_NEEDS
export const Config = z.prefault(z.strictObject({ baseUrl: z.optional(z.string()) }), {})

const catalogue = catalogueOf(entries)
/** DeepSeek routes the retired `deepseek-v4-flash` to `deepseek-flash`, which sees images. Later models are taken to see them too. */
const TEXT_ONLY = /^deepseek-(?:chat|reasoner|v3|v4-pro)/
const EFFORTS = ['off', 'low', 'high', 'max']

const vendor: Vendor<ChatHistory> = {
  sharedReasoning: true,
  describe: id => ({
    id,
    contextWindow: 1_000_000,
    ...catalogue(id),
    label: id,
    defaultMaxTokens: 256_000,
    efforts: EFFORTS,
    defaultEffort: 'high',
    inputs: TEXT_ONLY.test(id) ? ['text'] : ['text', 'image'],
  }),
  list: async (endpoint, signal) => (await import('./chat/models.ts')).listChatModels(endpoint, signal),
  optionalFields: ['stream_options', 'thinking', 'reasoning_effort'],
  // It refuses calls that come with no `reasoning_content`, even those that another model made.
  newEncoder: refused => new ChatHistory([...refused, 'bare_calls']),
  stream: (exchange, history) => streamChat(exchange, chatBody(exchange, history, thinking(exchange.request))),
}

const DEEPSEEK: ProviderSpec = {
  id: 'deepseek-official',
  label: 'DeepSeek',
  credential: 'DEEPSEEK_API_KEY',
  urlVariable: 'DEEPSEEK_BASE_URL',
  defaultUrl: 'https://api.deepseek.com',
  defaultModel: 'deepseek-flash',
  load: () => vendor,
}

export function apply(ctx: Context, { baseUrl }: z.output<typeof Config>): void {
  ctx.llm.registerAdapter(new HttpAdapter(ctx, [DEEPSEEK], { baseUrl }))
}

function thinking({ reasoningEffort = 'high', purpose }: LlmRequest): object {
  if (reasoningEffort === 'off' || purpose === 'session-title') return { thinking: { type: 'disabled' } }
  return { thinking: { type: 'enabled' }, reasoning_effort: reasoningEffort }
}

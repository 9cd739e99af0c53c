/** OpenRouter: Chat Completions, with its own field for effort and with prompt caching for Anthropic's models. */
import type { ChatHistory } from '../chat/history.ts'
import { listChatModels } from '../chat/models.ts'
import { chatBody, streamChat } from '../chat/stream.ts'
import { chatVendor, effortWord } from '../chat/vendor.ts'
import { fetchJson } from '../http/client.ts'
import { inspectByList, type Vendor } from './vendor.ts'

export const vendor: Vendor<ChatHistory> = {
  ...chatVendor,
  list: listChatModels,
  inspect: inspectByList(listChatModels),
  optionalFields: ['cache_control'],
  checkKey: (endpoint, signal) => fetchJson(endpoint, '/key', signal),
  stream(exchange, history) {
    const { request } = exchange
    const effort = effortWord(request)
    const cached = request.model.startsWith('anthropic/') && !request.purpose
    return streamChat(
      exchange,
      chatBody(exchange, history, {
        reasoning: effort && { effort },
        cache_control: cached ? { type: 'ephemeral' } : undefined,
      }),
    )
  },
}

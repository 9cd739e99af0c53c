/** What the vendors that speak Chat Completions have in common. */
import type { Api, Vendor } from '../providers/vendor.ts'
import type { LlmRequest } from '../service.ts'
import { ChatHistory } from './history.ts'
import { chatBody, streamChat } from './stream.ts'

const EFFORTS = ['off', 'low', 'medium', 'high']

/** Nothing is sent unless the user chose an effort. */
export function effortWord({ reasoningEffort }: LlmRequest): string | undefined {
  return reasoningEffort === 'off' ? 'none' : reasoningEffort
}

export const chatVendor: Api<ChatHistory> & Pick<Vendor, 'describe'> = {
  optionalFields: ['stream_options', 'max_tokens', 'temperature', 'reasoning_effort'],
  // Images are tried, and left out once the server refuses them.
  describe: id => ({ id, efforts: EFFORTS, inputs: ['text', 'image'] }),
  newEncoder: refused => new ChatHistory([...refused, 'consecutive_roles']),
  stream: (exchange, history) =>
    streamChat(exchange, chatBody(exchange, history, { reasoning_effort: effortWord(exchange.request) })),
}

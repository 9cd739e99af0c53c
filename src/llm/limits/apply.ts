/** Brings a request within its server's limits. Images, reasoning and features are left to the adapter, which knows their wire form. */
import { defined } from '../../base/json.ts'
import { toBlocks, type Message } from '../../session/messages.ts'
import { narrowSchema } from '../history/narrow-schema.ts'
import type { LlmRequest } from '../service.ts'

const REFUSED = toBlocks('[This is left out, because the provider refused every request that held it.]')
/** An adapter encodes a message only once if it is the same object at each step. */
const placeholders = new WeakMap<Message, Message>()

export function applyLimits<Request extends LlmRequest>(request: Request): Request {
  const { maxTokens, plainSchemas, tools: refusedTools, content } = request.limits ?? {}
  let { tools, messages } = request
  if (refusedTools) tools = tools?.filter(({ name }) => !refusedTools.includes(name))
  if (plainSchemas) tools = tools?.map(tool => ({ ...tool, parameters: narrowSchema(tool.parameters) }))
  if (content) messages = messages.map(message => (content.includes(message.id) ? placeholderFor(message) : message))
  const cap = maxTokens && Math.min(maxTokens, request.maxTokens ?? Infinity)
  return { ...request, ...defined({ tools, messages, maxTokens: cap }) }
}

function placeholderFor(message: Message): Message {
  const [first] = message.content
  const content = first?.type === 'tool-result' ? [{ ...first, content: REFUSED }] : REFUSED
  const placeholder = placeholders.get(message) ?? ({ ...message, content } as Message)
  placeholders.set(message, placeholder)
  return placeholder
}

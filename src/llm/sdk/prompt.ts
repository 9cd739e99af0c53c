/** A history as an AI SDK provider takes it. */
import type { LanguageModelV4Message, SharedV4ProviderOptions } from '@ai-sdk/provider'
import { defined, isRecord } from '../../base/json.ts'
import type { Encoder } from '../history/conversation.ts'
import type { Entry } from '../history/mender.ts'

/** One part of a reply, with what the provider wants back on it. Logged in order under the key `parts`. A part with no text has no block. */
export interface ReplayPart {
  type: 'text' | 'reasoning' | 'tool-call'
  hasBlock: boolean
  options?: SharedV4ProviderOptions
}

type AssistantContent = Extract<LanguageModelV4Message, { role: 'assistant' }>['content']

type Reply = Extract<Entry, { role: 'assistant' }>
type ReplyBlock = Reply['blocks'][number]

export class SdkPrompt implements Encoder {
  readonly messages: LanguageModelV4Message[] = []

  add(entry: Entry): void {
    if (entry.role === 'assistant') {
      this.messages.push({ role: 'assistant', content: replyParts(entry) })
      return
    }
    if (entry.role === 'user') {
      const content = entry.parts.map(part => {
        if (part.type === 'text') return part
        return { type: 'file', mediaType: part.mediaType, data: { type: 'data', data: part.base64 } } as const
      })
      this.messages.push({ role: 'user', content })
      return
    }
    const output = { type: entry.isError ? 'error-text' : 'text', value: entry.text } as const
    const result = { type: 'tool-result', toolCallId: entry.call.id, toolName: entry.call.name, output } as const
    // Gemini wants all the results of one reply in one message.
    const last = this.messages.at(-1)
    if (last?.role === 'tool') last.content.push(result)
    else this.messages.push({ role: 'tool', content: [result] })
  }
}

/** Pairs the reply's blocks with what the provider wants back on each. */
function replyParts({ blocks, replayState }: Reply): AssistantContent {
  const logged = isRecord(replayState) && Array.isArray(replayState.parts) ? replayState.parts : []
  const unpaired = [...blocks]
  const parts: AssistantContent = []
  for (const { type, hasBlock, options } of logged as unknown as ReplayPart[]) {
    if (hasBlock) {
      const at = unpaired.findIndex(block => block.type === type)
      if (at >= 0) parts.push(...unpaired.splice(at, 1).flatMap(block => partsOf(block, options)))
    } else if (type === 'reasoning') {
      parts.push(...partsOf({ type, text: '' }, options))
    }
  }
  return [...parts, ...unpaired.flatMap(block => partsOf(block))]
}

/** Providers refuse blank text, and reasoning that they did not sign. */
function partsOf(block: ReplyBlock, providerOptions?: SharedV4ProviderOptions): AssistantContent {
  if (block.type === 'tool-call') {
    const { id: toolCallId, name: toolName, input } = block
    return [defined({ type: 'tool-call', toolCallId, toolName, input, providerOptions })]
  }
  if (block.type === 'text' && !block.text.trim()) return []
  if (block.type === 'reasoning' && !providerOptions) return []
  return [defined({ ...block, providerOptions })]
}

/** A history for an AI SDK provider. The SDK is given only the last reply and what follows it: what it made of the rest is kept as bytes. */
import type { LanguageModelV3Message, SharedV3ProviderOptions } from '@ai-sdk/provider'
import { defined, isRecord } from '../../base/json.ts'
import type { Encoder } from '../history/conversation.ts'
import { JsonList } from '../history/json-list.ts'
import type { Entry } from '../history/mender.ts'

/** One part of a reply, with what the provider wants back on it. Logged in order under the key `parts`. A part with no text has no block. */
export interface ReplayPart {
  type: 'text' | 'reasoning' | 'tool-call'
  hasBlock: boolean
  options?: SharedV3ProviderOptions
}

type AssistantContent = Extract<LanguageModelV3Message, { role: 'assistant' }>['content']

/** One element of the request's array of messages, in the provider's format. */
export interface WireItem {
  readonly role?: string
  readonly content?: unknown
}

export class SdkPrompt implements Encoder {
  /** What the SDK has yet to encode for good. */
  messages: LanguageModelV3Message[] = []
  private readonly settled = new JsonList()
  /** The item after `settled`. It ended the request before, so it still takes a cache marker. */
  private boundary: WireItem | undefined
  /** What the SDK made of `messages`, if they have not changed since. */
  private encoded: WireItem[] | undefined

  add(entry: Entry): void {
    // Providers merge neighbours of one role, so a request is final only once a reply follows the user's side.
    if (this.encoded && entry.role === 'assistant' && this.messages.at(-1)?.role !== 'assistant') {
      this.boundary = this.encoded.pop()
      for (const item of this.encoded) this.settled.push(item)
      this.messages = []
    }
    this.encoded = undefined
    if (entry.role === 'assistant') return void this.messages.push({ role: 'assistant', content: replyParts(entry) })
    if (entry.role === 'user') {
      return void this.messages.push({
        role: 'user',
        content: entry.parts.map(part =>
          part.type === 'text' ? part : { type: 'file', mediaType: part.mediaType, data: part.base64 },
        ),
      })
    }
    const output = { type: entry.isError ? 'error-text' : 'text', value: entry.text } as const
    const result = { type: 'tool-result', toolCallId: entry.call.id, toolName: entry.call.name, output } as const
    // Gemini wants all the results of one reply in one message.
    const last = this.messages.at(-1)
    if (last?.role === 'tool') last.content.push(result)
    else this.messages.push({ role: 'tool', content: [result] })
  }

  /** The whole request, from the one that the SDK wrote for `messages`. `key` names its array of messages. */
  body(written: string, key: string, markForCache?: (item: WireItem) => WireItem): Buffer[] {
    const { [key]: fresh = [], ...settings } = JSON.parse(written) as Record<string, WireItem[] | undefined>
    const items = (this.encoded = this.boundary
      ? [this.boundary, ...fresh.filter(({ role }) => role !== 'system' && role !== 'developer')]
      : fresh)
    // The end of the request before is marked too: the provider looks back only so many blocks for it.
    const marked = [items.findLastIndex(({ role }) => role === 'assistant') - 1, items.length - 1]
    const after = markForCache ? items.map((item, at) => (marked.includes(at) ? markForCache(item) : item)) : items
    return this.settled.within(`${JSON.stringify(settings).slice(0, -1)},"${key}":`, '}', { after })
  }
}

function replyParts({ blocks, replayState }: Extract<Entry, { role: 'assistant' }>): AssistantContent {
  const logged =
    isRecord(replayState) && Array.isArray(replayState.parts) ? (replayState.parts as unknown as ReplayPart[]) : []
  const unused = [...blocks]
  const paired = logged.map(({ type, hasBlock, options }) => {
    const at = hasBlock ? unused.findIndex(block => block.type === type) : -1
    return {
      block: at >= 0 ? unused.splice(at, 1)[0] : !hasBlock && type === 'reasoning' ? { type, text: '' } : undefined,
      options,
    }
  })
  return [...paired, ...unused.map(block => ({ block, options: undefined }))].flatMap(
    ({ block, options: providerOptions }): AssistantContent => {
      if (block?.type === 'tool-call')
        return [
          defined({
            type: 'tool-call',
            toolCallId: block.id,
            toolName: block.name,
            input: block.input,
            providerOptions,
          }),
        ]
      // Providers refuse blank text, and reasoning that they did not sign.
      if (!block || (block.type === 'text' ? !block.text.trim() : !providerOptions)) return []
      return [defined({ ...block, providerOptions })]
    },
  )
}

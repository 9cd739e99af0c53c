/** Token counts without a tokenizer. They only have to bridge the gap since the provider's last report. */
import type { RequestHeader } from '../../session/events.ts'
import type { Block, Message } from '../../session/messages.ts'

const OVERHEAD = 4
const PIXELS_PER_TOKEN = 750

/** A quarter of a token for an ASCII character and half a token for a Chinese or Japanese one, which is near what tokenizers give. */
export function estimateText(text: string): number {
  return Math.ceil((text.length + Buffer.byteLength(text)) / 8)
}

function estimateBlock(block: Block): number {
  switch (block.type) {
    case 'text':
    case 'reasoning':
      return estimateText(block.text)
    case 'tool-call':
      return estimateText(block.name) + estimateText(block.arguments)
    case 'tool-result':
      return estimateBlocks(block.content)
    case 'image':
      return Math.ceil((block.attachment.width * block.attachment.height) / PIXELS_PER_TOKEN)
    default:
      return estimateText(JSON.stringify(block))
  }
}

function estimateBlocks(blocks: readonly Block[]): number {
  return blocks.reduce((sum, block) => sum + estimateBlock(block) + OVERHEAD, 0)
}

function memoized<Key extends object>(estimate: (key: Key) => number): (key: Key | undefined) => number {
  const known = new WeakMap<Key, number>()
  return key => {
    if (!key) return 0
    const tokens = known.get(key) ?? estimate(key)
    known.set(key, tokens)
    return tokens
  }
}

export const estimateMessage = memoized<Message>(message => estimateBlocks(message.content) + OVERHEAD)

export const estimateHeader = memoized<RequestHeader>(
  ({ system, tools }) =>
    (system ? estimateText(system) + OVERHEAD : 0) + (tools ? estimateText(JSON.stringify(tools)) + OVERHEAD : 0),
)

export function estimateMessages(messages: readonly (Message | undefined)[]): number {
  return messages.reduce((sum, message) => sum + estimateMessage(message), 0)
}

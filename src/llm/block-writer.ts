/** For adapters: turns the pieces of a reply into well-formed chunks, and gathers them into runs. */
import { defined, type Json } from '../base/json.ts'
import { newCallId, type Block, type FinishReason, type StreamChunk, type Usage } from '../session/messages.ts'
import { ThinkTags } from './think-tags.ts'
import { mendArguments } from './tool-arguments.ts'

interface OpenBlock {
  readonly index: number
  readonly type: 'text' | 'reasoning' | 'tool-call'
  readonly pieces: string[]
  id: string
  name: string
}

const EMPTY: FinishReason = {
  kind: 'error',
  failure: { code: 'EMPTY_RESPONSE', message: 'The model gave an empty reply. Try again.' },
}

const CAPPED = /length|limit|truncat|max.*tokens/i
const FILTERED = /filter|safety|refus|sensitive|moderat|guardrail|block|prohibit|recitation|spii/i
const BROKEN = /error|fail|abort|cancel|interrupt|timeout|network|insufficient|malformed|unexpected|incomplete/i

export class BlockWriter {
  private readonly blocks = new Map<string | number, OpenBlock>()
  private readonly callIds = new Set<string>()
  private run: StreamChunk[] = []
  private textSlot = 'text'
  private readonly thinkTags = new ThinkTags((type, text) => {
    this.write(type, text, type === 'text' ? this.textSlot : type)
  })

  /** The reasoning came in the text, between tags. */
  get hasThinkTags(): boolean {
    return this.thinkTags.found
  }

  /** Empty text opens no block. `slot` tells several blocks of one type apart. */
  text(type: 'text' | 'reasoning', text: string, slot: string = type): void {
    if (this.thinkTags.isOver || type === 'reasoning') return this.write(type, text, slot)
    this.textSlot = slot
    this.thinkTags.push(text)
  }

  /** `slot` tells the calls of one reply apart. A call keeps its first id, unless that is missing or taken. */
  toolCall(slot: string | number, id: string | undefined, name: string | undefined, argumentsDelta: string): void {
    this.thinkTags.flush()
    const block = this.blocks.get(slot) ?? this.open(slot, 'tool-call')
    if (!block.id) {
      block.id = id && !this.callIds.has(id) ? id : newCallId()
      this.callIds.add(block.id)
    }
    if (name) block.name = name
    block.pieces.push(argumentsDelta)
    this.run.push(
      defined({
        type: 'tool-call-delta',
        index: block.index,
        id: block.id,
        name: block.name || undefined,
        argumentsDelta,
      }),
    )
  }

  /** Ends every block, then the reply. Whether a normal end is one with calls, or is empty, is judged by what was written. */
  finish(reason: FinishReason, usage: Usage | undefined, replayState?: Json): void {
    this.thinkTags.flush()
    for (const { index, type, pieces, id, name } of this.blocks.values()) {
      const text = pieces.join('')
      const block: Block =
        type === 'tool-call'
          ? { type, id, name: name.trim().replace(/^functions\./, '') || 'unnamed', arguments: mendArguments(text) }
          : { type, text }
      this.run.push({ type: 'block-end', index, block })
    }
    if (usage) this.run.push({ type: 'usage', usage })
    const normal: FinishReason = this.blocks.size ? { kind: this.callIds.size ? 'tool-calls' : 'stop' } : EMPTY
    this.run.push(
      defined({
        type: 'finish',
        reason: reason.kind === 'stop' || reason.kind === 'tool-calls' ? normal : reason,
        replayState,
      }),
    )
  }

  /** The chunks written since the last call. */
  take(): StreamChunk[] {
    const { run } = this
    this.run = []
    return run
  }

  private write(type: 'text' | 'reasoning', text: string, slot: string): void {
    if (!text) return
    const block = this.blocks.get(slot) ?? this.open(slot, type)
    block.pieces.push(text)
    this.run.push({ type: type === 'text' ? 'text-delta' : 'reasoning-delta', index: block.index, text })
  }

  private open(key: string | number, type: OpenBlock['type']): OpenBlock {
    const block = { index: this.blocks.size, type, pieces: [], id: '', name: '' }
    this.blocks.set(key, block)
    this.run.push({ type: 'block-start', index: block.index, blockType: type })
    return block
  }
}

/** Servers have many words for a normal end. So a word that tells of no cap, filter or fault is one, and the reply is judged by what it holds. */
export function endedWith(word: string, explanation = ''): FinishReason {
  const said = explanation && ` It says: ${explanation}`
  const message = `The provider ended the reply with the reason "${word}".${said}`
  if (FILTERED.test(word)) return { kind: 'error', failure: { code: word.toUpperCase(), message } }
  if (BROKEN.test(word)) return { kind: 'error', failure: { code: 'STREAM_CLOSED', message } }
  return { kind: CAPPED.test(word) ? 'max-tokens' : 'stop' }
}

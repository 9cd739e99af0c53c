/** For adapters: turns the pieces of a reply into well-formed chunks, and gathers them into runs. */
import { defined, type Json } from '../base/json.ts'
import { newId, type Block, type FinishReason, type StreamChunk, type Usage } from '../session/messages.ts'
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

export class BlockWriter {
  private readonly blocks = new Map<string | number, OpenBlock>()
  private readonly callIds = new Set<string>()
  private run: StreamChunk[] = []

  /** Empty text opens no block. `slot` tells several blocks of one type apart. */
  text(type: 'text' | 'reasoning', text: string, slot: string = type): void {
    if (!text) return
    const block = this.blocks.get(slot) ?? this.open(slot, type)
    block.pieces.push(text)
    this.run.push({ type: type === 'text' ? 'text-delta' : 'reasoning-delta', index: block.index, text })
  }

  /** `slot` tells the calls of one reply apart. A call keeps its first id, unless that is missing or taken. */
  toolCall(slot: string | number, id: string | undefined, name: string | undefined, argumentsDelta: string): void {
    const block = this.blocks.get(slot) ?? this.open(slot, 'tool-call')
    if (!block.id)
      this.callIds.add((block.id = id && !this.callIds.has(id) ? id : `call_${newId().replaceAll('-', '')}`))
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

  private open(key: string | number, type: OpenBlock['type']): OpenBlock {
    const block = { index: this.blocks.size, type, pieces: [], id: '', name: '' }
    this.blocks.set(key, block)
    this.run.push({ type: 'block-start', index: block.index, blockType: type })
    return block
  }
}

/** The end of a reply for a reason of the provider's own, such as a content filter. */
export function endedWith(word: string): FinishReason {
  return {
    kind: 'error',
    failure: { code: word.toUpperCase(), message: `The provider ended the reply with the reason "${word}".` },
  }
}

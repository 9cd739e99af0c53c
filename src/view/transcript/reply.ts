/** Items for the model's replies. Chunks make live items, whose places the finished message takes over. */
import { unwrapCall } from '../../agent/tools/service.ts'
import type { SessionEvent } from '../../session/events.ts'
import type { Json } from '../../base/json.ts'
import type { Block, StreamChunk } from '../../session/messages.ts'
import { deltaOf, firstSeqOf, isChunkRun, piecesOf, type ChunkRun } from '../../session/entries.ts'
import type { Item } from './items.ts'
import type { ItemList } from './item-list.ts'

export type ChunkEntry = ChunkRun | SessionEvent<'assistant/chunk'>

export class Reply {
  private readonly list: ItemList
  /** The item of each block that is streaming. */
  private readonly live = new Map<number, number>()
  /** Chunks are read only if no finished message follows them, so opening a log skips nearly all. */
  private unread: ChunkEntry[] = []

  constructor(list: ItemList) {
    this.list = list
  }

  hold(entry: ChunkEntry): void {
    this.unread.push(entry)
  }

  readChunks(): void {
    for (const entry of this.unread.splice(0))
      this.read(isChunkRun(entry) ? deltaOf(entry, piecesOf(entry).join('')) : entry.data.chunk, firstSeqOf(entry))
  }

  follow(event: SessionEvent): void {
    if (event.type === 'assistant/message' && event.surfaceOp === 'append')
      this.settle(event.data.message.content, event.seq, event.data.interrupted)
    else if (event.type === 'step/end' || event.type === 'llm/retry' || event.type === 'compaction/start')
      this.settle([], event.seq)
  }

  private read(chunk: StreamChunk, seq: number): void {
    if (chunk.type === 'finish' && chunk.reason.kind === 'error') this.settle([], seq)
    if (chunk.type !== 'text-delta' && chunk.type !== 'reasoning-delta' && chunk.type !== 'tool-call-delta') return
    const at = this.live.get(chunk.index)
    if (chunk.type === 'tool-call-delta') {
      if (at !== undefined || !chunk.name) return
      const item: Item = {
        kind: 'tool',
        seq,
        callId: chunk.id,
        name: chunk.name,
        args: {},
        status: 'streaming',
        text: '',
      }
      this.live.set(chunk.index, this.list.put(item))
    } else if (at !== undefined) {
      this.list.append(at, chunk.text)
    } else if (chunk.text) {
      const kind = chunk.type === 'text-delta' ? 'text' : 'reasoning'
      this.live.set(chunk.index, this.list.put({ kind, seq, text: chunk.text, live: true }))
    }
  }

  private settle(blocks: readonly Block[], seq: number, cutOff = false): void {
    const indexes = [...this.live.values()]
    this.live.clear()
    this.unread = []
    for (const block of blocks) {
      const item = itemOf(block, seq, cutOff && block === blocks.at(-1))
      if (item) this.list.put(item, item.kind === 'tool' ? `call:${item.callId}` : undefined, indexes.shift())
    }
    for (const at of indexes) this.list.drop(at)
  }
}

function itemOf(block: Block, seq: number, cutOff: boolean): Item | undefined {
  if (block.type === 'text' || block.type === 'reasoning')
    return block.text ? { kind: block.type, seq, text: block.text, live: false, ...(cutOff && { cutOff }) } : undefined
  if (block.type !== 'tool-call') return undefined
  const { name, args } = unwrapCall(block.name, block.arguments)
  return { kind: 'tool', seq, callId: block.id, name, args: args as Json, status: 'pending', text: '' }
}

/** Rows for the model's replies. Chunks make live rows, whose places the finished message takes over. */
import { unwrapCall } from '../../agent/tools/service.ts'
import type { SessionEvent } from '../../session/events.ts'
import type { Json } from '../../base/json.ts'
import type { Block, StreamChunk } from '../../session/messages.ts'
import { deltaOf, firstSeqOf, isChunkRun, piecesOf, type ChunkRun } from '../../session/entries.ts'
import type { Item } from './items.ts'
import type { Rows } from './rows.ts'

export type ChunkEntry = ChunkRun | SessionEvent<'assistant/chunk'>

export class Reply {
  private readonly rows: Rows
  /** The row of each block that is streaming. */
  private readonly live = new Map<number, number>()
  /** Chunks are read only if no finished message follows them, so opening a log skips nearly all. */
  private unread: ChunkEntry[] = []

  constructor(rows: Rows) {
    this.rows = rows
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
      this.settle(event.data.message.content, event.seq)
    else if (event.type === 'step/end' || event.type === 'llm/retry' || event.type === 'compaction/start')
      this.settle([], event.seq)
  }

  private read(chunk: StreamChunk, seq: number): void {
    if (chunk.type === 'finish' && chunk.reason.kind === 'error') this.settle([], seq)
    if (chunk.type !== 'text-delta' && chunk.type !== 'reasoning-delta' && chunk.type !== 'tool-call-delta') return
    const at = this.live.get(chunk.index)
    if (chunk.type === 'tool-call-delta') {
      if (at === undefined && chunk.name)
        this.live.set(
          chunk.index,
          this.rows.put({
            kind: 'tool',
            seq,
            callId: chunk.id,
            name: chunk.name,
            args: {},
            status: 'streaming',
            text: '',
          }),
        )
    } else if (at !== undefined) {
      this.rows.append(at, chunk.text)
    } else if (chunk.text) {
      this.live.set(
        chunk.index,
        this.rows.put({ kind: chunk.type === 'text-delta' ? 'text' : 'reasoning', seq, text: chunk.text, live: true }),
      )
    }
  }

  private settle(blocks: readonly Block[], seq: number): void {
    const places = [...this.live.values()]
    this.live.clear()
    this.unread = []
    for (const block of blocks) {
      const item = itemOf(block, seq)
      if (item) this.rows.put(item, item.kind === 'tool' ? `call:${item.callId}` : undefined, places.shift())
    }
    for (const at of places) this.rows.drop(at)
  }
}

function itemOf(block: Block, seq: number): Item | undefined {
  if (block.type === 'text' || block.type === 'reasoning')
    return block.text ? { kind: block.type, seq, text: block.text, live: false } : undefined
  if (block.type !== 'tool-call') return undefined
  const { name, args } = unwrapCall(block.name, block.arguments)
  return { kind: 'tool', seq, callId: block.id, name, args: args as Json, status: 'pending', text: '' }
}

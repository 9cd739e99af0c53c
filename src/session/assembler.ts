/** Folds the chunks of one model reply into its blocks, usage and finish. */
import { getOrCreate } from '../base/lazy.ts'
import type { Json } from '../base/json.ts'
import type { Block, FinishReason, StreamChunk, Usage } from './messages.ts'

interface Draft {
  type: Block['type']
  pieces: string[]
  id?: string
  name?: string
  done?: Block
}

export class ReplyAssembler {
  usage: Usage | undefined
  finish: FinishReason | undefined
  replayState: Json | undefined
  private readonly drafts = new Map<number, Draft>()

  push(chunk: StreamChunk): void {
    switch (chunk.type) {
      case 'text-delta':
        this.draft(chunk.index, 'text').pieces.push(chunk.text)
        break
      case 'reasoning-delta':
        this.draft(chunk.index, 'reasoning').pieces.push(chunk.text)
        break
      case 'tool-call-delta': {
        const draft = this.draft(chunk.index, 'tool-call')
        draft.pieces.push(chunk.argumentsDelta)
        if (chunk.id) draft.id = chunk.id
        if (chunk.name) draft.name = chunk.name
        break
      }
      case 'block-start':
        this.draft(chunk.index, chunk.blockType)
        break
      case 'block-end':
        Object.assign(this.draft(chunk.index, chunk.block.type), { done: chunk.block, pieces: [] })
        break
      case 'usage':
        this.usage = chunk.usage
        break
      case 'finish':
        this.finish = chunk.reason
        this.replayState = chunk.replayState
        break
      default:
    }
  }

  /** In order of first appearance. A block that has not ended is given as far as it got. */
  blocks(): Block[] {
    return [...this.drafts].flatMap(([index, { type, pieces, id, name, done }]): Block[] => {
      if (done) return [done]
      const text = pieces.join('')
      if (type === 'tool-call') return [{ type, id: id ?? `call-${index}`, name: name ?? '', arguments: text }]
      return type === 'text' || type === 'reasoning' ? [{ type, text }] : []
    })
  }

  private draft(index: number, type: Block['type']): Draft {
    return getOrCreate(this.drafts, index, () => ({ type, pieces: [] }))
  }
}

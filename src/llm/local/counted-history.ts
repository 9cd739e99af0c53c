/** A history that knows about how many tokens it takes on a local model. */
import { ChatHistory } from '../chat/history.ts'
import type { Entry, ReplyEntry, UserEntry } from '../history/mender.ts'

/** `estimate` errs high. No tokenizer gives fewer than `fewest`, or more than `most`. */
export interface Count {
  estimate: number
  fewest: number
  most: number
}

const MARKUP_TOKENS = 8
const IMAGE_TOKENS = 1500

export class CountedHistory extends ChatHistory {
  /** The most that the server has counted for each token of the estimate, if that is more than one. */
  correction = 1
  private readonly counted: Count = { estimate: 0, fewest: 0, most: 0 }
  private readonly uncounted: Entry[] = []

  override add(entry: Entry): void {
    super.add(entry)
    this.uncounted.push(entry)
  }

  /** `head` is the system prompt and the tools. */
  async count(head: string): Promise<Count> {
    const { countTokens, fewestTokens } = await import('./count-tokens.ts')
    const { counted } = this
    for (const part of this.uncounted.splice(0).flatMap(partsOf)) {
      const text = textIn(part)
      const besides = MARKUP_TOKENS + (part.type === 'image' ? IMAGE_TOKENS : 0)
      counted.estimate += besides + countTokens(text)
      counted.most += besides + Buffer.byteLength(text)
      // A chat template may leave out earlier reasoning, and words calls in its own way.
      if (part.type === 'text') counted.fewest += fewestTokens(text)
    }
    return {
      estimate: counted.estimate + countTokens(head),
      fewest: counted.fewest,
      most: counted.most + Buffer.byteLength(head),
    }
  }
}

type Part = UserEntry['parts'][number] | ReplyEntry['blocks'][number]

function partsOf(entry: Entry): readonly Part[] {
  if (entry.role === 'tool') return [{ type: 'text', text: entry.text }]
  return entry.role === 'user' ? entry.parts : entry.blocks
}

function textIn(part: Part): string {
  if (part.type === 'image') return ''
  return part.type === 'tool-call' ? `${part.name} ${part.arguments}` : part.text
}

/** Makes a history acceptable to any provider, one message at a time, so that no single item can make every later request fail. */
import { isRecord, parseJson, type Json } from '../../base/json.ts'
import {
  textOf,
  type AssistantMessage,
  type Block,
  type ImageAttachment,
  type Message,
  type ReasoningBlock,
  type TextBlock,
  type ToolCallBlock,
} from '../../session/messages.ts'

export interface InlineImage {
  readonly type: 'image'
  readonly mediaType: string
  readonly base64: string
}
/** Its id is unique in the history, and its arguments are a JSON object. */
export interface SoundCall extends ToolCallBlock {
  readonly input: Record<string, unknown>
}

export interface UserEntry {
  readonly role: 'user'
  readonly parts: readonly (TextBlock | InlineImage)[]
  /** The user wrote it, and not a plugin. */
  readonly isPrompt?: boolean
}
export interface ReplyEntry {
  readonly role: 'assistant'
  readonly blocks: readonly (TextBlock | ReasoningBlock | SoundCall)[]
  readonly replayState: Json | undefined
}
export interface ResultEntry {
  readonly role: 'tool'
  readonly call: SoundCall
  readonly text: string
  readonly isError: boolean
}
/** Every call is followed at once by its result, in the order of the calls. No user entry is empty. */
export type Entry = UserEntry | ReplyEntry | ResultEntry

export interface Reader {
  /** Whether the model may be given back the message's reasoning and signatures. */
  wrote(message: AssistantMessage): boolean
  /** The image, or the reason that it is left out. */
  image(attachment: ImageAttachment, message: Message): Promise<InlineImage | string>
}

interface Pending {
  readonly loggedId: string
  readonly call: SoundCall
  result?: { text: string; isError: boolean }
}

const NO_RESULT = { text: 'No result was recorded for this call. It may or may not have run.', isError: true }
const MAX_NAME_CHARS = 64

export class Mender {
  private readonly reader: Reader
  private readonly emit: (entry: Entry) => void
  private readonly ids = new Set<string>()
  private pending: Pending[] = []
  /** Few providers take images inside a result, so they follow the results in a message of their own. */
  private images: (TextBlock | InlineImage)[] = []
  private started = false

  constructor(reader: Reader, emit: (entry: Entry) => void) {
    this.reader = reader
    this.emit = emit
  }

  async add(message: Message): Promise<void> {
    const [first] = message.content
    const callId = first?.type === 'tool-result' ? first.toolCallId : undefined
    const waiting = this.pending.find(({ loggedId, result }) => !result && loggedId === callId)
    if (waiting && first?.type === 'tool-result') {
      const parts = await this.parts(first.content, message)
      const images = parts.filter(part => part.type === 'image')
      if (images.length) this.images.push(text(`The image from ${waiting.call.name} (${waiting.call.id}):`), ...images)
      const said = textOf(parts.filter(part => part.type === 'text'))
      const fallback = images.length ? 'The image follows.' : '(no output)'
      waiting.result = { text: said.trim() ? said : fallback, isError: first.isError ?? false }
      if (this.pending.every(({ result }) => result)) this.settle()
      return
    }
    this.settle()
    if (message.role === 'assistant') return this.addReply(message)
    const blocks = message.content.flatMap(block =>
      block.type === 'tool-result' ? [text('The result of an earlier tool call:\n'), ...block.content] : block,
    )
    const parts = (await this.parts(blocks, message)).filter(part => part.type === 'image' || part.text.trim())
    this.addUser(parts.length ? parts : [text('(empty message)')], message.source.kind === 'user')
  }

  /** Answers every call that is still open. */
  settle(): void {
    for (const { call, result = NO_RESULT } of this.pending.splice(0)) this.emit({ role: 'tool', call, ...result })
    if (this.images.length) this.addUser(this.images.splice(0))
  }

  private addUser(parts: (TextBlock | InlineImage)[], isPrompt = false): void {
    this.started = true
    this.emit({ role: 'user', parts, isPrompt })
  }

  private addReply(message: AssistantMessage): void {
    const own = this.reader.wrote(message)
    const blocks = message.content.flatMap((block): (TextBlock | ReasoningBlock | SoundCall)[] => {
      if (block.type === 'tool-call') return [this.open(block, own)]
      return block.type === 'text' || (block.type === 'reasoning' && own)
        ? [{ type: block.type, text: block.text.toWellFormed() }]
        : []
    })
    if (!blocks.some(block => block.type === 'tool-call' || (block.type === 'text' && block.text.trim()))) return
    if (!this.started) this.addUser([text('(The conversation continues.)')])
    this.emit({ role: 'assistant', blocks, replayState: own ? message.source.replayState : undefined })
  }

  private open({ id: loggedId, name, arguments: raw }: ToolCallBlock, own: boolean): SoundCall {
    let id = own ? loggedId : ''
    // Nine letters and digits suit every provider.
    for (let count = this.ids.size; !id || this.ids.has(id); count++) id = `c${String(count).padStart(8, '0')}`
    this.ids.add(id)
    const call: SoundCall = {
      type: 'tool-call',
      id,
      name: name
        .replace(/[^\w-]/g, '_')
        .replace(/^(?![a-z_])/i, '_')
        .slice(0, MAX_NAME_CHARS),
      ...soundArguments(raw),
    }
    this.pending.push({ loggedId, call })
    return call
  }

  private async parts(blocks: readonly Block[], message: Message): Promise<(TextBlock | InlineImage)[]> {
    const parts: (TextBlock | InlineImage)[] = []
    for (const block of blocks) {
      if (block.type === 'text') parts.push(text(block.text))
      if (block.type !== 'image') continue
      const image = await this.reader.image(block.attachment, message)
      const name = block.attachment.name ? `${block.attachment.name} ` : ''
      parts.push(typeof image === 'string' ? text(`\n[The image ${name}is left out: ${image}.]\n`) : image)
    }
    return parts
  }
}

export function reasoningOf({ blocks }: ReplyEntry): string {
  return blocks.map(block => (block.type === 'reasoning' ? block.text : '')).join('')
}

/** Providers refuse half of a surrogate pair, which cutting a text can leave. */
function text(value: string): TextBlock {
  return { type: 'text', text: value.toWellFormed() }
}

function soundArguments(raw: string): Pick<SoundCall, 'arguments' | 'input'> {
  const whole = raw
    .toWellFormed()
    .replace(/\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)/gis, (escape, half) => (half ? '\\ufffd' : escape))
  const parsed = parseJson(whole)
  if (isRecord(parsed)) return { arguments: whole, input: parsed }
  const input = whole.trim() ? { invalid_arguments: whole } : {}
  return { arguments: JSON.stringify(input), input }
}

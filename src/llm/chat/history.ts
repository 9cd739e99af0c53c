/** The messages of a Chat Completions request, in an order that strict chat templates take. */
import { isRecord } from '../../base/json.ts'
import { textOf, type TextBlock } from '../../session/messages.ts'
import type { Encoder } from '../history/conversation.ts'
import { JsonList } from '../history/json-list.ts'
import { reasoningOf, type Entry, type ReplyEntry, type UserEntry } from '../history/mender.ts'
import type { ChatReplayState } from './reply-reader.ts'

/** Forms that a server may refuse, besides optional fields. Their names are logged. */
export const HISTORY_FORMS = ['consecutive_roles', 'system_role']
/** Those that come with tool calls. `bare_calls` are calls with no `reasoning_content`. */
export const CALL_FORMS = ['bare_calls', 'long_call_ids', 'tool_role']

const AFTER_RESULTS = '(The results are in.)'
const NO_REPLY = '(No reply was given.)'

export class ChatHistory implements Encoder {
  private readonly messages = new JsonList()
  private readonly refused: ReadonlySet<string>
  private readonly shortIds = new Map<string, string>()
  /** The user's side since the last reply. It is one message, which can still grow. */
  private open: UserEntry | undefined
  /** The first message, kept apart for a server that wants the system prompt in it. */
  private first: UserEntry | undefined
  private lastRole: Entry['role'] | undefined

  constructor(refused: Iterable<string>) {
    this.refused = new Set(refused)
  }

  add(given: Entry): void {
    const entry = this.refused.has('tool_role') ? withCallsAsText(given) : given
    if (entry.role === 'user' && this.refused.has('consecutive_roles')) return this.addToUserSide(entry)
    this.closeUserSide()
    if (entry.role === 'assistant' && this.lastRole === 'assistant' && this.refused.has('consecutive_roles'))
      this.push({ role: 'user', parts: [text('(Go on.)')] })
    this.push(entry)
  }

  /** The body of a request, in pieces: `opening`, the array of messages, and `closing`. */
  within(opening: string, closing: string, system: string | undefined): Buffer[] {
    const [first, ...rest] = [this.first, this.open].filter(entry => entry !== undefined)
    const prompt = system?.toWellFormed()
    const before: object[] = []
    if (prompt && first && this.refused.has('system_role')) {
      before.push(this.wireMessage(joined({ role: 'user', parts: [text(prompt)] }, first)))
    } else {
      if (prompt) before.push({ role: 'system', content: prompt })
      if (first) before.push(this.wireMessage(first))
    }
    return this.messages.within(opening, closing, { before, after: rest.map(entry => this.wireMessage(entry)) })
  }

  protected wireMessage(entry: Entry): object {
    const { role } = entry
    if (role === 'tool') return { role, tool_call_id: this.wireId(entry.call.id), content: entry.text }
    if (role === 'assistant') return this.wireReply(entry)
    if (entry.parts.every(part => part.type === 'text')) return { role, content: textOf(entry.parts) }
    const content = entry.parts.map(part =>
      part.type === 'text'
        ? part
        : { type: 'image_url', image_url: { url: `data:${part.mediaType};base64,${part.base64}` } },
    )
    return { role, content }
  }

  /** A prompt that follows an unanswered one starts a message of its own, so the earlier message stays as it was sent. */
  private addToUserSide(entry: UserEntry): void {
    if (entry.isPrompt && this.open?.isPrompt) this.closeUserSide()
    if (this.open) {
      this.open = joined(this.open, entry)
      return
    }
    if (this.lastRole && this.lastRole !== 'assistant') {
      const blocks = [text(this.lastRole === 'tool' ? AFTER_RESULTS : NO_REPLY)]
      this.push({ role: 'assistant', blocks, replayState: undefined })
    }
    this.open = entry
  }

  private closeUserSide(): void {
    if (this.open) this.push(this.open)
    this.open = undefined
  }

  private push(entry: Entry): void {
    if (!this.lastRole && entry.role === 'user') this.first = entry
    else this.messages.push(this.wireMessage(entry))
    this.lastRole = entry.role
  }

  private wireReply(entry: ReplyEntry): object {
    const state = isRecord(entry.replayState) ? entry.replayState.chat : undefined
    const { field = 'reasoning_content', details, extras } = (state ?? {}) as ChatReplayState
    const calls = entry.blocks
      .filter(block => block.type === 'tool-call')
      .map((call, at) => ({
        id: this.wireId(call.id),
        type: 'function',
        function: { name: call.name, arguments: call.arguments },
        extra_content: extras?.[at] ?? undefined,
      }))
    const reasoning = details || field === 'none' ? '' : reasoningOf(entry)
    const content = textOf(entry.blocks)
    const message: Record<string, unknown> = { role: entry.role, content }
    if (calls.length && this.refused.has('bare_calls')) message.reasoning_content = ''
    if (reasoning) message[field] = field === 'content' ? `<think>\n${reasoning}\n</think>\n\n${content}` : reasoning
    return { ...message, reasoning_details: details, tool_calls: calls.length ? calls : undefined }
  }

  /** Mistral's templates want nine letters and digits, whatever id their own server gave the call. */
  private wireId(id: string): string {
    if (!this.refused.has('long_call_ids') || /^[a-z\d]{9}$/i.test(id)) return id
    const short = this.shortIds.get(id) ?? `s${String(this.shortIds.size).padStart(8, '0')}`
    this.shortIds.set(id, short)
    return short
  }
}

function text(value: string): TextBlock {
  return { type: 'text', text: value }
}

function joined(earlier: UserEntry, later: UserEntry): UserEntry {
  const parts = [...earlier.parts, ...later.parts]
  const next = later.parts[0]
  // Providers refuse a blank part, so the break goes into the text that follows it.
  if (next?.type === 'text') parts[earlier.parts.length] = text(`\n\n${next.text}`)
  return { role: 'user', parts, isPrompt: Boolean(earlier.isPrompt) || Boolean(later.isPrompt) }
}

/** For a template that knows only the user and the assistant, such as Gemma 3's. A call written this way is run. */
function withCallsAsText(entry: Entry): Entry {
  if (entry.role === 'user') return entry
  if (entry.role === 'tool') return { role: 'user', parts: [text(`<tool_response>\n${entry.text}\n</tool_response>`)] }
  const blocks = entry.blocks.map(block =>
    block.type === 'tool-call'
      ? text(`\n<tool_call>\n{"name": "${block.name}", "arguments": ${block.arguments}}\n</tool_call>`)
      : block,
  )
  return { ...entry, blocks }
}

/** The messages of a Chat Completions request. */
import { isRecord } from '../../base/json.ts'
import { textOf } from '../../session/messages.ts'
import type { Encoder } from '../history/conversation.ts'
import { JsonList } from '../history/json-list.ts'
import { reasoningOf, type Entry } from '../history/mender.ts'
import type { ChatReplayState } from './reply-reader.ts'

/** DeepSeek refuses calls that come with no `reasoning_content`, even those that another model made. */
export interface ChatDialect {
  readonly reasoningWithCalls?: boolean
}

export class ChatHistory implements Encoder {
  readonly messages = new JsonList()
  private readonly dialect: ChatDialect

  constructor(dialect: ChatDialect = {}) {
    this.dialect = dialect
  }

  add(entry: Entry): void {
    this.messages.push(this.wireMessage(entry))
  }

  private wireMessage(entry: Entry): object {
    const { role } = entry
    if (role === 'tool') return { role, tool_call_id: entry.call.id, content: entry.text }
    if (role === 'user') {
      if (entry.parts.every(part => part.type === 'text')) return { role, content: textOf(entry.parts) }
      return {
        role,
        content: entry.parts.map(part =>
          part.type === 'text'
            ? part
            : { type: 'image_url', image_url: { url: `data:${part.mediaType};base64,${part.base64}` } },
        ),
      }
    }
    const {
      field = 'reasoning_content',
      details,
      extras,
    } = (isRecord(entry.replayState) ? (entry.replayState.chat ?? {}) : {}) as ChatReplayState
    const reasoning = reasoningOf(entry)
    const calls = entry.blocks
      .filter(block => block.type === 'tool-call')
      .map((call, at) => ({
        id: call.id,
        type: 'function',
        function: { name: call.name, arguments: call.arguments },
        extra_content: extras?.[at] ?? undefined,
      }))
    const sent = field !== 'none' && !details && (reasoning || (calls.length && this.dialect.reasoningWithCalls))
    return {
      role,
      content: textOf(entry.blocks),
      ...(sent && { [field]: reasoning }),
      reasoning_details: details,
      tool_calls: calls.length ? calls : undefined,
    }
  }
}

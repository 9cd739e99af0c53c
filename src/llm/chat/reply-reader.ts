/** Reads the events of a Chat Completions reply into chunks, in every dialect that has one clear meaning. */
import { defined, isRecord, parseJson, type Json, type JsonObject } from '../../base/json.ts'
import type { StreamChunk, Usage } from '../../session/messages.ts'
import { BlockWriter, endedWith } from '../block-writer.ts'
import { notJson, streamFailure, type ErrorSource } from '../http/failure.ts'
import { DeltaShape } from './delta-shape.ts'
import { CallSorter, type WireCall } from './tool-calls.ts'

/** How a reply's reasoning goes back, where that differs from DeepSeek's way. Logged under the key `chat`. */
export interface ChatReplayState {
  field?: 'reasoning_content' | 'reasoning' | 'content' | 'none'
  details?: JsonObject[]
  extras?: Json[]
}

interface WireUsage {
  prompt_tokens?: number
  completion_tokens?: number
  total_tokens?: number
  prompt_cache_hit_tokens?: number
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null
  completion_tokens_details?: { reasoning_tokens?: number } | null
}
interface WireDelta {
  content?: unknown
  refusal?: unknown
  reasoning_content?: unknown
  reasoning?: unknown
  reasoning_details?: JsonObject[] | null
  tool_calls?: WireCall[] | null
  function_call?: WireCall['function']
}
interface WireEvent {
  choices?: { delta?: WireDelta; message?: WireDelta; finish_reason?: string | null; error?: unknown }[] | null
  usage?: WireUsage | null
  error?: unknown
}

const DETAIL_TEXT_KEYS = new Map<unknown, string>([
  ['reasoning.text', 'text'],
  ['reasoning.summary', 'summary'],
])

export class ReplyReader {
  done = false
  /** The server has said why the reply ended. Only usage can still follow. */
  finishReason: string | undefined
  private readonly source: ErrorSource
  private readonly writer = new BlockWriter()
  private readonly calls = new CallSorter(this.writer)
  private readonly shape = new DeltaShape()
  private readonly state: ChatReplayState = {}
  private usage: Usage | undefined
  private refusal = ''

  constructor(source: ErrorSource) {
    this.source = source
  }

  /** Takes the data of one event. */
  read(data: string): void {
    if (this.done) return
    const text = this.shape.textOf(data)
    if (text !== undefined) return this.writer.text(this.shape.type, text)
    const word = data.trim()
    if (word === '[DONE]') return this.finish()
    if (!word) return
    const event = parseJson(data) as WireEvent | undefined
    if (!event) throw notJson(this.source.label, data)
    const choice = event.choices?.[0]
    if (event.error || choice?.error) throw streamFailure(this.source, event.error ?? choice?.error)
    if (event.usage) this.usage = chatUsage(event.usage)
    if (choice?.finish_reason) this.finishReason = choice.finish_reason
    const delta = choice?.delta ?? choice?.message
    if (!delta) return
    this.readDelta(delta)
    if (!event.usage && !choice?.finish_reason) this.shape.learn(data, delta as Record<string, unknown>)
  }

  finish(): void {
    this.done = true
    const reason = endedWith(String(this.finishReason ?? 'stop'), this.refusal)
    if (this.writer.hasThinkTags) this.state.field = 'content'
    const chat = defined({ ...this.state, extras: this.calls.extras })
    this.writer.finish(reason, this.usage, Object.keys(chat).length ? { chat } : undefined)
  }

  take(): StreamChunk[] {
    return this.writer.take()
  }

  private readDelta(delta: WireDelta): void {
    const { reasoning_content: thought, reasoning, tool_calls: calls, function_call: call } = delta
    if (thought) {
      this.readContent('reasoning', thought)
    } else if (reasoning) {
      this.state.field = 'reasoning'
      this.readContent('reasoning', reasoning)
    }
    for (const detail of delta.reasoning_details ?? []) this.readDetail(detail)
    if (typeof delta.refusal === 'string') this.refusal += delta.refusal
    this.readContent('text', delta.content || delta.refusal)
    for (const piece of calls ?? []) this.calls.read(piece)
    if (call && !calls?.length) this.calls.read({ function: call })
  }

  /** Mistral sends a list of parts, with its reasoning nested in one of them. */
  private readContent(type: 'text' | 'reasoning', content: unknown): void {
    if (typeof content === 'string') return this.writer.text(type, content)
    for (const part of Array.isArray(content) ? content.filter(isRecord) : []) {
      if (part.thinking) this.state.field = 'none'
      this.readContent(part.thinking ? 'reasoning' : type, part.thinking ?? part.text)
    }
  }

  /** OpenRouter streams each signed block of reasoning in pieces, and wants it back whole. */
  private readDetail(detail: JsonObject): void {
    this.state.details ??= []
    const { details } = this.state
    const last = details.at(-1)
    const key = DETAIL_TEXT_KEYS.get(detail.type)
    if (!last || !key || last.type !== detail.type || last.index !== detail.index || last.signature) {
      details.push(detail)
      return
    }
    const given = Object.fromEntries(Object.entries(detail).filter(([, value]) => value))
    const text = [last[key], detail[key]].filter(piece => typeof piece === 'string').join('')
    details[details.length - 1] = { ...last, ...given, [key]: text }
  }
}

export function chatUsage(usage: WireUsage): Usage {
  const { prompt_tokens: prompt, completion_tokens: completion, total_tokens: total, ...details } = usage
  const count = (value: unknown): number | undefined =>
    typeof value === 'number' && value >= 0 ? Math.round(value) : undefined
  const cacheReadTokens = count(details.prompt_tokens_details?.cached_tokens ?? details.prompt_cache_hit_tokens)
  const cacheWriteTokens = count(details.prompt_tokens_details?.cache_write_tokens) || undefined
  const [input = 0, output = 0, all = 0] = [prompt, completion, total].map(count)
  return defined({
    inputTokens: Math.max(0, input - (cacheReadTokens ?? 0) - (cacheWriteTokens ?? 0)),
    // xAI counts reasoning in the total, but not in the completion.
    outputTokens: Math.max(output, all - input),
    cacheReadTokens,
    cacheWriteTokens,
    reasoningTokens: count(details.completion_tokens_details?.reasoning_tokens),
  })
}

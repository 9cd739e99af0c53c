/** Reads the parts that an AI SDK provider streams into chunks. */
import type {
  LanguageModelV4FinishReason,
  LanguageModelV4StreamPart,
  LanguageModelV4Usage,
  SharedV4ProviderMetadata,
} from '@ai-sdk/provider'
import { defined, type Json } from '../../base/json.ts'
import type { FinishReason, Usage } from '../../session/messages.ts'
import { endedWith, type BlockWriter } from '../block-writer.ts'
import type { ReplayPart } from './prompt.ts'

interface EndDetails {
  readonly stopDetails?: { readonly explanation?: string; readonly category?: string }
  readonly finishMessage?: string
  readonly promptFeedback?: { readonly blockReasonMessage?: string }
}

interface OpenPart {
  readonly slot: string
  readonly part: ReplayPart
  streamed: boolean
}

export class PartReader {
  /** Set once the provider has said that the reply is whole. */
  end: { reason: FinishReason; usage: Usage | undefined } | undefined
  private readonly writer: BlockWriter
  private readonly parts: ReplayPart[] = []
  private readonly open = new Map<string, OpenPart>()

  constructor(writer: BlockWriter) {
    this.writer = writer
  }

  /** Copied through JSON, because the SDK leaves undefined values in its metadata. */
  get replayState(): Json | undefined {
    return this.parts.some(({ options }) => options)
      ? (JSON.parse(JSON.stringify({ parts: this.parts })) as Json)
      : undefined
  }

  read(piece: LanguageModelV4StreamPart): void {
    switch (piece.type) {
      case 'text-start':
      case 'text-end':
        this.track('text', piece.id, piece.providerMetadata)
        break
      case 'reasoning-start':
      case 'reasoning-end':
        this.track('reasoning', piece.id, piece.providerMetadata)
        break
      case 'text-delta':
      case 'reasoning-delta': {
        const type = piece.type === 'text-delta' ? 'text' : 'reasoning'
        const { slot, part } = this.track(type, piece.id, piece.providerMetadata)
        part.hasBlock ||= piece.delta !== ''
        this.writer.text(type, piece.delta, slot)
        break
      }
      case 'tool-input-start':
        this.writer.toolCall(this.track('tool-call', piece.id).slot, piece.id, piece.toolName, '')
        break
      case 'tool-input-delta': {
        const call = this.track('tool-call', piece.id)
        call.streamed ||= piece.delta !== ''
        this.writer.toolCall(call.slot, piece.id, undefined, piece.delta)
        break
      }
      case 'tool-call': {
        const { slot, streamed } = this.track('tool-call', piece.toolCallId, piece.providerMetadata)
        if (!streamed) this.writer.toolCall(slot, piece.toolCallId, piece.toolName, piece.input)
        this.open.delete(`tool-call ${piece.toolCallId}`)
        break
      }
      case 'finish': {
        const reason = reasonOf(piece.finishReason, piece.providerMetadata)
        this.end = reason && { reason, usage: usageOf(piece.usage) }
        break
      }
      case 'error':
        throw piece.error
      default:
    }
  }

  private track(type: ReplayPart['type'], id: string, metadata: SharedV4ProviderMetadata = {}): OpenPart {
    const key = `${type} ${id}`
    let tracked = this.open.get(key)
    if (!tracked) {
      tracked = { slot: String(this.parts.length), part: { type, hasBlock: type === 'tool-call' }, streamed: false }
      this.open.set(key, tracked)
      this.parts.push(tracked.part)
    }
    for (const [provider, values] of Object.entries(metadata)) {
      const { options } = tracked.part
      tracked.part.options = { ...options, [provider]: { ...options?.[provider], ...values } }
    }
    return tracked
  }
}

/** When a stream just stops, the SDK finishes with `other` and no word from the provider. */
function reasonOf(
  { unified, raw }: LanguageModelV4FinishReason,
  metadata: SharedV4ProviderMetadata = {},
): FinishReason | undefined {
  if (raw === 'model_context_window_exceeded') {
    const message = "The reply ran into the end of the model's context window."
    return { kind: 'error', failure: { code: 'CONTEXT_WINDOW_EXCEEDED', message } }
  }
  if (unified === 'stop' || unified === 'tool-calls') return { kind: unified }
  if (unified === 'length') return { kind: 'max-tokens' }
  const word = unified === 'content-filter' ? (raw ?? 'refusal') : raw
  if (!word) return undefined
  return endedWith(word, Object.values(metadata).map(explanationIn).find(Boolean))
}

/** Anthropic's is in `stopDetails`, and Google's in the others. */
function explanationIn({ stopDetails, finishMessage, promptFeedback }: EndDetails): string | undefined {
  return stopDetails?.explanation ?? stopDetails?.category ?? finishMessage ?? promptFeedback?.blockReasonMessage
}

function usageOf({ inputTokens: input, outputTokens: output }: LanguageModelV4Usage): Usage | undefined {
  if (input.total === undefined && output.total === undefined) return undefined
  const { total = 0, cacheRead, cacheWrite } = input
  return defined({
    inputTokens: Math.max(0, total - (cacheRead ?? 0) - (cacheWrite ?? 0)),
    outputTokens: output.total ?? 0,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite || undefined,
    reasoningTokens: output.reasoning || undefined,
  })
}

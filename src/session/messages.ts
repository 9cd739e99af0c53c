/** Messages, their blocks, and the chunks in which a model streams them. */
import type { Failure } from '../base/errors.ts'
import { seal, type Json } from '../base/json.ts'
import { spell, withPhrase, type Phrase, type Wording } from '../base/phrase.ts'
import { clipped } from '../base/text.ts'

export interface TextBlock {
  readonly type: 'text'
  readonly text: string
}
export interface ReasoningBlock {
  readonly type: 'reasoning'
  readonly text: string
}
/** `arguments` is the model's raw string and may be invalid JSON. */
export interface ToolCallBlock {
  readonly type: 'tool-call'
  readonly id: string
  readonly name: string
  readonly arguments: string
}
export interface ToolResultBlock {
  readonly type: 'tool-result'
  readonly toolCallId: string
  readonly content: readonly Block[]
  readonly isError?: boolean
}
export interface ImageBlock {
  readonly type: 'image'
  readonly attachment: ImageAttachment
}
/** A stored log may hold other block types; they are kept as they are, so a switch needs a harmless default. */
export type Block = TextBlock | ReasoningBlock | ToolCallBlock | ToolResultBlock | ImageBlock

export interface ImageAttachment {
  readonly attachmentId: string
  readonly mediaType: string
  readonly bytes: number
  readonly width: number
  readonly height: number
  readonly name?: string
  readonly originalDimensions?: { readonly width: number; readonly height: number }
}

export interface ContextSection {
  readonly name: string
  readonly text: string
}
export interface PluginSource {
  readonly kind: 'plugin'
  readonly plugin: string
  readonly form?: 'instructions' | 'catalog' | 'relay' | 'recall' | 'notice' | 'snapshot'
  readonly summary?: string
  /** What `summary` was spelt from. */
  readonly shown?: Phrase
  readonly sections?: readonly ContextSection[]
  readonly compactionId?: string
  readonly sourceCommandId?: string
}
export interface InstructionChange {
  readonly action: 'set' | 'replace' | 'remove'
  readonly scope: string
  readonly path: string
  readonly digest?: string
}

/** Who put a user-role message into the history. Only `user` is a human. */
export type UserSource =
  | { readonly kind: 'user'; readonly rpcId?: string; readonly clientTimeZone?: string }
  | PluginSource
  | {
      readonly kind: 'agent-instructions'
      readonly form: 'instructions'
      readonly baseline?: true
      readonly baselineIdentity?: string
      readonly changes: readonly InstructionChange[]
    }
  | {
      readonly kind: 'skill-catalog'
      readonly form: 'catalog'
      readonly update?: true
      readonly entries: readonly { readonly name: string; readonly description: string }[]
    }
  | { readonly kind: 'skill-invocation'; readonly form: 'instructions'; readonly name: string }
  | { readonly kind: 'goal'; readonly goalId: string; readonly revision: number; readonly round: number }
  | { readonly kind: 'coordinator' | 'subagent-report'; readonly form: 'relay'; readonly senderSessionId: string }
  | {
      readonly kind: 'subagent-settled'
      readonly form: 'notice'
      readonly summary: string
      readonly shown?: Phrase
      readonly senderSessionId: string
    }
export interface ModelSource {
  readonly kind: 'model'
  readonly provider: string
  readonly model: string
  readonly replayState?: Json
}

export interface UserMessage {
  readonly id: string
  readonly role: 'user'
  readonly content: readonly Block[]
  readonly source: UserSource
}
export interface AssistantMessage {
  readonly id: string
  readonly role: 'assistant'
  readonly content: readonly Block[]
  readonly source: ModelSource
}
export interface ToolResultMessage {
  readonly id: string
  readonly role: 'user'
  readonly content: readonly [ToolResultBlock]
  readonly source: { readonly kind: 'tool'; readonly callId: string }
}
export type Message = UserMessage | AssistantMessage | ToolResultMessage

/** `inputTokens` leaves out cached tokens; `reasoningTokens` is a part of `outputTokens`. */
export interface Usage {
  readonly inputTokens: number
  readonly outputTokens: number
  readonly cacheReadTokens?: number
  readonly cacheWriteTokens?: number
  readonly reasoningTokens?: number
}
export type FinishReason =
  | { readonly kind: 'stop' | 'tool-calls' | 'max-tokens' }
  | { readonly kind: 'error' | 'aborted'; readonly failure: Failure }

export type DeltaChunk =
  | { readonly type: 'text-delta' | 'reasoning-delta'; readonly index: number; readonly text: string }
  | {
      readonly type: 'tool-call-delta'
      readonly index: number
      readonly id: string
      readonly name?: string
      readonly argumentsDelta: string
    }
export type StreamChunk =
  | DeltaChunk
  | { readonly type: 'block-start'; readonly index: number; readonly blockType: Block['type'] }
  | { readonly type: 'block-end'; readonly index: number; readonly block: Block }
  | { readonly type: 'usage'; readonly usage: Usage }
  | { readonly type: 'finish'; readonly reason: FinishReason; readonly replayState?: Json }

export function newId(): string {
  return crypto.randomUUID()
}

/** Nine letters and digits, which suit every provider. */
export function newCallId(): string {
  return newId().replaceAll('-', '').slice(0, 9)
}

export function toBlocks(content: string | readonly Block[]): readonly Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content
}

export function userMessage(content: string | readonly Block[], source: UserSource = { kind: 'user' }): UserMessage {
  return seal({ id: newId(), role: 'user', content: toBlocks(content), source })
}

const MAX_SUMMARY_CHARS = 120

/** A message from a plugin: the model gets `text`, and a transcript shows `said`. */
export function noticeMessage(plugin: string, said: Wording, text: string): UserMessage {
  const summary = clipped(spell(said), MAX_SUMMARY_CHARS - 1)
  return userMessage(text, { kind: 'plugin', plugin, form: 'notice', summary, ...withPhrase(said) })
}

/** The text blocks, joined with no separator. */
export function textOf(blocks: readonly Block[]): string {
  let text = ''
  for (const block of blocks) if (block.type === 'text') text += block.text
  return text
}

export function toolCallsOf(blocks: readonly Block[]): ToolCallBlock[] {
  return blocks.filter(block => block.type === 'tool-call')
}

export function countImages(blocks: readonly Block[]): number {
  const all = blocks.flatMap(block => (block.type === 'tool-result' ? block.content : block))
  return all.filter(block => block.type === 'image').length
}

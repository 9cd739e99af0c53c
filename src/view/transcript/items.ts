/** The items of a transcript, as plain JSON. An item keeps its index for as long as the session is shown. */
import type { Card } from '../../base/card.ts'
import type { UsageTotals } from '../../context/usage/service.ts'
import type { TurnEndReason } from '../../session/events.ts'
import type { Json } from '../../base/json.ts'
import type { ImageAttachment } from '../../session/messages.ts'
import { type Phrase, type Wording } from '../../base/phrase.ts'
import type { CommandChanges, FileDiff } from '../diff.ts'

/** How much of a tool's output an item carries. The rest is opened in an editor. */
export const OUTPUT_CHARS = 16_000

export interface Said {
  readonly text: string
  readonly images: readonly ImageAttachment[]
  readonly attachments: readonly string[]
}

export interface Streamed {
  readonly text: string
  readonly live: boolean
  /** The reply ends here because of a stop, a failure or a crash. */
  readonly cutOff?: boolean
}

export type ToolStatus = 'streaming' | 'pending' | 'waiting' | 'running' | 'done' | 'failed' | 'denied' | 'stopped'

/** A subagent that a call started, or a call that its script made. One that stays `open` after its work has gone was interrupted. */
export interface InnerWork {
  readonly id: string
  readonly isChild: boolean
  readonly label: string
  readonly phase?: string
  readonly end: 'open' | 'done' | 'failed' | 'stopped'
}

export interface ToolItem {
  readonly callId: string
  /** For a call through `use_tool`, that of the inner tool. */
  readonly name: string
  /** A string if the model's arguments are not JSON. */
  readonly args: Json
  readonly status: ToolStatus
  /** The result, or while it runs the output so far. */
  readonly text: string
  /** Why it was refused or cut short, for the user. `text` is what the model was told. */
  readonly why?: Phrase
  readonly clipped?: boolean
  /** Reins closed while it ran, and `text` is its output as far as that was saved. */
  readonly cutOff?: boolean
  readonly images?: readonly ImageAttachment[]
  /** As logged. The page gets `card` and `diffs` in its place. */
  readonly meta?: Json
  readonly card?: Card
  readonly diffs?: readonly FileDiff[]
  /** What a command was seen to change. */
  readonly changes?: CommandChanges
  readonly inner?: readonly InnerWork[]
  /** The user's last decision on what it changed. */
  readonly verdict?: 'keep' | 'undo'
}

/** Each kind's own fields. A new kind is added by declaration merging, with a rule that makes it. */
export interface ItemKinds {
  /** `entered` is false until the message is in the model's history, which one that is `blocked` never will be. */
  'prompt': Said & {
    readonly entered: boolean
    /** Why the model does not get one of its images, if it does not. */
    readonly imageLeftOut?: string | null
    readonly blocked?: { readonly messageId: string; readonly reason: string }
  }
  'text': Streamed
  'reasoning': Streamed
  'tool': ToolItem
  /** What the model was told by something other than the user. `summary` is the sender's own one line. */
  'context': { readonly from: string; readonly summary: Wording | undefined; readonly text: string }
  'retry': {
    readonly retry: number
    readonly maxRetries: number | undefined
    readonly until: number
    readonly waiting: boolean
    readonly text: string
    readonly shown: Wording
  }
  'compaction': { readonly status: 'running' | 'done' | 'failed'; readonly tokens: number; readonly text: string }
  'command': {
    readonly line: string
    readonly status: 'running' | 'success' | 'error'
    readonly text: string
    readonly shown?: Wording
  }
  'turn-end': {
    readonly turn: number
    readonly steps: number
    readonly reason: TurnEndReason
    readonly ms: number
    readonly usage: UsageTotals | undefined
    /** The models that answered. */
    readonly models: readonly string[]
    /** It failed, and a model has answered since. */
    readonly solved?: boolean
  }
  /** Held the place of something that came to nothing, such as the start of a reply that was retried. */
  'gone': object
}

export type ItemKind = keyof ItemKinds
/** `seq` is that of the event that the item stands for. */
export type Item<K extends ItemKind = ItemKind> = {
  [Kind in K]: { readonly kind: Kind; readonly seq: number } & ItemKinds[Kind]
}[K]

/** An item to put at an index, or text to add to the item that is there. */
export type Change = { readonly at: number; readonly item: Item } | { readonly at: number; readonly append: string }

export interface Page {
  readonly from: number
  readonly total: number
  readonly items: readonly Item[]
}

export function withAppended(item: Item, more: string): Item {
  if (!('text' in item)) return item
  const text = item.text + more
  return item.kind === 'tool' && text.length > OUTPUT_CHARS
    ? { ...item, text: text.slice(-OUTPUT_CHARS), clipped: true }
    : { ...item, text }
}

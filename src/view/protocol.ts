/** What the host sends to the page: one page of the transcript, then only changes. */
import type { Hit } from './find.ts'
import type { Chip, Draft, Method, Params } from './requests.ts'
import type { PanelState } from './state.ts'
import type { EventPage, TimelineTurn } from './trajectory.ts'
import type { Change, Page } from './transcript/items.ts'

export const PAGE_ITEMS = 60

export interface Mention {
  readonly chip: Chip
  readonly detail: string
}
export interface CommandEntry {
  readonly name: string
  readonly description: string
  readonly hint: string | undefined
}

export interface MenuItem {
  readonly icon?: string
  readonly label: string
  /** At the end of the label's line. */
  readonly aside?: string
  /** Under the label. */
  readonly detail?: string
  /** Absent if the item is an action, and not one of the alternatives. */
  readonly current?: boolean
  readonly choice: Params<'choose'>
}

interface Results {
  page: Page
  find: Hit[]
  providers: { readonly id: string; readonly label: string }[]
  models: MenuItem[]
  efforts: MenuItem[]
  /** For `held`, the panel already says why. `text-only` is a command that had no use for the attachments. */
  send: 'sent' | 'held' | 'text-only'
  longestPath: string | undefined
  mentions: Mention[]
  commands: CommandEntry[]
  unsent: Draft
  attachBytes: Chip
  attachUris: Chip[]
  /** A data URL. */
  image: string | undefined
  timeline: readonly TimelineTurn[]
  events: EventPage
  event: string
}
export type Result<M extends Method> = M extends keyof Results ? Results[M] : unknown

/** What a command of the editor asks the page to do. */
export type Cue =
  | { readonly kind: 'focus' | 'find' | 'trajectory' }
  | { readonly kind: 'reveal'; readonly at: number; readonly query?: string | undefined }
  | { readonly kind: 'inform'; readonly text: string; readonly choices: readonly string[] }
  | { readonly kind: 'compose'; readonly draft: Draft; readonly send: boolean }

export type HostMessage =
  /** `draft` is absent when the page should keep what is being typed. */
  | {
      readonly type: 'reset'
      readonly sessionId: string | null
      readonly visit: Visit
      readonly page: Page
      readonly draft: Draft | undefined
      readonly history: readonly string[]
    }
  | { readonly type: 'changes'; readonly changes: readonly Change[] }
  | { readonly type: 'state'; readonly state: Partial<PanelState> }
  | { readonly type: 'cue'; readonly cue: Cue }
  | { readonly type: 'reply'; readonly id: number; readonly result?: unknown; readonly error?: string }

/** A page, and how many times it has been given a session or the New Session view to show. */
export interface Visit {
  readonly page: string
  readonly count: number
}

/** What VS Code keeps for a page across a reload of the window. */
export interface SavedPage {
  readonly sessionId: string | null
  readonly visit?: Visit | undefined
  readonly draft: Draft
  /** The key of the editor's selection that was removed or already sent. */
  readonly spentSelection?: string | undefined
}

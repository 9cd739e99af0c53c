/** What a panel shows around its transcript. The host sends a key only when its value has changed. */
import type { Question } from '../agent/questions/service.ts'
import type { Wording } from '../base/phrase.ts'
import type { ContextFill, UsageTotals } from '../context/usage/service.ts'
import type { SessionSummary } from '../history/feed/service.ts'
import type { GoalState } from '../orchestration/goal/service.ts'
import type { ApprovalPhrases, ApprovalPrompt } from '../policy/approval/service.ts'
import type { PermissionPreset } from '../policy/permissions/service.ts'
import type { ChangedFile } from '../review/service.ts'
import type { Schedule, Todo } from '../session/events.ts'
import type { FileDiff } from './diff.ts'
import type { Said } from './transcript/items.ts'

export interface ApprovalAsk
  extends Pick<ApprovalPrompt, 'justification' | 'command' | 'detail' | 'lasting'>, ApprovalPhrases {
  readonly kind: 'approval'
  readonly diffs: readonly FileDiff[]
}
export interface QuestionsAsk {
  readonly kind: 'questions'
  readonly questions: readonly Question[]
  /** The user's version of the editable detail, which is what an answer is about. */
  readonly revised?: string | undefined
}
/** `subagent` is the label of the child that asks, if one does. */
export type Ask = (ApprovalAsk | QuestionsAsk) & { readonly id: string; readonly subagent: string | undefined }

export interface Queued extends Said {
  readonly id: string
  readonly steering: boolean
  /** It runs only when the user says so. */
  readonly paused: boolean
}

/** Why nothing can be sent to the session from here. */
export interface ReadOnly {
  readonly why: 'damaged' | 'locked' | 'subagent' | 'unreadable'
  readonly detail: Wording
}

/** In the page, a key is undefined until the host has sent it. */
export interface PanelState {
  readonly cwd: string | null
  readonly running: boolean
  /** It has asked the user. A subagent's ask is shown in its root session, and not here. */
  readonly waiting: boolean
  readonly readOnly: ReadOnly | null
  readonly archived: boolean
  readonly workspace: { readonly hasFolder: boolean; readonly trusted: boolean }
  /** Why commands have no sandbox, if they have none. */
  readonly noSandbox: string | null
  /** What is wrong with each skill or prompt file that is left out. */
  readonly brokenSkills: readonly string[]
  readonly model: {
    readonly label: string
    readonly usable: boolean
    readonly scripted: boolean
    readonly effort: string | null
    readonly hasEfforts: boolean
  }
  readonly permissions: PermissionPreset | null
  readonly plan: boolean | null
  readonly usage: (ContextFill & { readonly total: UsageTotals }) | null
  readonly asks: readonly Ask[]
  readonly queue: readonly Queued[]
  readonly todos: readonly Todo[]
  readonly jobs: readonly { readonly id: string; readonly label: string }[]
  /** The subagents that are at work, each with its latest call. One that is `waiting` has asked the user. */
  readonly children: readonly { readonly id: string; readonly activity: string; readonly waiting: boolean }[]
  /** An armed goal goes on by itself. After a stop or a restart it waits for the user. */
  readonly goal: (GoalState & { readonly armed: boolean }) | null
  readonly reminders: readonly Pick<Schedule, 'id' | 'prompt' | 'scheduledAt'>[]
  readonly worktree: string | null
  readonly changes: readonly ChangedFile[]
  /** The calls whose changes wait for Keep or Undo. */
  readonly pendingCalls: readonly string[]
  readonly recent: readonly Pick<SessionSummary, 'id' | 'title' | 'updatedAt' | 'status'>[]
  /** What is selected in the editor. `key` changes with the selection. */
  readonly selection: { readonly label: string; readonly key: string } | null
}

/**
 * `ctx.approval`: asks whether one call may run, and logs the question and the answer.
 *
 * `request` fails closed: with no answerer, or one that throws, the outcome is `unavailable`. It throws only outside a
 * turn. Requests may overlap, and a front end shows them one at a time.
 */
import type { Agent } from '../../agent/service.ts'
import type { Access } from '../../agent/tools/service.ts'
import type { ApprovalOutcome } from '../../session/events.ts'
import type { Phrase } from '../../base/phrase.ts'
import type { StoredRule } from '../rules/service.ts'

/** One thing that is asked for. */
export interface Concern {
  readonly ask: Phrase
  /** The rules that would allow its kind for the session. Empty if no rule can. */
  readonly rules: readonly Omit<StoredRule, 'id'>[]
  /** It is asked once for the workspace, as `ask` must say, so a plain Allow keeps its rules too. */
  readonly lasting?: boolean
}

/** Carries what the access policy found, by the very list that it judged, to the approval that follows. */
export const concernsOf = new WeakMap<readonly Access[], readonly Concern[]>()

export interface ApprovalRequest {
  readonly agent: Agent
  readonly toolName: string
  readonly callId?: string
  /** Why the call needs approval, as a sentence. */
  readonly reason?: string
  /** What `reason` was spelt from. */
  readonly shown?: Phrase
  /** In place of the title that `access` suggests. */
  readonly title?: Phrase
  readonly access?: readonly Access[]
  readonly arguments?: unknown
  readonly signal: AbortSignal
}

/** For how long an approval holds. The last two store an allow rule. */
export type ApprovalScope = 'once' | 'session' | 'workspace'

/** What the user is shown. It is plain JSON, and all of its text is to be shown as text. */
export interface ApprovalPrompt {
  /** Such as "Run this command?". */
  readonly title: string
  /** What is being asked for, a sentence each. */
  readonly asks: readonly string[]
  /** The model's own account of why. */
  readonly justification?: string
  /** The exact command. */
  readonly command?: { readonly text: string; readonly workdir?: string }
  /** The exact changes, as whole texts. */
  readonly diffs?: readonly { readonly path: string; readonly before: string; readonly after: string }[]
  /** The call's arguments as indented JSON, when there is neither a command nor a diff. */
  readonly detail?: string
  /** What "this kind" would allow, such as "network access for npm install". Without it, the only scope is `once`. */
  readonly rule?: string
  /** A plain Allow holds for the workspace, so `once` is not to be offered. */
  readonly lasting?: boolean
}

export interface ApprovalPhrases {
  readonly title: Phrase
  readonly asks: readonly Phrase[]
  readonly rules: readonly Phrase[]
}

/** A request as a front end gets it. */
export interface PendingApproval extends ApprovalRequest {
  /** That of the logged `approval/asked`. */
  readonly id: string
  /** The session that the user is talking to: for a subagent, its topmost parent. Show the request there. */
  readonly rootSessionId: string
  readonly prompt: ApprovalPrompt
  /** What the prompt's `title`, `asks` and `rule` were spelt from, for a front end that has other languages. */
  readonly phrases: ApprovalPhrases
}

export interface ApprovalAnswer {
  /** `allowed-once` for every kind of allow, as the log has no other word for it. */
  readonly outcome: ApprovalOutcome
  /** With `allowed-once`. The default is `once`. */
  readonly scope?: ApprovalScope
  /** With `rejected`: the user's reason, which the model gets. */
  readonly feedback?: string
}

export interface Approval {
  /** Only within a turn. Only `allowed-once` lets the call run. */
  request(request: ApprovalRequest): Promise<ApprovalAnswer>
  /** Under `never`, every request is rejected without asking. */
  setPolicy(agent: Agent, policy: 'ask' | 'never'): void
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    approval: Approval
  }
  interface Events {
    /** Waterfall. A front end answers instead of calling `next`, and takes the question down when the request's signal aborts. */
    'approval/request'(request: PendingApproval, next: () => Promise<ApprovalAnswer>): Promise<ApprovalAnswer>
  }
}

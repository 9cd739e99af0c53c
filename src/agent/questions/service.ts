/**
 * `ctx.userQuestions`: how a plugin asks the person at whichever front end is running. `ask` waits as long as they take, and rejects
 * with `NO_USER` or when its signal aborts. A skipped question may have no answer. Several agents may ask at once.
 */
import type { Phrase } from '../../base/phrase.ts'
import type {} from '../../session/events.ts'
import type { Agent } from '../service.ts'

export interface Question {
  readonly id: string
  readonly question: string
  /** What `question` was spelt from. Only a question that has this is translated, with its options. */
  readonly shown?: Phrase
  readonly header?: string | undefined
  /** Longer Markdown that the question is about, such as a plan. */
  readonly detail?: string | undefined
  /** The user may change `detail` before answering. */
  readonly editable?: boolean | undefined
  readonly options?: readonly { readonly label: string; readonly description?: string | undefined }[] | undefined
  readonly multi_select?: boolean | undefined
}

/** `selected` holds option labels, `text` what the user typed, and `detail` their version of an editable detail. */
export interface Answer {
  readonly id: string
  readonly selected: readonly string[]
  readonly text?: string | undefined
  readonly detail?: string | undefined
}

export interface QuestionRequest {
  readonly agent: Agent
  readonly callId?: string
  readonly questions: readonly Question[]
  readonly signal: AbortSignal
}

/** Must reject soon after the signal aborts. */
export type QuestionProvider = (request: QuestionRequest) => Promise<readonly Answer[]>

export interface UserQuestions {
  /** Whether there is anyone to ask. */
  readonly available: boolean
  /** The provider registered last answers. */
  registerProvider(provider: QuestionProvider): () => void
  ask(request: QuestionRequest): Promise<readonly Answer[]>
}

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** The turn waits for the user until the matching `reins/question-closed`. It is how other processes know. */
    'reins/question-asked': { callId?: string }
    'reins/question-closed': { callId?: string }
  }
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    userQuestions: UserQuestions
  }
}

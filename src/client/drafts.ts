/** What the user has typed and not sent, by session, and the prompts that they have sent from this workspace. */
import { Draft } from '../view/requests.ts'

/** Keeps JSON across restarts. Undefined removes a key. */
export interface Store {
  get(key: string): unknown
  update(key: string, value: unknown): PromiseLike<void> | void
}

export const EMPTY_DRAFT: Draft = { text: '', chips: [] }

const HISTORY_KEY = 'reins.promptHistory'
const HISTORY_LENGTH = 100
const HISTORY_CHARS = 10_000
const CARRIED_KEY = 'reins.carriedDraft'

const keyOf = (sessionId: string | undefined): string => `reins.draft.${sessionId ?? 'new'}`

export class Drafts {
  private readonly workspace: Store
  private readonly global: Store

  constructor(workspace: Store, global: Store) {
    this.workspace = workspace
    this.global = global
  }

  get history(): readonly string[] {
    return (this.workspace.get(HISTORY_KEY) as string[] | undefined) ?? []
  }

  remember(prompt: string): void {
    if (!prompt.trim() || prompt.length > HISTORY_CHARS) return
    const others = this.history.filter(old => old !== prompt)
    void this.workspace.update(HISTORY_KEY, [...others, prompt].slice(-HISTORY_LENGTH))
  }

  get(sessionId: string | undefined): Draft {
    const carried = sessionId ? undefined : this.global.get(CARRIED_KEY)
    if (carried) void this.global.update(CARRIED_KEY, undefined)
    return Draft.safeParse(carried ?? this.workspace.get(keyOf(sessionId))).data ?? EMPTY_DRAFT
  }

  set(sessionId: string | undefined, draft: Draft): void {
    const holdsSomething = draft.text || draft.chips.length || draft.recalled || draft.queuedEdits
    void this.workspace.update(keyOf(sessionId), holdsSomething ? draft : undefined)
  }

  /** Opening a folder makes this another workspace, whose first New Session view gets the draft. */
  async carry(sessionId: string | undefined): Promise<void> {
    await this.global.update(CARRIED_KEY, this.workspace.get(keyOf(sessionId)))
  }
}

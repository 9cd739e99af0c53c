/** What the user has typed and not sent, by session, and the prompts that they have sent from this workspace. */
import type * as vscode from 'vscode'
import { Draft } from '../../view/requests.ts'

export const EMPTY_DRAFT: Draft = { text: '', chips: [] }

const HISTORY_KEY = 'reins.promptHistory'
const HISTORY_LENGTH = 100
const HISTORY_CHARS = 10_000
const CARRIED_KEY = 'reins.carriedDraft'

const keyOf = (sessionId: string | undefined): string => `reins.draft.${sessionId ?? 'new'}`

export class Drafts {
  private readonly workspace: vscode.Memento
  private readonly global: vscode.Memento

  constructor({ workspaceState, globalState }: vscode.ExtensionContext) {
    this.workspace = workspaceState
    this.global = globalState
  }

  get history(): readonly string[] {
    return this.workspace.get(HISTORY_KEY, [])
  }

  remember(prompt: string): void {
    if (prompt.trim() && prompt.length <= HISTORY_CHARS)
      void this.workspace.update(
        HISTORY_KEY,
        [...this.history.filter(old => old !== prompt), prompt].slice(-HISTORY_LENGTH),
      )
  }

  get(sessionId: string | undefined): Draft {
    const carried = sessionId ? undefined : this.global.get(CARRIED_KEY)
    if (carried) void this.global.update(CARRIED_KEY, undefined)
    return Draft.safeParse(carried ?? this.workspace.get(keyOf(sessionId))).data ?? EMPTY_DRAFT
  }

  set(sessionId: string | undefined, draft: Draft): void {
    void this.workspace.update(keyOf(sessionId), draft.text || draft.chips.length ? draft : undefined)
  }

  /** Opening a folder makes this another workspace, whose first New Session view gets the draft. */
  async carry(sessionId: string | undefined): Promise<void> {
    await this.global.update(CARRIED_KEY, this.workspace.get(keyOf(sessionId)))
  }
}

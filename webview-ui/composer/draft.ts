/** What is being typed. It is saved at each change, and comes back if sending fails. */
import { signal } from '@preact/signals'
import type { Visit } from '../../src/view/protocol.ts'
import type { Chip, Draft } from '../../src/view/requests.ts'
import { attempt, failure, tell, vscode } from '../host.ts'
import { overlay, sessionId, showEnd, state } from '../model.ts'
import { focusInPage } from '../ui/focus.ts'

const EMPTY: Draft = { text: '', chips: [] }
const SAVE_PAUSE_MS = 150

export const draft = signal(vscode.getState()?.draft ?? EMPTY)
export const history = signal<readonly string[]>([])
/** The key of the editor's selection that was removed or already sent. */
export const spentSelection = signal<string | undefined>(undefined)
/** The user tried to send with no model set up. */
export const heldBack = signal(false)
export const composerBox: { current: HTMLTextAreaElement | null } = { current: null }

let saving: number | undefined
let visit = vscode.getState()?.visit

export function setDraft(next: Draft): void {
  draft.value = next
  vscode.setState({ sessionId: sessionId.value ?? null, visit, draft: next })
  clearTimeout(saving)
  saving = setTimeout(saveNow, SAVE_PAUSE_MS)
}

export function saveNow(): void {
  clearTimeout(saving)
  if (saving !== undefined) tell('saveDraft', draft.value)
  saving = undefined
}

/** The page shows another session, or the same one anew. */
export function restoreDraft(stored: Draft | undefined, current: Visit): void {
  visit = current
  setDraft(stored ?? draft.value)
}

export function focusComposer(): void {
  // The box may be about to be drawn.
  setTimeout(() => {
    if (overlay.value !== 'find') focusInPage(composerBox.current)
  })
}

export function addChips(chips: readonly Chip[]): void {
  const known = new Set(draft.value.chips.map(chip => JSON.stringify(chip)))
  setDraft({ ...draft.value, chips: [...draft.value.chips, ...chips.filter(chip => !known.has(JSON.stringify(chip)))] })
}

export function putBack({ text, chips }: Draft): void {
  setDraft({ ...draft.value, text: [text, draft.value.text].filter(Boolean).join('\n') })
  addChips(chips)
}

/** Whether the attachments went. What did not go returns to the box. */
async function deliver(sent: Draft, steer: boolean, extra: readonly Chip[] = []): Promise<boolean> {
  failure.value = undefined
  void showEnd()
  const outcome = await attempt('send', { text: sent.text, chips: [...sent.chips, ...extra], steer })
  heldBack.value = outcome === 'held'
  if (!outcome || outcome === 'held') putBack(sent)
  else if (sent.text.trim()) history.value = [...history.value.filter(old => old !== sent.text), sent.text]
  if (outcome === 'text-only') addChips(sent.chips)
  return outcome === 'sent'
}

export async function sendDraft(steer: boolean): Promise<void> {
  const sent = draft.value
  const { selection, readOnly } = state.value
  if (readOnly || (!sent.text.trim() && !sent.chips.length)) return
  const selected = selection && selection.key !== spentSelection.value ? selection : undefined
  setDraft(EMPTY)
  saveNow()
  if ((await deliver(sent, steer, selected && [{ kind: 'selection', label: selected.label }])) && selected)
    spentSelection.value = selected.key
}

/** Adds to the draft, or sends beside it, on behalf of a command. */
export function compose(added: Draft, send: boolean): void {
  if (added.chips.some(({ kind }) => kind === 'text')) spentSelection.value = state.value.selection?.key
  if (send) void deliver(added, false)
  else putBack(added)
  focusComposer()
}

/** A click handler that runs a slash command, and leaves the draft alone. */
export const runCommand = (line: string) => (): void => {
  tell('send', { text: line, chips: [], steer: false })
}

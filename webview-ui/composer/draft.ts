/** What is being typed. It is saved at each change, and comes back if sending fails. */
import { computed, effect, signal } from '@preact/signals'
import type { Visit } from '../../src/view/protocol.ts'
import type { Chip, Draft } from '../../src/view/requests.ts'
import { attempt, failure, tell, vscode } from '../host.ts'
import { overlay, sessionId, showEnd, state, told } from '../model.ts'
import { focusInPage } from '../ui/focus.ts'
import { afterSending } from './edits.ts'

const EMPTY: Draft = { text: '', chips: [] }
const SAVE_PAUSE_MS = 150

export const draft = signal(vscode.getState()?.draft ?? EMPTY)
export const history = signal<readonly string[]>([])
const spentSelection = signal(vscode.getState()?.spentSelection)
/** The editor's selection, unless it was removed or already sent. */
export const offeredSelection = computed(() => {
  const { selection } = state.value
  return selection && selection.key !== spentSelection.value ? selection : undefined
})
/** Attachments that are still being read. `added` says whether each became a chip. */
export const arriving = signal<readonly { readonly name: string; readonly added: Promise<boolean> }[]>([])
/** The user tried to send with no model set up. */
export const heldBack = signal(false)
export const composerBox: { current: HTMLTextAreaElement | null } = { current: null }

let saving: number | undefined
let visit = vscode.getState()?.visit

// Once something else has been selected, the same lines may be chosen again.
effect(() => {
  if (offeredSelection.value) spentSelection.value = undefined
})

function savePage(): void {
  const saved = { draft: draft.value, spentSelection: spentSelection.value }
  vscode.setState({ sessionId: sessionId.value ?? null, visit, ...saved })
}

export function spendSelection(key: string | undefined): void {
  spentSelection.value = key
  savePage()
}

export function setDraft(next: Draft): void {
  draft.value = next
  savePage()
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

/** Until `reading` is done, the attachment shows by its name and Send waits for it. */
export function addWhenReady(name: string, reading: Promise<readonly Chip[] | undefined>): void {
  const added = reading.then(chips => {
    arriving.value = arriving.value.filter(other => other.added !== added)
    if (chips) addChips(chips)
    return Boolean(chips)
  })
  arriving.value = [...arriving.value, { name, added }]
}

export function putBack({ text, chips }: Draft): void {
  setDraft({ ...draft.value, text: [text, draft.value.text].filter(Boolean).join('\n') })
  addChips(chips)
}

/** Whether the attachments went. What did not go returns to the box. */
async function deliver(sent: Draft, steer: boolean, extra: readonly Chip[] = []): Promise<boolean> {
  failure.value = undefined
  told.value = undefined
  void showEnd()
  const outcome = await attempt('send', { text: sent.text, chips: [...sent.chips, ...extra], steer })
  heldBack.value = outcome === 'held'
  if (!outcome || outcome === 'held') putBack(sent)
  else if (sent.text.trim()) history.value = [...history.value.filter(old => old !== sent.text), sent.text]
  if (outcome === 'text-only') addChips(sent.chips)
  return outcome === 'sent'
}

/** False if an attachment failed, or the user has gone on writing or to another session. The message then stays in the box. */
async function attachmentsArrived(): Promise<boolean> {
  const [shown, { text }] = [sessionId.value, draft.value]
  const added = await Promise.all(arriving.value.map(attachment => attachment.added))
  return added.every(Boolean) && shown === sessionId.value && text === draft.value.text
}

export async function sendDraft(steer: boolean): Promise<void> {
  if (arriving.value.length && !(await attachmentsArrived())) return
  const sent = draft.value
  if (state.value.readOnly || (!sent.text.trim() && !sent.chips.length)) return
  const selected = offeredSelection.value
  setDraft(afterSending(sent))
  saveNow()
  const wentWhole = await deliver(sent, steer, selected && [{ kind: 'selection', label: selected.label }])
  if (wentWhole && selected) spendSelection(selected.key)
}

/** Adds to the draft, or sends beside it, on behalf of a command. */
export function compose(added: Draft, send: boolean): void {
  if (added.chips.some(({ kind }) => kind === 'text')) spendSelection(state.value.selection?.key)
  if (send) void deliver(added, false)
  else putBack(added)
  focusComposer()
}

/** A click handler that runs a slash command, and leaves the draft alone. */
export const runCommand = (line: string) => (): void => {
  tell('send', { text: line, chips: [], steer: false })
}

/** What typing, recalling and removing a chip do to a draft. */
import type { Chip, Draft } from '../../src/view/requests.ts'
import { escapedForPattern } from '../../src/view/shared.ts'

const mentionOf = ({ label }: Chip): RegExp => new RegExp(`@(${escapedForPattern(label)})(?![\\w/-])`, 'g')

/** A chip goes when its name is deleted from the text. */
export function withText(draft: Draft, text: string): Draft {
  const kept = (chip: Chip): boolean => mentionOf(chip).test(text) || !mentionOf(chip).test(draft.text)
  return { ...draft, text, chips: draft.chips.filter(kept) }
}

/** Its name stays as a word, since a mention would attach it again. */
export function withoutChip(draft: Draft, chip: Chip): Draft {
  const text = draft.text.replace(mentionOf(chip), '$1')
  return { ...draft, text, chips: draft.chips.filter(other => other !== chip) }
}

/**
 * Goes one prompt back or forward, or gives undefined if there is none. What was being typed is set aside, and so is each change
 * to a recalled prompt, until the walk comes back to it.
 */
export function recall(draft: Draft, prompts: readonly string[], by: 1 | -1): Draft | undefined {
  const { back, setAside } = draft.recalled ?? { back: 0, setAside: [] }
  const next = back + by
  if (next < 0 || next > prompts.length) return undefined
  const left = { text: draft.text, chips: draft.chips }
  const { text, chips } = setAside[next] ?? { text: prompts.at(-next) ?? '', chips: [] }
  const recalled = { back: next, setAside: [...setAside.slice(0, back), left, ...setAside.slice(back + 1)] }
  // What was pasted or dropped before anything was typed is meant for the recalled prompt.
  const carried = !back && !left.text ? left.chips : []
  return { ...draft, text, chips: chips.length ? chips : carried, recalled }
}

/** What the box holds once its message has gone: what was set aside for a recalled prompt, if anything was. */
export function afterSending({ recalled, queuedEdits }: Draft): Draft {
  const typed = recalled?.back ? recalled.setAside[0] : undefined
  return typed?.text ? { ...typed, queuedEdits } : { text: '', chips: [], queuedEdits }
}

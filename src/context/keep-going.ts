/** Pauses a turn that may be running away, and asks the user whether it should go on. */
import { phrase, sentences, spell, translatable, type Phrase } from '../base/phrase.ts'
import type { StepEvent } from '../agent/events.ts'
import type { UserQuestions } from '../agent/questions/service.ts'

const GO_ON = translatable('Continue')
const STOP = translatable('Stop here')

export interface KeepGoing {
  readonly goesOn: boolean
  /** What the user typed, for the model. Typing alone means to go on. */
  readonly text: string
}

export async function askToKeepGoing(
  userQuestions: UserQuestions,
  { agent, signal }: StepEvent,
  { id, header, reason }: { id: string; header: string; reason: Phrase },
): Promise<KeepGoing> {
  const shown = sentences(reason, phrase('Keep going?'))
  const question = { id, header, question: spell(shown), shown, options: [{ label: GO_ON }, { label: STOP }] }
  const [answer] = await userQuestions.ask({ agent, signal, questions: [question] })
  const selected = answer?.selected ?? []
  const text = answer?.text?.trim() ?? ''
  return { goesOn: selected.includes(GO_ON) || (text !== '' && !selected.includes(STOP)), text }
}

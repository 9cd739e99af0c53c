/** A child's result, in the words that its parent reads. */
import { phrase, spell } from '../../base/phrase.ts'
import { userMessage, type UserMessage } from '../../session/messages.ts'
import { clipped, head } from '../../base/text.ts'
import type { SubagentResult } from './service.ts'

const MAX_CHARS = 40_000
const STOPS = {
  'completed': phrase('completed'),
  'aborted': phrase('aborted'),
  'error': phrase('error'),
  'max-tokens': phrase('max-tokens'),
  'refusal': phrase('refusal'),
}

export function describeResult({ childId, stop, problem, text }: SubagentResult): string {
  const said = clipped(text, MAX_CHARS, `\n[Cut short. The rest is in session ${childId}.]`)
  if (stop === 'completed') return said || '(It said nothing.)'
  return `The subagent did not finish (${stop}). ${problem ?? ''}${said && `\nIts last words:\n${said}`}`
}

export function settledNotice(label: string, result: SubagentResult): UserMessage {
  const { childId, stop } = result
  const shown = phrase('{0}: {1}', head(label, 90), STOPS[stop])
  return userMessage(`Subagent ${childId} (${label}) has settled.\n${describeResult(result)}`, {
    kind: 'subagent-settled',
    form: 'notice',
    summary: spell(shown),
    shown,
    senderSessionId: childId,
  })
}

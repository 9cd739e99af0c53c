/** Instructions that nobody sends again, carried through compaction word for word: skills, and what hooks and plugins told the model. */
import type { SessionEvent } from '../../session/events.ts'
import { textOf, type UserMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { estimateText } from '../usage/estimate.ts'
import { fitWords, toolNameOf } from './user-words.ts'

const CUT_SHORT = '\n[Cut short to save room. Load a skill again before you rely on it.]'
/** Of a hook on a tool or on Stop, what it says is about that moment. */
const STANDING_HOOK = /^<hook event="(?:SessionStart|SubagentStart|UserPromptSubmit)">/

/** Those up to seq `through`, oldest first and each once. The shorter ones stay whole, and the longer share the room that is left. */
export function standingInstructions(session: Session, through: number, maxTokens: number): string[] {
  const messages = session.ofType('user/message').filter(({ data }) => isStanding(data))
  const results = session.ofType('tool/result').filter(event => isSkillResult(session, event))
  const texts = [...messages, ...results]
    .filter(({ seq }) => seq <= through)
    .sort((a, b) => a.seq - b.seq)
    .map(({ type, data }) => textOf(type === 'user/message' ? data.content : data.message.content[0].content))
  const fitted = new Map(texts.map(text => [text, text]))
  const shortestFirst = [...fitted.keys()].sort((a, b) => a.length - b.length)
  let room = maxTokens
  for (const [at, text] of shortestFirst.entries()) {
    const [kept = ''] = fitWords([text], room / (shortestFirst.length - at))
    if (kept !== text) fitted.set(text, kept && kept + CUT_SHORT)
    room -= estimateText(kept)
  }
  return [...fitted.values()].filter(Boolean)
}

export function isSkillResult(session: Session, { data, sourceEventSeqs }: SessionEvent<'tool/result'>): boolean {
  const call = session.eventAt(sourceEventSeqs?.[0] ?? 0)
  if (call?.type !== 'tool/call' || data.message.content[0].isError) return false
  return toolNameOf(call.data).toLowerCase() === 'skill'
}

/** Instruction files are left out: their plugin sends them again, as they are now. */
function isStanding({ source, content }: UserMessage): boolean {
  if (source.kind === 'skill-invocation') return true
  return source.kind === 'plugin' && (source.form === 'instructions' || STANDING_HOOK.test(textOf(content)))
}

/** What the user said, carried through compaction word for word, so that no summary can lose a request or a prohibition. */
import { unwrapCall, USE_TOOL } from '../../agent/tools/service.ts'
import { textOf } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { estimateText } from '../usage/estimate.ts'

const SENTENCE = /[^]{1,400}?(?:[.!?;]\s+|[。！？；\n]\s*|$)|[^]{1,400}/gu
const RULE =
  /\b(?:never|not|no|dont|avoid|only|must|always|without|forbid\w*|except|unless|stop|leave|keep)\b|n['’]t\b|不|别|勿|禁|必须|只|一定|ない|ないで/i
const GAP = '[…] '
/** Their results are the user's answers. */
const ASKING_TOOLS = new Set(['ask_user_question', 'exit_plan_mode'])

/** The user's prompts, answers and refusals up to seq `through`, oldest first, from the whole log. */
export function userWordsOf(session: Session, through: number): string[] {
  const calls = session.ofType('tool/call')
  const questions = calls.filter(({ data }) => ASKING_TOOLS.has(toolNameOf(data)))
  const asked = new Set(questions.map(({ seq }) => seq))
  const rejections = session.ofType('approval/decided').filter(({ data }) => data.outcome === 'rejected')
  const rejected = new Set(rejections.map(({ data }) => data.id))
  const refusals = session.ofType('approval/asked').filter(({ data }) => rejected.has(data.id))
  const refused = new Set(refusals.map(({ data }) => data.callId))
  const prompts = session
    .ofType('user/message')
    .filter(({ data }) => data.source.kind === 'user' || data.source.kind === 'coordinator')
    .map(({ seq, data }) => ({ seq, blocks: data.content }))
  const answers = session
    .ofType('tool/result')
    .filter(({ data: { error, message }, sourceEventSeqs: [call = -1] = [] }) =>
      error ? error.code === 'TOOL_DENIED' && refused.has(message.source.callId) : asked.has(call),
    )
    .map(({ seq, data }) => ({ seq, blocks: data.message.content[0].content }))
  return [...prompts, ...answers]
    .filter(({ seq }) => seq <= through)
    .sort((a, b) => a.seq - b.seq)
    .map(({ blocks }) => textOf(blocks))
    .filter(text => text.trim())
}

/** Parses no arguments unless the name is in them. */
export function toolNameOf(call: { name: string; arguments: string }): string {
  return call.name === USE_TOOL ? unwrapCall(call.name, call.arguments).name : call.name
}

interface Sentence {
  readonly text: string
  readonly rank: number
  readonly age: number
  kept: boolean
}

/**
 * The texts whole if they fit. Otherwise whole sentences of them, in this order of importance: those that read like a rule,
 * then those nearest to either end of their message, since the middle of a long prompt is usually something pasted.
 */
export function fitWords(texts: readonly string[], maxTokens: number): string[] {
  if (texts.reduce((sum, text) => sum + estimateText(text), 0) <= maxTokens) return [...texts]
  const messages = texts.map((text, at) =>
    Array.from(text.matchAll(SENTENCE), ({ 0: sentence, index }): Sentence => {
      const depth = Math.min(index, text.length - index - sentence.length)
      // The first prompt set the task, so it counts as the newest.
      return {
        text: sentence,
        rank: (RULE.test(sentence) ? 0 : 1e9) + (at ? depth : depth / 16),
        age: at && texts.length - at,
        kept: false,
      }
    }),
  )
  const seen = new Set<string>()
  let room = maxTokens
  for (const sentence of messages
    .flat()
    .sort((a, b) => Math.floor(a.rank / 1000) - Math.floor(b.rank / 1000) || a.age - b.age || a.rank - b.rank)) {
    const cost = estimateText(sentence.text + GAP)
    if (cost > room || seen.has(sentence.text.trim())) continue
    seen.add(sentence.text.trim())
    sentence.kept = true
    room -= cost
  }
  return messages.filter(sentences => sentences.some(({ kept }) => kept)).map(joinKept)
}

function joinKept(sentences: readonly Sentence[]): string {
  let joined = ''
  for (const [at, { text, kept }] of sentences.entries()) {
    if (kept) joined += text
    else if (sentences[at - 1]?.kept !== false) joined += GAP
  }
  return joined
}

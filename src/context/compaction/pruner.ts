/** The pruner: replaces each long tool result in the model's history with its two ends. */
import { textOf, toBlocks } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { estimateMessage } from '../usage/estimate.ts'
import { isSkillResult } from './instructions.ts'

const LONGEST = 8192
const HEAD = 4096
const TAIL = 1024

export function pruneSession(session: Session, limit: number = session.surface.length): number {
  let pruned = 0
  for (const event of session.surface.slice(0, limit)) {
    if (event.type !== 'tool/result') continue
    const { seq, data } = event
    const [result] = data.message.content
    const text = textOf(result.content)
    if (isSkillResult(session, event)) continue
    const kept = clip(text, HEAD, TAIL, LONGEST)
    if (kept === text) continue
    const content = [...toBlocks(kept), ...result.content.filter(block => block.type !== 'text')]
    const span = { start: seq, end: seq }
    session.append('compaction/prune', {
      shadowedRange: span,
      shadowedSeqs: [seq],
      shadowedTokenCount: estimateMessage(data.message),
    })
    session.append(
      'tool/result',
      { ...data, message: { ...data.message, content: [{ ...result, content }] } },
      { surfaceOp: { op: 'replace', ...span }, sourceEventSeqs: [seq] },
    )
    pruned++
  }
  return pruned
}

/** Keeps the first `head` and last `tail` code points. A text no longer than `longest` is returned as it is. */
export function clip(text: string, head: number, tail: number, longest: number = head + tail): string {
  if (text.length <= longest) return text
  const points = Array.from(text)
  if (points.length <= longest) return text
  return `${points.slice(0, head).join('')}\n[${points.length - head - tail} characters left out to save room]\n${points.slice(points.length - tail).join('')}`
}

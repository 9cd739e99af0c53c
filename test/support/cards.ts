/** Checks the cards of a log that holds none. */
import { expect } from 'vitest'
import { textOf } from '../../src/session/messages.ts'
import { OUTPUT_CHARS } from '../../src/view/transcript/items.ts'
import { Transcript } from '../../src/view/transcript/transcript.ts'

/** Returns how many calls there are. */
export function expectEveryCallShown(ctx, session): number {
  const { items } = new Transcript(session, name => ctx.tools.get(name)).page(0, Infinity)
  const cards = items.filter(({ kind }) => kind === 'tool')
  const results = session.ofType('tool/result').filter(({ surfaceOp }) => surfaceOp === 'append')
  expect(cards).toHaveLength(results.length)
  for (const [at, { data }] of results.entries()) {
    const [{ toolCallId, content, isError }] = data.message.content
    const { callId, card, text, status } = cards[at]
    const whole = isError ? textOf(content).replace(/^Error: /, '') : textOf(content)
    expect([callId, status === 'done', Boolean(card.title)]).toEqual([toolCallId, !isError, true])
    expect(text).toHaveLength(Math.min(whole.length, OUTPUT_CHARS))
    expect(whole).toContain(text)
  }
  return results.length
}

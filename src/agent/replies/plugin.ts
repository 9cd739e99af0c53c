/** A reply that is not what the model meant does not end the turn: a call written as text is run, and otherwise the model is told and asked again. */
import type { Context } from '@deepseek-ai/cordis'
import { untraced } from '../../base/dispatch.ts'
import { FailureError } from '../../base/errors.ts'
import { phrase, translatable } from '../../base/phrase.ts'
import { noticeMessage, textOf, toolCallsOf, type Block } from '../../session/messages.ts'
import type { Reply, ReplyEvent } from '../events.ts'
import type { Agent } from '../service.ts'

export const name = 'reply-repair'
export const inject = ['tools']

interface Slip {
  readonly code: string
  /** For the user. */
  readonly summary: string
  /** For the model. */
  readonly advice: string
}

const MAX_SLIPS_IN_A_ROW = 3
/** Every form of call, and a stray `</think>`, has one of these. Most replies have none, and are not read further. */
const MAY_HOLD_MARKUP = /[<[{]|to=functions|\(\w+=|^\*{3} /m

const CUT_CALL: Slip = {
  code: 'CALL_CUT_OFF',
  summary: translatable('A tool call was cut off at the output limit'),
  advice:
    'Your reply reached the output limit in a tool call, so none of its calls ran. Make smaller calls: write a long file in parts, and add to it with edits.',
}
const CALL_AS_TEXT: Slip = {
  code: 'CALL_AS_TEXT',
  summary: translatable('A tool call was written as text'),
  advice:
    'Your reply holds a tool call written as text, so nothing ran. Make the call through the tool interface. If you only meant to show it, put it in a code block.',
}
const NO_ANSWER: Slip = {
  code: 'NO_ANSWER',
  summary: translatable('The reply had no answer and no tool call'),
  advice: 'Your reply had no answer and no tool call. A call inside your reasoning does not run. Go on.',
}

export function apply(ctx: Context): void {
  const tools = untraced(ctx.tools)
  const slipsInARow = new WeakMap<Agent, number>()

  async function splitCalls(reply: Reply, agent: Agent): Promise<Reply> {
    if (!toolCallsOf(reply.blocks).length) return reply
    const { splitCall } = await import('../tools/split-call.ts')
    const isTool = (tool: string): boolean => Boolean(tools.get(tool, agent))
    const blocks = reply.blocks.flatMap<Block>(block => (block.type === 'tool-call' ? splitCall(block, isTool) : block))
    return { ...reply, blocks }
  }

  ctx.on('agent/reply', async (event, next) => {
    const { agent, step } = event
    const { reply, slip } = await repair(event, await next())
    const earlier = step > 1 ? (slipsInARow.get(agent) ?? 0) : 0
    slipsInARow.set(agent, slip ? earlier + 1 : 0)
    if (!slip) return splitCalls(reply, agent)
    if (earlier >= MAX_SLIPS_IN_A_ROW) {
      if (slip === CUT_CALL) return reply
      const message = phrase(
        '{0}, {1} times in a row. Check that the server supports tool calls for this model, or select another.',
        phrase(slip.summary),
        String(earlier + 1),
      )
      throw new FailureError({ code: slip.code, message })
    }
    agent.inject(noticeMessage(name, slip.summary, slip.advice))
    return { blocks: reply.blocks.filter(block => block.type !== 'tool-call'), finish: { kind: 'stop' } }
  })
}

async function repair({ request }: ReplyEvent, given: Reply): Promise<{ reply: Reply; slip?: Slip }> {
  const { finish } = given
  const isCapped = finish.kind === 'max-tokens'
  if ('failure' in finish) return { reply: given }
  if (toolCallsOf(given.blocks).length) return isCapped ? { reply: given, slip: CUT_CALL } : { reply: given }

  let { blocks } = given
  if (MAY_HOLD_MARKUP.test(textOf(blocks))) {
    const { readMarkup } = await import('./markup.ts')
    const read = readMarkup(blocks, request.tools ?? [])
    const hasCall = read.hasUnreadCall || toolCallsOf(read.blocks).length > 0
    if (hasCall && isCapped) return { reply: given, slip: CUT_CALL }
    if (read.hasUnreadCall) return { reply: given, slip: CALL_AS_TEXT }
    if (hasCall) return { reply: { blocks: read.blocks, finish: { kind: 'tool-calls' } } }
    blocks = read.blocks
  }
  const reply = { blocks, finish }
  return isCapped || textOf(blocks).trim() ? { reply } : { reply, slip: NO_ANSWER }
}

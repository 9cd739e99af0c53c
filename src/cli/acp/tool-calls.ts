/** Tool calls and their results as ACP shows them. */
import { stripVTControlCharacters } from 'node:util'
import type { ToolCall, ToolCallContent, ToolCallUpdate } from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import { unwrapCall } from '../../agent/tools/service.ts'
import type { Card } from '../../base/card.ts'
import { spell } from '../../base/phrase.ts'
import type { SessionEventMap } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import { textOf } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { fenceFor } from '../../base/text.ts'
import { endingOf, headline, itemLine, outputOf } from '../../view/card-text.ts'
import { cardOf, type FindTool } from '../../view/cards.ts'

type Call = Pick<SessionEventMap['tool/call'], 'callId' | 'name' | 'arguments'>

export function describeCall(ctx: Context, session: Session, call: Call): ToolCall {
  const { name, args } = unwrapCall(call.name, call.arguments)
  const card = cardOf(finder(ctx, session), name, args)
  const { kind = 'other', path, line } = card
  return {
    toolCallId: call.callId,
    name,
    kind: kind === 'ask' || kind === 'delegate' ? 'other' : kind,
    status: 'pending',
    rawInput: args,
    title: headline(card),
    locations: path ? [defined({ path: ctx.fs.resolve(path, session.header.cwd), line })] : [],
  }
}

export function describeResult(
  ctx: Context,
  session: Session,
  call: Call,
  { message, meta }: SessionEventMap['tool/result'],
): ToolCallUpdate {
  const [{ toolCallId, content, isError }] = message.content
  const { name, args } = unwrapCall(call.name, call.arguments)
  const card = cardOf(finder(ctx, session), name, args, meta)
  const shown = isError
    ? [textContent(fenced(textOf(content)))]
    : bodyContent(ctx, session, card, outputOf(card, textOf(content)))
  const notes = (card.notes ?? []).map(note => textContent(fenced(spell(note))))
  return { toolCallId, status: isError ? 'failed' : 'completed', title: headline(card), content: [...shown, ...notes] }
}

function finder({ tools, agents }: Context, session: Session): FindTool {
  return name => tools.get(name, agents.get(session.id))
}

function bodyContent(ctx: Context, session: Session, { body }: Card, output: string): ToolCallContent[] {
  if (body?.type === 'diff' && body.diffs.length) {
    const diffs = body.diffs.map(({ path, oldText, newText }) => diffContent(ctx, session, path, oldText, newText))
    return body.truncated ? [...diffs, textContent('The change is larger than what is shown.')] : diffs
  }
  // Of a list that the card holds only the start of, the output has more.
  if (body?.type === 'list' && body.items.length && body.items.length >= (body.total ?? 0))
    return [textContent(fenced(body.items.map(itemLine).join('\n')))]
  const plain = stripVTControlCharacters(output).trimEnd()
  const shown = plain ? [textContent(fenced(plain))] : []
  if (body?.type !== 'terminal') return shown
  const ending = endingOf(body)
  if (ending) shown.push(textContent(spell(ending.text)))
  for (const uri of body.links ?? [])
    shown.push({ type: 'content', content: { type: 'resource_link', uri, name: uri } })
  return shown
}

export function diffContent(
  { fs }: Context,
  session: Session,
  path: string,
  oldText: string | null,
  newText: string,
): ToolCallContent {
  return { type: 'diff', path: fs.resolve(path, session.header.cwd), oldText, newText }
}

export function textContent(text: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text } }
}

/** Clients render text as Markdown, where a file's or a command's own could hide words or load an image. */
export function fenced(text: string): string {
  const fence = fenceFor(text)
  return `${fence}\n${text.replace(/\n$/, '')}\n${fence}`
}

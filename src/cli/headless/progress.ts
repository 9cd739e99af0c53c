/** Tells the terminal what the agent is doing, on stderr. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import type { ToolExecution, ToolResult } from '../../agent/tools/service.ts'
import type { Card } from '../../base/card.ts'
import { spell, type Wording } from '../../base/phrase.ts'
import { clipped } from '../../base/text.ts'
import { countOf, endingOf, errorOf, headline } from '../../view/card-text.ts'
import { describeNews } from '../../view/narration.ts'
import { isChunkRun, type LogEntry } from '../../session/entries.ts'
import { textOf, toolCallsOf } from '../../session/messages.ts'
import { printable } from '../print.ts'

const ERROR_CHARS = 640

let held: string[] | undefined

function say(text: string | undefined): void {
  if (!text) return
  if (held) held.push(text)
  else process.stderr.write(`${printable(text)}\n`)
}

/** Work goes on while a subagent or a job asks, and its progress would push the question away. Returns the way to go on. */
export function holdProgress(): () => void {
  const lines: string[] = []
  held = lines
  return () => {
    held = undefined
    for (const line of lines) say(line)
  }
}

export function showProgress(ctx: Context, agent: Agent): void {
  ctx.on('session/entries', (session, entries, stored) => {
    if (session === agent.session && !stored) for (const entry of entries) say(describeEntry(entry))
  })
  ctx.on('tools/result', (exec, result) => {
    say(`${exec.agent === agent ? '' : '  '}${describeCall(exec, result)}`)
  })
}

function describeEntry(entry: LogEntry): string | undefined {
  if (isChunkRun(entry)) return undefined
  if (entry.type !== 'assistant/message') return describeNews(entry)
  return toolCallsOf(entry.data.message.content).length ? textOf(entry.data.message.content).trim() : undefined
}

function describeCall({ name }: ToolExecution, { card = { title: name }, content, isError }: ToolResult): string {
  if (isError) return `✗ ${headline(card)}\n  ${errorOf(textOf(content)).slice(0, ERROR_CHARS)}`
  const summary = summaryOf(card)
  const links = card.body?.type === 'terminal' ? (card.body.links ?? []) : []
  const remarks = [...links, ...(card.notes ?? [])].map(remark => clipped(spell(remark), ERROR_CHARS))
  const line = summary ? `• ${headline(card)} (${spell(summary)})` : `• ${headline(card)}`
  return [line, ...remarks].join('\n').replaceAll('\n', '\n  ')
}

function summaryOf({ body }: Card): Wording | undefined {
  if (body?.type === 'list') return countOf(body)
  if (body?.type !== 'terminal') return undefined
  // A command that fails is no error of its tool, but must not read like one that passed.
  const ending = endingOf(body)
  return ending?.failed === false ? undefined : ending?.text
}

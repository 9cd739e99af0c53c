/** Tells the terminal what the agent is doing, on stderr. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import type { ToolExecution, ToolResult } from '../../agent/tools/service.ts'
import type { CommandMeta } from '../../capabilities/shell/service.ts'
import { describePause } from '../../view/narration.ts'
import { isRow, type LogEntry } from '../../session/rows.ts'
import { textOf, toolCallsOf } from '../../session/messages.ts'
import { printable } from '../print.ts'

const LINE_CHARS = 160

export function showProgress(ctx: Context, agent: Agent): void {
  const say = (text: string | undefined): void => {
    if (text) process.stderr.write(`${printable(text)}\n`)
  }
  ctx.on('session/entries', (session, entries, stored) => {
    if (session === agent.session && !stored) for (const entry of entries) say(describeEntry(entry))
  })
  ctx.on('tools/result', (exec, result) => {
    say(`${exec.agent === agent ? '' : '  '}${describeCall(exec, result)}`)
  })
}

function describeEntry(entry: LogEntry): string | undefined {
  if (isRow(entry)) return undefined
  if (entry.type !== 'assistant/message') return describePause(entry)
  return toolCallsOf(entry.data.message.content).length ? textOf(entry.data.message.content).trim() : undefined
}

function describeCall({ tool, name, arguments: args }: ToolExecution, result: ToolResult): string {
  const { title, detail = '' } = (result.error?.code === 'INVALID_ARGS'
    ? undefined
    : (tool?.presentResult?.(result, args) ?? tool?.presentCall?.(args))) ?? { title: name }
  const line = `${title} ${detail.replace(/\s+/g, ' ').slice(0, LINE_CHARS)}`.trimEnd()
  return result.isError
    ? `✗ ${line}\n  ${textOf(result.content).slice(0, 4 * LINE_CHARS)}`
    : `• ${line}${badEnd(result)}`
}

/** A command that fails is no error of its tool, but must not read like one that passed. */
function badEnd({ meta }: ToolResult): string {
  const { exitCode, timedOut } = (meta ?? {}) as Partial<CommandMeta>
  return timedOut ? ' (timed out)' : exitCode ? ` (exit ${exitCode})` : ''
}

/** Our tools, under the names and with the arguments that Claude Code's hooks expect. */
import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution, ToolResult } from '../../agent/tools/service.ts'
import type {} from '../../capabilities/fs/service.ts'
import { isRecord } from '../../base/json.ts'
import { textOf } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'

type Fields = Record<string, unknown>

/** The first name is the one that a hook is told. `renamed` goes from our argument to theirs. */
const TOOLS: ReadonlyMap<string, { names: readonly string[]; renamed?: Readonly<Record<string, string>> }> = new Map(
  Object.entries({
    bash: { names: ['Bash'], renamed: { timeoutMs: 'timeout' } },
    pwsh: { names: ['PowerShell', 'Bash'], renamed: { timeoutMs: 'timeout' } },
    terminal_open: { names: ['Bash'] },
    terminal_send: { names: ['Bash'], renamed: { text: 'command' } },
    read: { names: ['Read'] },
    read_image: { names: ['Read'] },
    write: { names: ['Write'] },
    edit: { names: ['Edit', 'MultiEdit'] },
    apply_patch: { names: ['Edit', 'MultiEdit', 'Write'] },
    glob: { names: ['Glob'] },
    grep: { names: ['Grep'], renamed: { include: 'glob' } },
    lsp: { names: ['LSP'] },
    web_fetch: { names: ['WebFetch'] },
    web_search: { names: ['WebSearch'] },
    subagent: { names: ['Agent', 'Task'], renamed: { preset: 'subagent_type' } },
    subagent_fork: { names: ['Agent', 'Task'], renamed: { preset: 'subagent_type' } },
    todo_write: { names: ['TodoWrite'] },
    skill: { names: ['Skill'], renamed: { name: 'skill' } },
    ask_user_question: { names: ['AskUserQuestion'] },
    exit_plan_mode: { names: ['ExitPlanMode'] },
  }),
)

export interface TheirCall {
  /** All that a matcher may call it, our own name among them. */
  readonly names: readonly string[]
  readonly fields: { readonly tool_name: string; readonly tool_input: Fields; readonly tool_use_id: string | undefined }
}

const rename = (fields: Fields, names: readonly (readonly [string, string])[]): Fields =>
  Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [names.find(([from]) => from === key)?.[1] ?? key, value]),
  )

/** Their `file_path` is always absolute. */
export function theirCall(
  ctx: Context,
  { header }: Session,
  name: string,
  args: unknown,
  callId: string | undefined,
): TheirCall {
  const known = TOOLS.get(name)
  const input = rename(isRecord(args) ? args : {}, Object.entries(known?.renamed ?? {}))
  if (known && typeof input.file_path === 'string')
    input.file_path = ctx.get('fs')?.resolve(input.file_path, header.cwd) ?? input.file_path
  if (name === 'web_search' && Array.isArray(input.queries)) input.query = input.queries.join('\n')
  return {
    names: [...(known?.names ?? []), name],
    fields: { tool_name: known?.names[0] ?? name, tool_input: input, tool_use_id: callId },
  }
}

/** Hooks expect one file in each edit, so they hear of a patch once for each of its files. */
export function theirCalls(ctx: Context, { agent, name, arguments: args, access, callId }: ToolExecution): TheirCall[] {
  const paths = name === 'apply_patch' ? access.flatMap(item => (item.kind === 'write' ? item.path : [])) : []
  const inputs = paths.length ? paths.map(file_path => ({ ...(args as Fields), file_path })) : [args]
  return inputs.map(input => theirCall(ctx, agent.session, name, input, callId))
}

export function ourArguments(name: string, input: Fields): Fields {
  return rename(
    input,
    Object.entries(TOOLS.get(name)?.renamed ?? {}).map(([ours, theirs]) => [theirs, ours]),
  )
}

/** To them a command that exits with an error has failed. */
export function hasFailed({ isError, meta }: ToolResult): boolean {
  return isError || (isRecord(meta) && typeof meta.exitCode === 'number' && meta.exitCode !== 0)
}

export function theirResponse({ name }: ToolExecution, { names, fields }: TheirCall, { content }: ToolResult): unknown {
  const filePath = fields.tool_input.file_path
  const text = textOf(content)
  if (names.includes('Bash'))
    return { stdout: text.replace(/\n?\[Exit code 0\.\]$/, ''), stderr: '', interrupted: false }
  if (names.includes('Read')) return { type: 'text', file: { filePath, content: text } }
  return name.startsWith('mcp__') ? [{ type: 'text', text }] : { filePath, success: true, output: text }
}

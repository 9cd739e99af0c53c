/** Tool calls and their results as ACP shows them. */
import type { ToolCall, ToolCallContent, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import { unwrapCall, type ToolPresentation } from '../../agent/tools/service.ts'
import type { ChangeMeta } from '../../capabilities/fs/service.ts'
import type { SessionEventMap } from '../../session/events.ts'
import { isRecord } from '../../base/json.ts'
import { textOf } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { fenceFor, head } from '../../base/text.ts'

const TITLE_CHARS = 200
const KINDS = new Map(
  Object.entries<ToolKind>({
    read: 'read',
    read_image: 'read',
    write: 'edit',
    edit: 'edit',
    glob: 'search',
    grep: 'search',
    bash: 'execute',
    pwsh: 'execute',
    web_fetch: 'fetch',
    web_search: 'fetch',
    todo_write: 'think',
    exit_plan_mode: 'switch_mode',
  }),
)

export function describeCall(
  ctx: Context,
  session: Session,
  call: Pick<SessionEventMap['tool/call'], 'callId' | 'name' | 'arguments'>,
): ToolCall {
  const { name, args } = unwrapCall(call.name, call.arguments)
  const { title, detail = '' } = present(ctx, session, name, args) ?? { title: name }
  const path = isRecord(args) ? args.file_path : undefined
  return {
    toolCallId: call.callId,
    name,
    kind: KINDS.get(name) ?? 'other',
    status: 'pending',
    rawInput: args,
    title: head(`${title} ${detail}`.replace(/\s+/g, ' ').trim(), TITLE_CHARS),
    locations: typeof path === 'string' ? [{ path: ctx.fs.resolve(path, session.header.cwd) }] : [],
  }
}

export function describeResult(
  ctx: Context,
  session: Session,
  { message, meta }: SessionEventMap['tool/result'],
): ToolCallUpdate {
  const [{ toolCallId, content, isError }] = message.content
  const { diffs = [], truncated } = (isRecord(meta) && Array.isArray(meta.diffs) ? meta : {}) as Partial<ChangeMeta>
  const shown = diffs.map(({ path, oldText, newText }) => diffContent(ctx, session, path, oldText, newText))
  if (!shown.length) shown.push(textContent(fenced(textOf(content))))
  else if (truncated) shown.push(textContent('The change is larger than what is shown.'))
  return { toolCallId, status: isError ? 'failed' : 'completed', content: shown }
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

/** A logged call's arguments may be invalid, which a tool's `presentCall` does not expect. */
function present(
  { tools, agents }: Context,
  session: Session,
  name: string,
  args: unknown,
): ToolPresentation | undefined {
  try {
    return tools.get(name, agents.get(session.id))?.presentCall?.(args)
  } catch {
    return undefined
  }
}

/**
 * Other agents have tools that take several files or commands at once. Such a call becomes one call for each,
 * so that permissions, hooks and review judge them one by one.
 */
import { isRecord, parseJson } from '../../base/json.ts'
import { newCallId, type ToolCallBlock } from '../../session/messages.ts'
import { goesBy, type Args } from './coerce.ts'
import { HABITS, type NamedCall } from './habits.ts'

/** By tool, the arguments that hold a list, and the name that a bare item of it has. */
const LISTS = [
  { tool: 'read', keys: 'paths files file_paths file_path path include', item: 'file_path' },
  { tool: 'bash', keys: 'commands', item: 'command' },
  { tool: 'edit', keys: 'edits replacements changes', item: undefined },
]
const PATCH_THEN_MORE = /^(\s*apply_?patch\s*<<-?\s*['"]?(\w+)['"]?\s*\n[^]*?\n\2)[ \t]*\n\s*(\S[^]*)$/

/** `isTool` tells whether a tool really has that name, and so is not another agent's. */
export function splitCall(block: ToolCallBlock, isTool: (name: string) => boolean): ToolCallBlock[] {
  const args = parseJson(block.arguments)
  const isOthers = isTool(block.name) && !HABITS.has(block.name)
  const calls = isRecord(args) && !isOthers ? callsIn(block.name, args) : []
  if (calls.length < 2) return [block]
  return calls.map((call, at) => ({
    type: 'tool-call',
    id: at ? newCallId() : block.id,
    name: call.name,
    arguments: JSON.stringify(call.args),
  }))
}

function callsIn(name: string, args: Args): NamedCall[] {
  if (goesBy('multi_tool_use.parallel batch', name)) return wrappedCalls(args)
  const list = LISTS.find(({ tool }) => goesBy(`${tool} ${HABITS.get(tool)?.names}`, name))
  if (!list) return []
  const { tool, keys, item } = list
  const [, patch, , more] = (typeof args.command === 'string' && PATCH_THEN_MORE.exec(args.command)) || []
  if (tool === 'bash' && more) return [patch, more].map(command => ({ name: tool, args: { ...args, command } }))

  const key = Object.keys(args).find(other => goesBy(keys, other) && Array.isArray(args[other]))
  if (key === undefined) return []
  const { [key]: items, ...shared } = args
  const parts = item ? (items as unknown[]).map(each => (isRecord(each) ? each : { [item]: each })) : byFile(items)
  const losesValue = parts.some(part => Object.keys(part).some(other => other in shared))
  return losesValue ? [] : parts.map(part => ({ name: tool, args: { ...shared, ...part } }))
}

/** The edits of each file stay together, and so all or nothing. */
function byFile(edits: unknown): Args[] {
  const names = `file_path ${HABITS.get('edit')?.aliases?.file_path}`
  const fileOf = (edit: unknown): unknown =>
    isRecord(edit) ? Object.entries(edit).find(([key]) => goesBy(names, key))?.[1] : undefined
  const files = Map.groupBy(edits as unknown[], fileOf)
  return files.has(undefined) ? [] : [...files.values()].map(ofFile => ({ edits: ofFile }))
}

/** OpenAI's `multi_tool_use.parallel`, and opencode's `batch`. */
function wrappedCalls(args: Args): NamedCall[] {
  const [list, ...others] = Object.values(args)
  if (!Array.isArray(list) || others.length) return []
  const calls = (list as unknown[]).flatMap(each => {
    const { recipient_name, tool = recipient_name, parameters, ...rest } = isRecord(each) ? each : {}
    if (typeof tool !== 'string' || Object.keys(rest).length) return []
    return { name: tool.replace(/^functions\./, ''), args: parameters ?? {} }
  })
  return calls.length === list.length ? calls : []
}

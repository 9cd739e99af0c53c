/** Turns the call that a model wrote into the canonical one, or into an error that says how to mend it. No argument is ignored. */
import { describeIssues, messageOf } from '../../base/errors.ts'
import { defined, isRecord, type JsonObject } from '../../base/json.ts'
import { coerce, goesBy, spelling, type Args } from './coerce.ts'
import { HABITS, REMARKS, splitTool, type Habit, type NamedCall } from './habits.ts'
import { parseLooseJson, repeatsKey } from './loose-json.ts'
import { Schema } from './schema.ts'
import { ToolError, unwrapCall, USE_TOOL, type ToolCall, type ToolDefinition } from './service.ts'

/** The tools of one agent. */
export interface Toolbox {
  get(name: string): ToolDefinition | undefined
  list(): ToolDefinition[]
  /** With the arguments that are not offered, too. */
  parametersOf(tool: ToolDefinition): JsonObject
}

/** With an `error`, the name and arguments are as far as they could be worked out. */
export interface CanonicalCall extends NamedCall {
  readonly tool: ToolDefinition | undefined
  /** For the model: how its arguments were taken. */
  readonly notes: readonly string[]
  /** It differs from what the model wrote, by more than `use_tool`. */
  readonly isRewritten?: boolean
  readonly error?: unknown
}

interface UnknownKey {
  readonly owner: Args
  readonly key: string
  readonly path: string
  readonly known: readonly string[]
}

const WRAPPERS = 'arguments args input parameters params properties'

export async function canonicalCall(call: ToolCall, toolbox: Toolbox): Promise<CanonicalCall> {
  const given = unwrapCall(call.name, call.arguments)
  const canonical = await resolve(toolbox, given)
  if (canonical.error) return canonical
  if (repeatsKey(call.arguments)) {
    const error = invalid(canonical.name, 'a key is given twice in one object. Make a call for each value.')
    return { ...canonical, error }
  }
  return canonical.name === given.name ? canonical : { ...canonical, isRewritten: true }
}

async function resolve(toolbox: Toolbox, given: NamedCall): Promise<CanonicalCall> {
  const parsed = { name: given.name, args: parsedArguments(given.args) }
  const call = toolbox.get(given.name) ? parsed : (splitTool(parsed) ?? parsed)
  const tool = findTool(toolbox, call.name)
  if (!tool) return { ...given, tool, notes: [], error: unknownTool(toolbox, given.name) }
  const { name } = tool
  const notes: string[] = []
  try {
    const { written, value } = await checkedArguments(tool, toolbox.parametersOf(tool), call.args, notes)
    const other = redirection(toolbox, name, written)
    if (other) return await resolve(toolbox, other)
    return { name, args: value, tool, notes, isRewritten: written !== given.args }
  } catch (error) {
    return { name, args: call.args, tool, notes: [], error }
  }
}

function redirection(toolbox: Toolbox, name: string, args: Args): NamedCall | undefined {
  if (name === USE_TOOL) return args.arguments ? { name: String(args.name), args: args.arguments } : undefined
  const other = HABITS.get(name)?.redirect?.(args)
  return other && toolbox.get(other.name) ? { name: other.name, args: defined(other.args as Args) } : undefined
}

/** Arguments may be JSON within a JSON string, or a bare patch, which is how OpenAI's models send one. */
function parsedArguments(args: unknown): unknown {
  if (typeof args !== 'string') return args
  if (/^\s*\*{3} /.test(args)) return { input: args }
  const parsed = parseLooseJson(args)
  return parsed === null ? {} : (parsed ?? args)
}

function findTool(toolbox: Toolbox, given: string): ToolDefinition | undefined {
  const exact = toolbox.get(given)
  if (exact) return exact
  // Chat templates leak namespaces, call numbers and control tokens into the name.
  const name = given.replace(/^\s*(functions?|tools?|default_api)[.:]|<\|.*|:\d+$/gs, '')
  const tools = toolbox.list()
  const tests: ((tool: ToolDefinition) => boolean)[] = [
    tool => spelling(tool.name) === spelling(name),
    tool => goesBy(HABITS.get(tool.name)?.names, name),
    tool => tool.name.startsWith('mcp__') && tool.name.endsWith(`__${name.replace('.', '__')}`),
  ]
  const found = tests.map(test => tools.filter(test)).find(matches => matches.length)
  return found?.length === 1 ? found[0] : undefined
}

function unknownTool(toolbox: Toolbox, name: string): ToolError {
  const names = toolbox.list().map(tool => tool.name)
  const listed = names.filter(other => other !== USE_TOOL).sort()
  return new ToolError('UNKNOWN_TOOL', `There is no tool named "${name}". Use one of: ${listed.join(', ')}.`)
}

/** Arguments that fit are taken as they are, so no habit can change the meaning of a correct call. */
async function checkedArguments(
  tool: ToolDefinition,
  parameters: JsonObject,
  given: unknown,
  notes: string[],
): Promise<{ written: Args; value: unknown }> {
  const refusal = (problem: string): ToolError =>
    invalid(
      tool.name,
      `${problem}. Nothing was run. Call it again with arguments that fit ${JSON.stringify(parameters)}`,
    )
  if (!isRecord(given)) throw refusal(jsonProblem(given))
  const schema = Schema.of(parameters)
  const strays = (args: Args): UnknownKey[] => unknownKeys(args, schema, '', tool.input !== undefined)
  if (!strays(given).length) {
    const result = await validate(tool, parameters, given)
    if ('value' in result) return { written: given, value: result.value }
  }

  const habit = HABITS.get(tool.name) ?? {}
  const args = translated(unwrapped(given, schema, habit), schema, habit, notes)
  const remarks = strays(args).filter(({ key }) => goesBy(`${REMARKS} ${habit.remarks ?? ''}`, key))
  if (HABITS.has(tool.name) && remarks.length) {
    for (const { owner, key } of remarks) Reflect.deleteProperty(owner, key)
    notes.push(`No effect here: ${[...new Set(remarks.map(({ key }) => key))].join(', ')}.`)
  }
  const problems = strays(args).slice(0, 10).map(describeUnknown)
  const result = await validate(tool, parameters, args)
  if ('problem' in result) problems.push(result.problem)
  else if (!problems.length) return { written: args, value: result.value }
  throw refusal(problems.join('; '))
}

/** Takes off an envelope such as `{"arguments": {…}}`. */
function unwrapped(given: Args, schema: Schema, { aliases = {} }: Habit): Args {
  const [key = '', ...others] = Object.keys(given)
  const isArgument = schema.keys.includes(key) || Object.values(aliases).some(names => goesBy(names, key))
  if (others.length || isArgument || !goesBy(WRAPPERS, key)) return given
  const inner = parsedArguments(given[key])
  return isRecord(inner) ? inner : given
}

function translated(given: Args, schema: Schema, habit: Habit, notes: string[]): Args {
  const { aliases = {} } = habit
  const args = coerce(given, schema, aliases) as Args
  habit.rewrite?.(args, notes)
  return coerce(args, schema, aliases) as Args
}

/**
 * A schema that lists its keys admits others only if it says so: servers mostly drop the rest in silence.
 * An inner one that lists none is free-form, unless it is zod's, which `strips` them.
 */
function unknownKeys(value: unknown, level: Schema, path: string, strips: boolean): UnknownKey[] {
  if (Array.isArray(value))
    return value.flatMap((item, index) => unknownKeys(item, level.item(index), `${path}${index}.`, strips))
  if (!isRecord(value)) return []
  const schema = level.narrowed(value)
  const known = schema.keys
  const takesNone = path === '' || (strips && schema.types.includes('object'))
  const isClosed = !schema.isFreeForm && (known.length > 0 || takesNone)
  return Object.entries(value).flatMap(([key, inner]) => {
    const property = schema.property(key)
    if (property) return unknownKeys(inner, property, `${path}${key}.`, strips)
    return isClosed ? [{ owner: value, key, path: path + key, known }] : []
  })
}

function describeUnknown({ path, known }: UnknownKey): string {
  return `"${path}" cannot be used (${known.length ? `the names are ${known.join(', ')}` : 'there are no arguments'})`
}

async function validate(
  { input }: ToolDefinition,
  parameters: JsonObject,
  args: Args,
): Promise<{ value: unknown } | { problem: string }> {
  if (input) {
    const result = await input['~standard'].validate(args)
    return result.issues ? { problem: describeIssues(result.issues) } : { value: result.value }
  }
  const { Validator } = await import('@cfworker/json-schema')
  const { errors } = new Validator(parameters).validate(args)
  if (!errors.length) return { value: args }
  return { problem: errors.map(({ instanceLocation, error }) => `${instanceLocation}: ${error}`).join(' ') }
}

function invalid(name: string, problem: string): ToolError {
  return new ToolError('INVALID_ARGS', `Invalid arguments for ${name}: ${problem}`)
}

function jsonProblem(args: unknown): string {
  try {
    if (typeof args === 'string') JSON.parse(args)
    return 'they must be a JSON object'
  } catch (error) {
    return `they are not valid JSON (${messageOf(error)})`
  }
}

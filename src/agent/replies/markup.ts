/** Reads the tool calls that a server left in a reply's text, in the markup that the model was trained on. What is quoted as code stays text. */
import { isRecord, parseJson } from '../../base/json.ts'
import { escapedForPattern } from '../../base/text.ts'
import type { ToolSchema } from '../../session/events.ts'
import { newCallId, textOf, toBlocks, type Block, type ToolCallBlock } from '../../session/messages.ts'
import { HABITS } from '../tools/habits.ts'

export interface ReadReply {
  readonly blocks: readonly Block[]
  /** The text holds a call that has no one clear meaning. */
  readonly hasUnreadCall: boolean
}

interface Call {
  readonly name: string
  readonly input: Record<string, unknown>
}

const FENCED = /^[ \t>]*(`{3,}|~{3,})[^]*?(?:^[ \t>]*\1|(?![^]))/
const INLINE = /(?<ticks>`+).*?\k<ticks>/
const INDENTED = /(?<=\n\n)(?: {4}.*\n?)+/
const QUOTED = /^ {0,3}>.*/
const CODE = new RegExp([FENCED, INLINE, INDENTED, QUOTED].map(({ source }) => source).join('|'), 'gm')
const CALLS = '(?:tool|function)[_▁ -]?(?:calls?|use)'
/** A tag or token that only wraps calls, with any vendor's prefix and suffix. */
const WRAPPER = `<[/|｜]{0,2}(?:\\w{1,20}[:_]|\\s?DSML\\s?[|｜]+\\s?)?(?:${CALLS}|python_tag)[\\w▁]{0,30}[|｜]?>|\\[/?${CALLS}\\]`
const PREFIX = '(?:\\w{1,20}:|[|｜]+\\s?DSML\\s?[|｜]+\\s?)?'
const WRAPPERS = new RegExp(`${WRAPPER}|</?${PREFIX}${CALLS}>`, 'gi')
const CALL_START = new RegExp(
  [
    // A bare tag in the middle of a sentence is being talked about.
    `^[ \\t]*(?:${WRAPPERS.source})`,
    `(?:${WRAPPERS.source})(?=\\s*(?:[<[{]|[\\w.:-]+\\s*[<[{(]))`,
    `<${PREFIX}(?:function=[\\w.-]+>|(?:invoke|function|tool|${CALLS}) name=["'])`,
    '\\bto=functions\\.\\w',
    '<\\|\\w+\\|>[\\w ]{0,30}\\b(?:tool|name)="',
  ].join('|'),
  'im',
)

const XML_CALL = new RegExp(
  `^<(${PREFIX}(?:function|invoke))(?:=| name=")([\\w.-]+)"?>([^]*?)</\\1>(?=\\s*(?:$|<${PREFIX}(?:function|invoke)|${WRAPPERS.source}))`,
)
const XML_PARAMETER = new RegExp(`\\s*<(${PREFIX}parameter)(?:=| name=")([\\w.-]+)"?([^>]*)>([^]*?)</\\1>`, 'gy')
const KEYED_CALL = /^([\w.-]+)\s*(<arg_key>[^]*?<\/arg_value>)\s*(?=<\/tool_call>|$)/
const KEYED_PARAMETER = /\s*<(arg_key)>([\w.-]+)<\/\1>(\s*)<arg_value>([^]*?)<\/arg_value>/gy
/** A name, and whatever tokens part it from its JSON. */
const NAMED_JSON =
  /^(?:function<[^>]{1,30}>)?([\w.-]+)(?::\d+)?\s*(?:\[CALL_ID\]\w+)?(?:\[ARGS\]|<[^>]{1,40}>)?\s*(?=\{)/
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]/gs

export function readMarkup(given: readonly Block[], tools: readonly ToolSchema[]): ReadReply {
  const blocks = given.filter(block => block.type !== 'text')
  let text = textOf(given)
  // Some templates open the reasoning themselves, so that only its end is in the reply.
  const [thought] = /^[^]*?<\/think>(?=\s*\n|$)/.exec(withoutCode(text)) ?? []
  const hasThought = thought !== undefined && !thought.includes('<think>')
  if (hasThought) {
    blocks.push({ type: 'reasoning', text: text.slice(0, thought.length - '</think>'.length) })
    text = text.slice(thought.length).trimStart()
  }

  const prose = withoutCode(text)
  const start = startsWithJsonCall(text, tools) ? 0 : prose.search(CALL_START)
  const calls = start >= 0 ? readCalls(text.slice(start)) : undefined
  if (calls) {
    const said = text.slice(0, start).trim()
    return { blocks: [...blocks, ...(said ? toBlocks(said) : []), ...calls.map(blockOf)], hasUnreadCall: false }
  }
  const hasUnreadCall = start >= 0 || imitatesCall(prose, tools)
  return { blocks: hasThought ? [...blocks, ...toBlocks(text)] : given, hasUnreadCall }
}

/** Of the same length, so that positions hold. */
function withoutCode(text: string): string {
  return text.replace(CODE, code => '_'.repeat(code.length))
}

/** With no markup around it, JSON is a call only if it is the whole reply and names a tool. */
function startsWithJsonCall(text: string, tools: readonly ToolSchema[]): boolean {
  if (!/^\s*[[{]/.test(text)) return false
  return readCalls(text)?.every(call => namesOf(tools).includes(call.name)) ?? false
}

/** With those of other agents, unless they are ordinary words. */
function namesOf(tools: readonly ToolSchema[]): string[] {
  const others = tools.flatMap(({ name }) => HABITS.get(name)?.names?.split(' ') ?? [])
  return [...tools.map(({ name }) => name), ...others.filter(name => name.includes('_'))]
}

/** Forms that models make up, or learned in other agents. Each holds the name of a tool. */
function imitatesCall(prose: string, tools: readonly ToolSchema[]): boolean {
  if (!tools.length) return false
  const name = `(?:${namesOf(tools).map(escapedForPattern).join('|')})`
  const forms = [
    `^[ \\t]*<${name}(?:>\\s*<\\w| \\w+=")`,
    `^[ \\t]*\\[(?:call|tool)[\\w ]{0,12}:? ?${name}\\b`,
    `^[ \\t]*(?:\\[|print\\()?(?:\\w+\\.)?${name}\\(\\w+=`,
    `^[ \\t]*(?:call:${name}\\{|${name}[ :(]*\\{\\s*")`,
    `^Action: ${name}\\s+Action Input:`,
    '^\\*{3} Begin Patch$',
    `"(?:name|tool)":\\s*"${name}",\\s*"(?:arguments|args|parameters|input)":`,
  ]
  return new RegExp(forms.join('|'), 'im').test(prose)
}

/** Undefined unless all of `markup` is calls: a model that goes on after one may be quoting it, or have made up its result. */
function readCalls(markup: string): Call[] | undefined {
  const wrapper = new RegExp(`^(?:\\s|${WRAPPERS.source})*`, 'i')
  const calls: Call[] = []
  let rest = markup.replace(wrapper, '')
  while (rest) {
    const next = readTagged(rest) ?? readJson(rest)
    if (!next) return undefined
    calls.push(...next.calls)
    rest = rest.slice(next.length).replace(wrapper, '')
  }
  return calls.length ? calls : undefined
}

function readTagged(markup: string): { calls: Call[]; length: number } | undefined {
  const xml = XML_CALL.exec(markup)
  const [whole, name, body] = xml ? [xml[0], xml[2], xml[3]] : (KEYED_CALL.exec(markup) ?? [])
  if (!whole || !name || body === undefined) return undefined
  const json = parseJson(body)
  if (isRecord(json)) return { calls: [{ name, input: json }], length: whole.length }
  const parameter = xml ? XML_PARAMETER : KEYED_PARAMETER
  if (body.replace(parameter, '').trim()) return undefined
  const entries = [...body.matchAll(parameter)].map(([, , key = '', attributes = '', value = '']) => {
    // Only `<parameter=name>` puts its value on lines of its own.
    const text = markup.startsWith('<function=') ? value.replace(/^\n|\n$/g, '') : value
    return [key, attributes.includes('string="false"') ? (parseJson(text) ?? text) : text] as const
  })
  return { calls: [{ name, input: Object.fromEntries(entries) }], length: whole.length }
}

function readJson(markup: string): { calls: Call[]; length: number } | undefined {
  const [lead = '', name] = NAMED_JSON.exec(markup) ?? []
  const length = lead.length + lengthOfJson(markup.slice(lead.length))
  const value = parseJson(markup.slice(lead.length, length))
  const calls = name ? [callOf({ name, arguments: value })] : [value].flat().map(callOf)
  return calls.every(call => call !== undefined) ? { calls, length } : undefined
}

function lengthOfJson(text: string): number {
  let depth = 0
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (token === '{' || token === '[') depth++
    if (token === '}' || token === ']') depth--
    if (!depth) return index + token.length
  }
  return text.length
}

function callOf(value: unknown): Call | undefined {
  if (!isRecord(value)) return undefined
  if (isRecord(value.function)) return callOf(value.function)
  const given = value.arguments ?? value.parameters ?? value.input
  const input = typeof given === 'string' ? parseJson(given) : given
  return typeof value.name === 'string' && isRecord(input) ? { name: value.name, input } : undefined
}

function blockOf({ name, input }: Call): ToolCallBlock {
  return {
    type: 'tool-call',
    id: newCallId(),
    name: name.replace(/^functions\./, ''),
    arguments: JSON.stringify(input),
  }
}

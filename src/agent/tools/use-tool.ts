/** `use_tool`: the one fixed door to rare tools and to those that arrive after the tool list has frozen. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import { untraced } from '../../base/dispatch.ts'
import { head } from '../../base/text.ts'
import type {} from '../prompt/service.ts'
import type { Agent } from '../service.ts'
import { ToolError, USE_TOOL, type ToolDefinition } from './service.ts'

export const name = 'tool-use-tool'
export const inject = ['tools', 'systemPrompt']

const SUMMARY_CHARS = 120

const UseToolInput = z.object({
  name: z.string(),
  arguments: z.optional(z.record(z.string(), z.unknown())).check(z.describe('Omit to get its manual.')),
})

export function apply(ctx: Context): void {
  const tools = untraced(ctx.tools)
  const offered = new WeakMap<Agent, ReadonlySet<string>>()

  // A call that has arguments never gets here: the pipeline runs the inner tool in its place.
  ctx.tools.register({
    name: USE_TOOL,
    description: 'Call a tool listed in the "more-tools" context.',
    input: UseToolInput,
    isConcurrencySafe: () => true,
    execute: (args, { agent }) => {
      const tool = tools.get(args.name, agent)
      if (!tool)
        throw new ToolError('UNKNOWN_TOOL', `There is no tool named "${args.name}". See the "more-tools" context.`)
      return `${tool.description}\nArguments: ${JSON.stringify(tools.schemaOf(tool).parameters)}`
    },
  })

  ctx.on('system-prompt/assembled', ({ agent, prompt }) => {
    offered.set(agent, new Set(prompt.tools.map(tool => tool.name)))
  })
  ctx.systemPrompt.context({
    name: 'more-tools',
    order: 200,
    text: agent => {
      const fixed = offered.get(agent)
      if (!fixed?.has(USE_TOOL)) return undefined
      const others = tools.list(agent).filter(tool => !fixed.has(tool.name) && !tool.variant)
      return others.map(summarize).sort().join('\n')
    },
  })
}

function summarize({ name, description }: ToolDefinition): string {
  const [sentence = ''] = head(description, SUMMARY_CHARS).split(/(?<=\.)\s|\n/, 1)
  return `${name}: ${sentence}`
}

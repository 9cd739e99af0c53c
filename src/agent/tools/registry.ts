/** The provider of `ctx.tools`: which tools each agent has. */
import { Service, type Context } from '@deepseek-ai/cordis'
import type {} from '../../policy/approval/service.ts'
import type { ToolSchema } from '../../session/events.ts'
import { seal } from '../../base/json.ts'
import { newId } from '../../session/messages.ts'
import type {} from '../prompt/service.ts'
import { ScopedRegistry } from '../scope/service.ts'
import type { Agent } from '../service.ts'
import { checkArguments } from './arguments.ts'
import { parametersOf } from './parameters.ts'
import { Pipeline, type PipelineServices, type ResolvedCall } from './pipeline.ts'
import { errorResult } from './results.ts'
import {
  ToolError,
  unwrapCall,
  USE_TOOL,
  type StagedCall,
  type ToolCall,
  type ToolDefinition,
  type ToolFilter,
  type ToolResult,
  type Tools,
} from './service.ts'

export const name = 'tools'
export const inject = ['systemPrompt']

export function apply(ctx: Context): void {
  const tools = new ToolRegistry(ctx)
  ctx.systemPrompt.tools(name, agent => tools.schemas(agent))
}

const TOOL_NAME = /^[\w-]{1,64}$/
const NEEDED = [
  ['name', 'string'],
  ['description', 'string'],
  ['execute', 'function'],
] as const

class ToolRegistry extends Service implements Tools {
  private readonly tools = new ScopedRegistry<ToolDefinition>('tool')
  private readonly filters = new ScopedRegistry<ToolFilter & { name: string }>('tool filter')
  private readonly guards = new ScopedRegistry<{ name: string; check: PipelineServices['guard'] }>('tool guard')
  private readonly knownSchemas = new WeakMap<ToolDefinition, ToolSchema>()
  private readonly services: PipelineServices

  constructor(ctx: Context) {
    super(ctx, 'tools')
    this.services = {
      approval: () => ctx.get('approval'),
      guard: exec =>
        this.guards
          .list(exec.agent)
          .map(({ check }) => check(exec))
          .find(Boolean),
    }
  }

  register<Args, Value>(tool: ToolDefinition<Args, Value>): () => void {
    // A plugin's types are not checked, and a gap would otherwise show only in a turn.
    for (const [key, type] of NEEDED)
      if (typeof tool[key] !== type) throw new Error(`A tool needs the ${type} "${key}".`)
    if (!TOOL_NAME.test(tool.name))
      throw new Error(`The tool name "${tool.name}" must be 1 to 64 letters, digits, hyphens or underscores.`)
    if (!tool.input === !tool.parameters)
      throw new Error(`The tool "${tool.name}" needs either an input schema or JSON Schema parameters.`)
    return this.tools.add(this.ctx, tool)
  }

  restrict(filter: ToolFilter): () => void {
    return this.filters.add(this.ctx, { ...filter, name: newId() })
  }

  guard(check: PipelineServices['guard']): () => void {
    return this.guards.add(this.ctx, { check, name: newId() })
  }

  get(name: string, agent?: Agent): ToolDefinition | undefined {
    const tool = this.tools.get(name, agent)
    return tool && this.visibility(agent)(tool) ? tool : undefined
  }

  list(agent?: Agent): ToolDefinition[] {
    return this.tools.list(agent).filter(this.visibility(agent))
  }

  schemaOf(tool: ToolDefinition): ToolSchema {
    let schema = this.knownSchemas.get(tool)
    if (!schema) {
      schema = seal({
        name: tool.name,
        description: tool.description,
        parameters: tool.input ? parametersOf(tool.input) : (tool.parameters ?? {}),
      })
      this.knownSchemas.set(tool, schema)
    }
    return schema
  }

  schemas(agent?: Agent): ToolSchema[] {
    return this.list(agent)
      .filter(tool => !tool.rare)
      .map(tool => this.schemaOf(tool))
  }

  async executionMode(call: ToolCall): Promise<StagedCall['mode']> {
    return (await this.stage(call)).mode
  }

  async stage(call: ToolCall): Promise<StagedCall> {
    return new Pipeline(call, await this.resolve(call), this.services)
  }

  async execute(call: ToolCall): Promise<ToolResult> {
    const staged = await this.stage(call)
    await staged.admit()
    await staged.run()
    return staged.finish()
  }

  private async resolve({ agent, ...call }: ToolCall): Promise<ResolvedCall> {
    const { name, args: given } = unwrapCall(call.name, call.arguments)
    const tool = this.get(name, agent)
    try {
      if (!tool) throw this.unknownTool(name, agent)
      const args = await checkArguments(tool, () => this.schemaOf(tool), given)
      return {
        name,
        args,
        tool,
        access: tool.access?.(args, agent) ?? [],
        parallel: tool.isConcurrencySafe?.(args) === true,
      }
    } catch (error) {
      return { name, args: given, tool, access: [], parallel: true, failure: errorResult(error) }
    }
  }

  private unknownTool(name: string, agent: Agent): ToolError {
    const names = this.list(agent)
      .map(tool => tool.name)
      .filter(other => other !== USE_TOOL)
      .sort()
    return new ToolError('UNKNOWN_TOOL', `There is no tool named "${name}". Use one of: ${names.join(', ')}.`)
  }

  private visibility(agent: Agent | undefined): (tool: ToolDefinition) => boolean {
    const filters = this.filters.list(agent)
    return ({ name }) =>
      !filters.length ||
      (agent !== undefined && this.tools.owns(name, agent)) ||
      filters.every(({ allow, deny }) => (allow?.includes(name) ?? true) && !deny?.includes(name))
  }
}

/** The provider of `ctx.tools`: which tools each agent has. */
import { Service, type Context } from '@deepseek-ai/cordis'
import type {} from '../../policy/approval/service.ts'
import type { ToolSchema } from '../../session/events.ts'
import type {} from '../../llm/selection/service.ts'
import { seal, type JsonObject } from '../../base/json.ts'
import { newId } from '../../session/messages.ts'
import type {} from '../prompt/service.ts'
import { ScopedRegistry } from '../scope/service.ts'
import type { Agent } from '../service.ts'
import { parametersOf } from './parameters.ts'
import { Pipeline, type PipelineServices, type ResolvedCall } from './pipeline.ts'
import { errorResult } from './results.ts'
import {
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

interface Schemas {
  readonly offered: ToolSchema
  /** With the unlisted arguments too. */
  readonly served: JsonObject
}

class ToolRegistry extends Service implements Tools {
  private readonly tools = new ScopedRegistry<ToolDefinition>('tool')
  private readonly filters = new ScopedRegistry<ToolFilter & { name: string }>('tool filter')
  private readonly guards = new ScopedRegistry<{ name: string; check: PipelineServices['guard'] }>('tool guard')
  private readonly knownSchemas = new WeakMap<ToolDefinition, Schemas>()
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
    return this.schemasOf(tool).offered
  }

  schemas(agent?: Agent): ToolSchema[] {
    const model = agent && this.ctx.get('agentDefaultModel')?.selectionFor(agent).model
    const common = this.list(agent).filter(tool => !tool.rare)
    const suited = common.filter(({ variant }) => variant?.suits(model ?? '') ?? true)
    const replaced = new Set(suited.map(({ variant }) => variant?.of))
    return suited.filter(tool => !replaced.has(tool.name)).map(tool => this.schemaOf(tool))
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

  private async resolve(call: ToolCall): Promise<ResolvedCall> {
    const { agent } = call
    const { canonicalCall } = await import('./arguments.ts')
    const { error, ...canonical } = await canonicalCall(call, {
      get: name => this.get(name, agent),
      list: () => this.list(agent),
      parametersOf: tool => this.schemasOf(tool).served,
    })
    const { tool, args } = canonical
    const failed = (cause: unknown): ResolvedCall => ({
      ...canonical,
      access: [],
      parallel: true,
      failure: errorResult(cause),
    })
    if (error || !tool) return failed(error)
    try {
      return {
        ...canonical,
        access: tool.access?.(args, agent) ?? [],
        parallel: tool.isConcurrencySafe?.(args) === true,
      }
    } catch (cause) {
      return failed(cause)
    }
  }

  private schemasOf(tool: ToolDefinition): Schemas {
    let schemas = this.knownSchemas.get(tool)
    if (!schemas) {
      const { name, description, input, parameters = {}, unlisted } = tool
      const served = input ? parametersOf(input) : parameters
      schemas = { served, offered: seal({ name, description, parameters: withoutProperties(served, unlisted) }) }
      this.knownSchemas.set(tool, schemas)
    }
    return schemas
  }

  private visibility(agent: Agent | undefined): (tool: ToolDefinition) => boolean {
    const filters = this.filters.list(agent)
    return ({ name, variant }) => {
      if (!filters.length) return true
      if (agent && this.tools.owns(name, agent)) return true
      const isNamed = (names: readonly string[]): boolean =>
        names.some(other => other === name || other === variant?.of)
      return filters.every(({ allow, deny = [] }) => isNamed(allow ?? [name]) && !isNamed(deny))
    }
  }
}

function withoutProperties(parameters: JsonObject, names: readonly string[] | undefined): JsonObject {
  if (!names) return parameters
  const kept = Object.entries(parameters.properties ?? {}).filter(([key]) => !names.includes(key))
  return { ...parameters, properties: Object.fromEntries(kept) }
}

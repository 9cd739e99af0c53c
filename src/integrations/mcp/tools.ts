/** Offers a server's tools, resources and instructions to the model. */
import type { Context } from '@deepseek-ai/cordis'
import type { CallToolResult, Client, RequestOptions, Tool } from '@modelcontextprotocol/client'
import type {} from '../../agent/prompt/service.ts'
import { ToolError, type ToolDefinition } from '../../agent/tools/service.ts'
import { untraced } from '../../base/dispatch.ts'
import { messageOf } from '../../base/errors.ts'
import type {} from '../../policy/redaction/service.ts'
import { textOf, type Block } from '../../session/messages.ts'
import { phrase } from '../../base/phrase.ts'
import { head } from '../../base/text.ts'
import type { Offer } from './connection.ts'
import { blocksOf, toolName, toolParameters } from './foreign.ts'

/** A server whose schemas are longer than this is reached through `use_tool`. */
const DIRECT_CHARS = 3000
const INSTRUCTION_CHARS = 2000

export interface Remote {
  readonly name: string
  request<T>(signal: AbortSignal, send: (client: Client, options: RequestOptions) => Promise<T>): Promise<T>
}

type RemoteTool = ToolDefinition<Record<string, unknown>, readonly Block[]>

export function offerTools(scope: Context, server: Remote, offer: Offer): { names: string[]; withdraw(): void } {
  const tools = scope.get('tools')
  const systemPrompt = scope.get('systemPrompt')
  const own = offer.tools.map(tool => serverTool(scope, server, tool))
  const schemas = JSON.stringify(own.map(({ name, description, parameters }) => [name, description, parameters]))
  const offered: RemoteTool[] = own.map(tool => ({ ...tool, rare: schemas.length > DIRECT_CHARS }))
  if (offer.resources) offered.push(resourceTool(scope, server))
  const undo: ((() => void) | undefined)[] = []
  const names: string[] = []
  for (const tool of offered) {
    try {
      undo.push(tools?.register(tool))
      names.push(tool.name)
    } catch (error) {
      scope.logger.warn('A tool of the MCP server %s is left out. %s', server.name, messageOf(error))
    }
  }
  const instructions = head(offer.instructions?.trim() ?? '', INSTRUCTION_CHARS)
  const [first] = names
  if (tools && first && instructions) {
    const registry = untraced(tools)
    undo.push(
      systemPrompt?.context({
        name: toolName('mcp', server.name),
        order: 210,
        text: agent => (registry.get(first, agent) ? instructions : undefined),
      }),
    )
  }
  return {
    names,
    withdraw: () => {
      for (const step of undo) step?.()
    },
  }
}

function basics(
  server: Remote,
  ownName: string,
): Pick<RemoteTool, 'name' | 'access' | 'output' | 'presentCall' | 'presentApproval'> {
  const name = toolName('mcp', server.name, ownName)
  return {
    name,
    access: () => [{ kind: 'external', name }],
    output: { render: blocks => blocks },
    presentCall: args => ({
      title: `${server.name}: ${ownName}`,
      icon: 'mcp',
      detail: Object.keys(args).length ? JSON.stringify(args) : '',
    }),
    presentApproval: () => ({ label: phrase('{0} from the MCP server {1}', ownName, server.name) }),
  }
}

function serverTool(
  ctx: Context,
  server: Remote,
  { name, title, description, inputSchema, annotations }: Tool,
): RemoteTool {
  return {
    ...basics(server, name),
    description: description ?? title ?? name,
    parameters: toolParameters(inputSchema),
    // The server's word decides only whether calls overlap, never whether they need approval.
    isConcurrencySafe: () => annotations?.readOnlyHint === true,
    execute: async (args, exec) => {
      const result = await server.request(exec.signal, (client, options) =>
        client.callTool(
          { name, arguments: args },
          {
            ...options,
            onprogress: ({ message, progress, total }) => {
              const text = `${message ?? (total ? `${progress} of ${total}` : progress)}\n`
              exec.progress(ctx.get('redaction')?.redact(text) ?? text)
            },
          },
        ),
      )
      const blocks = await blocksOf(ctx, contentOf(result))
      if (result.isError) throw new ToolError('MCP_TOOL_ERROR', textOf(blocks))
      return blocks
    },
  }
}

/** A server should repeat its structured result as text, but not all do. */
function contentOf({ content, structuredContent }: CallToolResult): CallToolResult['content'] {
  return structuredContent === undefined || content.some(({ type }) => type === 'text')
    ? content
    : [{ type: 'text', text: JSON.stringify(structuredContent) }, ...content]
}

function resourceTool(ctx: Context, server: Remote): RemoteTool {
  return {
    ...basics(server, 'resources'),
    description: `Read a resource of ${server.name} by its uri, or list them all with {}.`,
    parameters: { type: 'object', properties: { uri: { type: 'string' } } },
    rare: true,
    isConcurrencySafe: () => true,
    execute: async ({ uri }, { signal }) => {
      if (typeof uri !== 'string' || !uri) return blocksOf(ctx, await server.request(signal, listResources))
      const { contents } = await server.request(signal, (client, options) => client.readResource({ uri }, options))
      return blocksOf(
        ctx,
        contents.map(resource => ({ type: 'resource', resource })),
      )
    },
  }
}

async function listResources(client: Client, options: RequestOptions): Promise<CallToolResult['content']> {
  const [{ resources }, templates] = await Promise.all([
    client.listResources(undefined, options),
    client.listResourceTemplates(undefined, options).catch(() => undefined),
  ])
  return [
    ...resources,
    ...(templates?.resourceTemplates.map(template => ({ ...template, uri: template.uriTemplate })) ?? []),
  ].map(resource => ({ ...resource, type: 'resource_link' }))
}

/** Passes on the MCP servers that an ACP client names for a session. */
import type { EnvVariable, McpServer } from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import type {} from '../../integrations/mcp/service.ts'

const served = new WeakSet<Agent>()

/** Once for each agent. */
export async function attachServers(ctx: Context, agent: Agent, servers: readonly McpServer[]): Promise<void> {
  if (served.has(agent)) return
  served.add(agent)
  await ctx.get('mcp')?.attach(agent, Object.fromEntries(servers.map(server => [server.name, entryOf(server)])))
}

function entryOf(server: McpServer): object {
  return 'command' in server
    ? { command: server.command, args: server.args, env: byName(server.env) }
    : { type: server.type, url: server.url, headers: byName(server.headers) }
}

function byName(pairs: readonly EnvVariable[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]))
}

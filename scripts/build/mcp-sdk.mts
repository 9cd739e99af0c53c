/** Leaves Ajv out of the MCP SDK. It is only the default validator, and Reins always gives its own. */
import type { Plugin } from 'rolldown'

const SHIMS = /@modelcontextprotocol[/\\]client[/\\]dist[/\\]shimsNode\.mjs$/

export function mcpSdkPlugin(): Plugin {
  return {
    name: 'reins-mcp-sdk',
    load: {
      filter: { id: SHIMS },
      handler: () => 'export const CORS_IS_POSSIBLE = false\nexport class DefaultJsonSchemaValidator {}',
    },
  }
}

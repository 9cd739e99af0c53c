/**
 * `ctx.proxy`: lets any plugin's requests take the way that those to a model take. Agents are shared, so never destroy one.
 * It rejects if a proxy variable holds no HTTP or HTTPS address.
 */
import type { Agent } from 'node:http'

export interface ProxyAgents {
  /** For `node:http(s)`. Undefined for a direct connection, and in the editor, which applies its own proxy. */
  agentFor(url: URL): Promise<Agent | undefined>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    proxy: ProxyAgents
  }
}

/**
 * `ctx.mcp`: the Model Context Protocol servers that the user and the project declare.
 *
 * A project's server starts only with the user's consent. A server that fails is a status, not an error, so only
 * `restart` throws: `NO_SERVER`, for an unknown name. Calls may overlap; they take effect one at a time.
 */
import type { Agent } from '../../agent/service.ts'

export type ServerState = 'starting' | 'ready' | 'reconnecting' | 'failed' | 'disabled' | 'unaccepted'

/** A file that cannot be read is listed too, as a failed server of its own name. */
export interface ServerStatus {
  readonly name: string
  /** The file that declares it, if it was not attached. */
  readonly source: string
  readonly state: ServerState
  readonly tools: readonly string[]
  readonly prompts: readonly string[]
  readonly problem?: string
}

/** A value that a server's configuration leaves to the user, as `${input:id}`. */
export interface ServerInput {
  readonly source: string
  readonly server: string
  readonly id: string
  readonly description?: string | undefined
  readonly password?: boolean | undefined
  readonly default?: string | undefined
  readonly options?: readonly string[] | undefined
}

export interface Mcp {
  /** Reads the files again, and starts or stops what has changed. With `ask`, it also asks for consent. It waits for no server. */
  refresh(options?: { readonly ask?: boolean }): Promise<void>
  /** Resolves when no server is starting, or after a bounded time. */
  settled(): Promise<void>
  list(): ServerStatus[]
  /** Asks again for a consent that was refused. */
  restart(name: string): Promise<void>
  /** Gives one agent more servers, written as in `mcp.json` but with no variables. Waits a bounded time for them. */
  attach(agent: Agent, servers: Readonly<Record<string, unknown>>): Promise<void>
}

export function describeServers(servers: readonly ServerStatus[]): string {
  if (servers.length) return servers.map(describeServer).join('\n')
  return 'No MCP server is declared. Add one to mcp.json in the Reins home, or to .mcp.json in the project.'
}

function describeServer({ name, source, state, tools, prompts, problem }: ServerStatus): string {
  const count = ({ length }: readonly string[], noun: string): string => `${length} ${noun}${length === 1 ? '' : 's'}`
  const offer = state === 'ready' ? `, ${count(tools, 'tool')}, ${count(prompts, 'prompt')}` : ''
  const line = `${name}: ${state.replace('unaccepted', 'not accepted')}${offer} (${source})`
  return problem ? `${line}\n${problem.replace(/^/gm, '  ')}` : line
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    mcp: Mcp
  }
  interface Events {
    /** What `list` gives has changed. */
    'mcp/changed'(): void
    /** Waterfall. A front end answers instead of calling `next`, and throws if the user declines. */
    'mcp/input'(input: ServerInput, next: () => Promise<string | undefined>): Promise<string | undefined>
  }
}

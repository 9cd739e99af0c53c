/**
 * `ctx.agentPresets`: named compositions of persona, tools and model. Create an agent with `meta.agentPreset` to give it one.
 *
 * A preset's files are read anew by each call, and calls may overlap. Naming a preset throws `PRESET_NOT_FOUND` or
 * `PRESET_BROKEN`; `select` also throws `AGENT_BUSY` during a turn.
 */
import type { ScopeKey } from '../../agent/scope/service.ts'
import type { Agent } from '../../agent/service.ts'
import type { ToolFilter } from '../../agent/tools/service.ts'
import type { ModelSelection } from '../../session/events.ts'
import type { Session } from '../../session/session.ts'

export interface AgentPreset {
  readonly id: string
  readonly name: string
  readonly description: string
  /** Takes the place of the usual persona. */
  readonly persona?: string
  /** With `direct`, rare tools are offered like the others instead of through `use_tool`. */
  readonly tools?: ToolFilter & { readonly direct?: boolean }
  /** The session changes to it when the preset is chosen. */
  readonly model?: ModelSelection
  /** The path of its list of plugin rows. */
  readonly rows?: string
  /** Why it cannot be used. */
  readonly broken?: string
}

export interface AgentPresets {
  /** The shipped presets and the user's, broken ones too. */
  list(): Promise<AgentPreset[]>
  resolve(id: string): Promise<AgentPreset>
  /** The scope that the preset's agents share. It is mounted on first use, and again after its files have changed. */
  mount(id: string): Promise<ScopeKey>
  current(session: Session): string
  /** Logs the choice and applies it. */
  select(agent: Agent, id: string): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    agentPresets: AgentPresets
  }
}

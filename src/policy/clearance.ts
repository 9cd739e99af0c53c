/** What the access policy found when it judged a command, for the sandbox that then confines it. */
import type { Agent } from '../agent/service.ts'
import type { AllowRule } from './rules/service.ts'

export interface Clearance {
  /** Real paths, by the path as the model gave it. The sandbox opens these, whatever a job has done to a link since. */
  readonly read: Map<string, string>
  readonly write: Map<string, string>
  /** For each thing that needed permission, whether a rule gives it. */
  readonly relies: ((rule: AllowRule) => boolean | Promise<boolean>)[]
  /** The user was asked about what it deletes. */
  destroys: boolean
}

/** Of each agent's latest command. */
export const clearances = new WeakMap<Agent, Clearance>()

/**
 * `ctx.permissionPresets`: how much a session may do without asking.
 *
 * `get` costs no I/O, and a subagent never has more than its parent. `set` waits for the session's lock, and throws what
 * writing the session or the Reins home throws.
 */
import type { Agent } from '../../agent/service.ts'
import { translatable } from '../../base/phrase.ts'
import type { Session } from '../../session/session.ts'

/** From the fewest rights to the most. */
export const PERMISSION_PRESETS = [
  {
    id: 'read-only',
    label: translatable('Read only'),
    description: translatable('Reads the project. Every change needs approval.'),
  },
  {
    id: 'workspace-write',
    label: translatable('Workspace write'),
    description: translatable('Works freely in the workspace. The network, secrets and other folders need approval.'),
  },
  {
    id: 'danger-full-access',
    label: translatable('Full access'),
    description: translatable('No sandbox and no questions.'),
  },
] as const
export type PermissionPreset = (typeof PERMISSION_PRESETS)[number]['id']

export interface PermissionSettings {
  /** What a new session starts with. */
  readonly default: PermissionPreset
  /** Every edit by a tool needs approval, in the workspace too. */
  readonly askBeforeEdits: boolean
}

export interface PermissionPresets extends PermissionSettings {
  /** Lays a front end's own settings over the row's. */
  configure(settings: Partial<PermissionSettings>): void
  /** The preset in force. A subagent's is never wider than its parent's. To watch it, listen for the logged `permission/preset`. */
  get(session: Session): PermissionPreset
  /** For showing a session that is not live: what it will have when it resumes, or what a subagent ran with, if it did. */
  ofStored(session: Session): Promise<PermissionPreset | undefined>
  /** Takes the session's hold itself, so it can be called at any time. It applies from the next tool call. */
  set(agent: Agent, preset: PermissionPreset): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    permissionPresets: PermissionPresets
  }
  interface Events {
    /** The default preset or another setting may have changed. */
    'permissions/configured'(): void
  }
}

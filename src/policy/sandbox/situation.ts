/** One command that is about to start, and the rights that its session and its grants give it. */
import type { Context } from '@deepseek-ai/cordis'
import { clearances, type Clearance } from '../clearance.ts'
import { simpleCommands, type SimpleCommand } from '../command-line.ts'
import type { PathPolicy } from '../path-policy.ts'
import type {} from '../permissions/service.ts'
import type {} from '../plan/service.ts'
import { Questions } from './questions.ts'
import type { ConfineRequest } from './service.ts'

export interface Situation {
  readonly ctx: Context
  readonly policy: PathPolicy
  readonly request: ConfineRequest
  readonly questions: Questions
  readonly commands: readonly SimpleCommand[]
  readonly clearance: Clearance | undefined
  readonly fullAccess: boolean
  /** Why the workspace is not writable, if it is not. */
  readonly limit: 'plan' | 'read-only' | undefined
  /** The secrets that it may read and the paths that it may write: real paths, by the path as the model gave it. */
  readonly reads: ReadonlyMap<string, string>
  readonly writes: ReadonlyMap<string, string>
}

export function situationOf(ctx: Context, policy: PathPolicy, request: ConfineRequest): Situation {
  const { agent, command, cwd, grants } = request
  const clearance = clearances.get(agent)
  const preset = ctx.permissionPresets.get(agent.session)
  const planning = ctx.planMode.isActive(agent.session)
  const readOnly = preset === 'read-only' ? preset : undefined
  const granted = (kind: 'read' | 'write'): Map<string, string> =>
    new Map([...(clearance?.[kind] ?? [])].filter(([given]) => grants[kind]?.includes(given)))
  return {
    ctx,
    policy,
    request,
    clearance,
    questions: new Questions(ctx, request),
    commands: simpleCommands(command, cwd, policy.home),
    fullAccess: preset === 'danger-full-access',
    limit: planning ? 'plan' : readOnly,
    reads: granted('read'),
    writes: planning ? new Map() : granted('write'),
  }
}

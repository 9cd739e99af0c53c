/** What a tool's arguments ask of the shell and of the access policy. */
import type { Access, ToolExecution } from '../../agent/tools/service.ts'
import { defined } from '../../base/json.ts'
import type { CommandSpec } from './service.ts'

export interface CommandArgs {
  readonly command: string
  readonly description?: string | undefined
  readonly workdir?: string | undefined
  readonly allow_network?: boolean | undefined
  readonly allow_write?: readonly string[] | undefined
  readonly allow_read?: readonly string[] | undefined
  readonly no_sandbox?: boolean | undefined
}

export function accessOf({
  command,
  description,
  workdir,
  allow_network,
  allow_write = [],
  allow_read = [],
  no_sandbox,
}: CommandArgs): Access[] {
  return [
    defined({
      kind: 'command',
      command,
      workdir,
      network: allow_network,
      unconfined: no_sandbox,
      justification: description,
    }),
    ...allow_write.map(path => ({ kind: 'write' as const, path })),
    ...allow_read.map(path => ({ kind: 'read' as const, path })),
  ]
}

export function specOf(
  { command, workdir, allow_network, allow_write, allow_read, no_sandbox }: CommandArgs,
  { agent, callId, name, signal }: ToolExecution,
): CommandSpec {
  return {
    agent,
    callId,
    signal,
    toolName: name,
    command,
    workdir,
    grants: { network: allow_network, write: allow_write, read: allow_read, unconfined: no_sandbox },
  }
}

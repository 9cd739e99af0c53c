/** `ctx.sandboxPolicy`: how the commands of a session are confined. */
import type { Agent } from '../../agent/service.ts'

export type SandboxStatus =
  | { readonly available: true; readonly runner: 'bubblewrap' | 'seatbelt' }
  /** `advice` says, for the user, why there is none and how to get one. Commands then need approval. */
  | { readonly available: false; readonly advice: string }

/** What one command may do beyond its session's preset. Each must have passed the access policy. Paths are as the model gave them. */
export interface Grants {
  readonly network?: boolean | undefined
  readonly write?: readonly string[] | undefined
  readonly read?: readonly string[] | undefined
  readonly unconfined?: boolean | undefined
}

/** One command's sandbox. */
export interface Confinement {
  /** Goes before the command's own `argv`. */
  readonly argv: readonly string[]
  readonly env: Readonly<Record<string, string>>
  /** Tells the model what the sandbox seems to have blocked, and how to ask for it. */
  explain(output: string): string[]
  /** Call when the last of the command's processes has gone. */
  release(): void
  /** Sets aside what the command created that would run unconfined, and asks the user about it. Gives notes for the model. */
  review(call: { readonly name: string; readonly callId: string; readonly signal: AbortSignal }): Promise<string[]>
}

export interface SandboxPolicy {
  /** The first call starts a program to find out, so do not wait for it before a model request. */
  status(): Promise<SandboxStatus>
  /** Undefined if the command is to run unconfined, which the access policy has then allowed. */
  confine(agent: Agent, command: string, cwd: string, grants: Grants): Promise<Confinement | undefined>
  /** The folder that the session's commands have as `$TMPDIR`, once one has run. */
  tempFolder(agent: Agent): string | undefined
  /** Commands have that folder as `/tmp` too. For a new name in `/tmp`, gives the file that they mean by it; for any other path, the path. */
  seenByCommands(agent: Agent, path: string): Promise<string>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sandboxPolicy: SandboxPolicy
  }
}

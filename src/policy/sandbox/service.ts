/**
 * `ctx.sandboxPolicy`: how the commands of a session are confined.
 *
 * A command does what it would do outside, or it is stopped before any harm and the model is told what to ask for.
 * `confine` throws `SANDBOX_UNAVAILABLE` if the sandbox's helper cannot start, and `SANDBOX_BAD_GRANT` for a granted
 * path that cannot be opened. Any number of commands may be confined at once.
 */
import type { Agent } from '../../agent/service.ts'
import type { Session } from '../../session/session.ts'

export type SandboxStatus =
  | { readonly available: true; readonly runner: 'bubblewrap' | 'seatbelt' }
  /** `advice` says, for the user, why there is none and how to get one. Commands then need approval. */
  | { readonly available: false; readonly advice: string }

/** What one command may do beyond its session's preset. Each has passed the access policy. Paths are as the model gave them. */
export interface Grants {
  readonly network?: boolean | undefined
  readonly write?: readonly string[] | undefined
  readonly read?: readonly string[] | undefined
  readonly unconfined?: boolean | undefined
}

export interface ConfineRequest {
  readonly agent: Agent
  readonly toolName: string
  readonly callId: string
  readonly command: string
  /** A real path. */
  readonly cwd: string
  readonly grants: Grants
  /** Aborting takes down the questions that the command has raised. */
  readonly signal: AbortSignal
}

/** What holds for one command, from before its start until the last of its processes has gone. */
export interface Confinement {
  readonly sandboxed: boolean
  /** Goes before the command's own `argv`. */
  readonly argv: readonly string[]
  readonly env: Readonly<Record<string, string>>
  /** Aborts when an allow rule that the command relies on is revoked. */
  readonly revoked: AbortSignal
  /** `pid` leads the command's process group. */
  started(pid: number | undefined): void
  /** How long the command has waited for the user's answers. That does not count towards its time limit. */
  waitedMs(): number
  /** Resolves once the command's questions are answered, and what it put in guarded places is approved or taken back. */
  settle(): Promise<void>
  /** What the model should know of this output, and of what has happened since the last call. */
  explain(output: string): string[]
  /** Where the user can open the servers that have started since the command did. */
  links(): string[]
  /** Call once, when the last of the command's processes has gone. It settles first. */
  release(): Promise<void>
}

export interface SandboxPolicy {
  /** The first call starts a program to find out, so do not wait for it before a model request. */
  status(): Promise<SandboxStatus>
  /** A command that is not to be sandboxed, which the access policy has then allowed, still gets its variables from here. */
  confine(request: ConfineRequest): Promise<Confinement>
  /** The real path of the folder that the session's sandboxed commands have as `$TMPDIR`. It may not exist yet. */
  tempFolder(session: Session): Promise<string>
  /** Whether this host, with its port, is a server on the machine's loopback that one of the session's commands runs. */
  serves(session: Session, host: string): Promise<boolean>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sandboxPolicy: SandboxPolicy
  }
}

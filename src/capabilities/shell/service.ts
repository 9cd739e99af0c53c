/**
 * `ctx.subprocess` starts programs on the machine that `ctx.fs` describes. `ctx.shell` and `ctx.terminals` run an
 * agent's commands through it. Any number may run at once, and none outlives Reins. `spawn` rejects as Node's does;
 * `start` throws a `ToolError` with a `SHELL_`, `SANDBOX_` or `NO_` code if the command cannot begin.
 */
import type { Readable, Writable } from 'node:stream'
import type { Agent } from '../../agent/service.ts'
import type { Confinement, ConfineRequest } from '../../policy/sandbox/service.ts'

export interface SpawnOptions {
  readonly argv: readonly string[]
  readonly cwd: string
  /** Added to an environment from which keys and tokens have been removed. */
  readonly env?: Readonly<Record<string, string>>
  /** Without this, the program's input is empty. */
  readonly stdin?: boolean
  /** Where the system allows it, what the program starts is followed even out of its process group. */
  readonly followDetached?: boolean
  /** How long what the program started has to tidy up, once the program has been killed. */
  readonly graceMs?: number | undefined
  /** Aborting kills the program and all that it started. */
  readonly signal?: AbortSignal
}

export interface ProcessExit {
  readonly code: number | null
  readonly signal: string | null
}

export interface RunningProcess {
  /** On this machine, where it leads its process group. */
  readonly pid?: number
  readonly stdin: Writable | null
  readonly stdout: Readable
  readonly stderr: Readable
  readonly exited: Promise<ProcessExit>
  /** With `followDetached`, once the program has exited: resolves when all that it started has too. */
  detachedEnded?(): Promise<void>
  /** Ends the program and all that it started, and waits for that. */
  kill(): Promise<void>
}

export interface Subprocess {
  /** The machine's system. Without it, a POSIX one. */
  readonly platform?: NodeJS.Platform
  /** What to put first in `argv` to run the program, or undefined if the machine lacks it. */
  which(program: string): Promise<string | undefined>
  spawn(options: SpawnOptions): Promise<RunningProcess>
}

export interface CommandSpec extends Omit<ConfineRequest, 'cwd'> {
  readonly workdir?: string | undefined
  /** Gives it a terminal, and an input to type into. */
  readonly interactive?: boolean
}

export interface Command extends Pick<
  Confinement,
  'sandboxed' | 'revoked' | 'waitedMs' | 'settle' | 'explain' | 'links'
> {
  readonly spec: CommandSpec
  /** When the shell itself has ended. */
  readonly exited: Promise<ProcessExit>
  /** When all that it started has ended too, and the output is saved. */
  readonly ended: Promise<void>
  /** The output since the last call: all of it, or its two ends and the path of the file that has the rest. */
  read(): string
  /** Hears the latest output at once, and more as it comes. Returns the way to stop. */
  watch(listener: (text: string) => void): () => void
  /** Only for an interactive one. */
  type(text: string): void
  /** Resolves when it has `ended`. */
  kill(): Promise<void>
}

export interface Shell {
  readonly dialect: 'bash' | 'pwsh'
  /** Runs a command in the session's sandbox. The caller has put it and its grants to the access policy. */
  start(spec: CommandSpec): Promise<Command>
  /** The command of a tool call, for as long as any of it runs. */
  find(sessionId: string, callId: string): Command | undefined
}

/** An interactive command that lasts from one call to the next. It is also a job, with the same id. */
export interface Terminal {
  readonly id: string
  readonly command: Command
}

export interface Terminals {
  list(agent: Agent): Terminal[]
}

/** The `meta` of a command's result. `jobId` is that of what is still running. */
export type CommandMeta = {
  readonly exitCode: number | null
  readonly signal: string | null
  readonly timedOut: boolean
  readonly sandboxed: boolean
  readonly jobId?: string
}

/** One word for a POSIX shell. */
export function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    subprocess: Subprocess
    shell: Shell
    terminals: Terminals
  }
  interface Events {
    'terminals/opened'(terminal: Terminal): void
  }
}

/**
 * `ctx.sessionCommands`: the subcommands of `reins sessions`. Rows of the `command-sessions` bundle register them as they start.
 * One runs in each process, with its options and its number of arguments checked. What it throws is the command's error.
 */

export interface SubcommandInput {
  readonly args: readonly string[]
  readonly options: Readonly<Record<string, string | boolean | undefined>>
}

export interface SubcommandOutput {
  /** Printed with `--json`. */
  readonly json: unknown
  /** Printed otherwise. Control characters are taken out for a terminal. */
  text(): string
  readonly exitCode?: number
}

export interface Subcommand {
  readonly name: string
  /** What follows the name in help, such as `ID [--turn N]`. */
  readonly usage: string
  readonly summary: string
  /** The fewest and the most arguments. None by default. */
  readonly args?: readonly [min: number, max: number]
  /** Besides `--json`. */
  readonly options?: Readonly<Record<string, { readonly type: 'string' | 'boolean' }>>
  run(input: SubcommandInput): Promise<SubcommandOutput>
}

export interface SessionCommands {
  register(subcommand: Subcommand): void
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionCommands: SessionCommands
  }
}

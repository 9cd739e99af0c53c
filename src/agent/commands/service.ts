/**
 * `ctx.commands`: what the user can type after a slash, in any front end. A command that throws gives an `error` outcome, so
 * `execute` rejects only if the session cannot be written. Commands may overlap each other and a running turn.
 */
import { phrase, sentences, type Phrase, type Wording } from '../../base/phrase.ts'
import type { Agent } from '../service.ts'

export interface CommandInvocation {
  readonly agent: Agent
  readonly args: string
  readonly commandId: string
  /** Aborts when the user stops the agent. */
  readonly signal: AbortSignal
}

export interface SlashCommand {
  /** Without the slash. */
  readonly name: string
  readonly description: string
  /** How its arguments are written, such as `[message]`. */
  readonly hint?: string
  /** It gives way to any other command of its name, and a front end may serve it in its own way. */
  readonly builtIn?: true
  /** Runs with the session held. What it returns is shown to the user, not the model; to start a turn, call `agent.followup`. */
  run(invocation: CommandInvocation): Wording | undefined | Promise<Wording | undefined>
}

export interface CommandOutcome {
  readonly kind: 'success' | 'error'
  readonly text?: string
  /** What `text` was spelt from. */
  readonly shown?: Phrase
}

export interface Commands {
  register(command: SlashCommand): () => void
  /** Adds commands that have to be looked for, such as those kept in files. Registered ones win. */
  registerSource(name: string, find: (cwd: string | undefined) => Promise<readonly SlashCommand[]>): () => void
  /** Without an agent, what a new session would have. */
  list(agent?: Agent): Promise<SlashCommand[]>
  /** Runs and logs the command. Undefined if the line names none, in which case it is an ordinary prompt. */
  execute(agent: Agent, line: string, signal?: AbortSignal): Promise<CommandOutcome | undefined>
}

/** A line for each. */
export function describeCommands(commands: readonly SlashCommand[]): Wording {
  const lines = commands.map(({ name, hint, description }) =>
    sentences(`/${name}`, hint ? phrase(hint) : '', '·', phrase(description)),
  )
  return { code: lines.map((_line, at) => `{${at}}`).join('\n'), facts: lines }
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    commands: Commands
  }
}

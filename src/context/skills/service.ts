/**
 * `ctx.skills`: instructions for particular kinds of work, which the model loads when it needs them.
 * A broken file is reported once and left out; only a plugin's provider can make `list` reject. Calls may overlap.
 */
import type {} from '@deepseek-ai/cordis'

export interface Skill {
  readonly name: string
  /** What it is for, and when to use it. */
  readonly description: string
  /** Whether the model is told of it and may load it. */
  readonly modelInvocable: boolean
  /** Whether it is a slash command. */
  readonly userInvocable: boolean
  /** How its arguments are written. */
  readonly hint?: string
  readonly metadata?: unknown
  /** The folder that its relative paths count from. */
  readonly dir?: string
  /** The instructions as they are now. */
  read(): string | Promise<string>
}

/** A skill or prompt file that cannot be read. */
export interface BrokenFile {
  /** The command that it would be. */
  readonly name: string
  readonly reason: string
}

export interface SkillProvider {
  readonly name: string
  /** Asked at the start of every turn, so keep it cheap. */
  list(cwd: string | undefined): readonly Skill[] | Promise<readonly Skill[]>
}

export interface Skills {
  /** Of two skills with one name, that of the earlier provider wins. Files come first. */
  registerProvider(provider: SkillProvider): () => void
  list(cwd: string | undefined): Promise<Skill[]>
  get(name: string, cwd: string | undefined): Promise<Skill | undefined>
  broken(cwd: string | undefined): Promise<BrokenFile[]>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    skills: Skills
  }
}

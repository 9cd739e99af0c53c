/**
 * `ctx.systemPrompt`: the fixed opening of every request, and the changing facts that arrive as messages instead.
 * The same registrations give the same bytes, in whatever order they were made. Registering throws if the name is taken in that scope,
 * and `assemble` throws `UNKNOWN_PROMPT_VARIABLE`. Agents may assemble at the same time, each once in a step.
 */
import type { ToolSchema } from '../../session/events.ts'
import type { UserMessage } from '../../session/messages.ts'
import type { Agent } from '../service.ts'

/** Identity is −100, persona 0, tool guidance from 100. `{{cwd}}`, `{{model}}` and registered variables are filled in. */
export interface PromptSection {
  readonly name: string
  readonly order: number
  readonly text: string
}

/** A fact that can change. `text` is asked at every step, so keep it cheap; the model is told when the answer differs. */
export interface PromptContext {
  readonly name: string
  readonly order: number
  text(agent: Agent): string | undefined
}

export interface Prompt {
  readonly system: string
  readonly tools: readonly ToolSchema[]
}

export interface SystemPrompt {
  section(section: PromptSection): () => void
  context(context: PromptContext): () => void
  variable(name: string, value: (agent: Agent) => string): () => void
  /** Adds a source of tool schemas. */
  tools(name: string, schemas: (agent: Agent) => readonly ToolSchema[]): () => void
  assemble(agent: Agent): Promise<Prompt>
  /** A message with the facts that the model has not been told, or has lost to compaction. */
  snapshot(agent: Agent): UserMessage | undefined
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    systemPrompt: SystemPrompt
  }
  interface Events {
    /** Waterfall, before each step. */
    'system-prompt/assemble'(event: { agent: Agent }, next: () => Promise<Prompt>): Promise<Prompt>
    /** The prompt that the coming step will send. */
    'system-prompt/assembled'(event: { agent: Agent; prompt: Prompt }): void
  }
}

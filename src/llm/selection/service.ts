/**
 * `ctx.agentDefaultModel`: which model an agent uses. Only `select` rejects: for an unknown provider or effort, or a failed write.
 * Any call may be made while a turn runs.
 */
import type { Agent } from '../../agent/service.ts'
import { ReinsError } from '../../base/errors.ts'
import type { CallConfig, ModelSelection } from '../../session/events.ts'
import type { Session } from '../../session/session.ts'

/** What a model picker shows. */
export interface ModelStatus {
  readonly selection: ModelSelection
  /** The model's name for people. */
  readonly label: string
  /** Its provider exists and has the key that it needs. For the default, false means that nothing is set up yet. */
  readonly usable: boolean
  /** Empty if the model has no choice of effort. */
  readonly efforts: readonly string[]
  /** The chosen effort, else the model's default. Undefined leaves it to the provider. */
  readonly effort: string | undefined
}

export interface ModelSelections {
  /** The default for new sessions. */
  currentSelection(): ModelSelection
  /** The session's logged choice, else the agent's options, else the model it last used, else the default. */
  selectionFor(agent: Agent): CallConfig
  /** Of a session, live or not. With none, of a session that is not yet started. Never rejects. */
  status(session?: Session): Promise<ModelStatus>
  /** Logs the choice in a live session, for its next turn. With no session, saves it as the default for new ones. */
  select(selection: ModelSelection, session?: Session): Promise<void>
}

export function parseModel(text: string): ModelSelection {
  const [, provider, model] = /^([^/]+)\/(.+)$/.exec(text.trim()) ?? []
  if (!provider || !model)
    throw new ReinsError(
      'USAGE',
      `A model is named PROVIDER/MODEL, such as deepseek-official/deepseek-v4-pro, but this is "${text}".`,
    )
  return { provider: provider.toLowerCase(), model }
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    agentDefaultModel: ModelSelections
  }
  interface Events {
    /** A key, an endpoint, the default or a session's choice has changed: ask for `status` again. */
    'models/changed'(): void
  }
}

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** The user chose this model for the session. */
    'reins/model': ModelSelection
  }
}

/**
 * What a session has learned that a model's server will not take. It is a pure reading of the log, so it holds after a restart and in a fork.
 * `ctx.llm` applies it to every request of the session. Nothing here throws or waits.
 */
import { phrase, sentences, type Phrase, type Wording } from '../../base/phrase.ts'
import type { ModelSelection } from '../../session/events.ts'
import type { Session } from '../../session/session.ts'

/** The ids of messages, or `all` for those still to come as well. */
export type MessageIds = readonly string[] | 'all'

export type Limits = {
  readonly promptTokens?: number
  readonly maxTokens?: number
  /** Optional fields of the request, and forms of the history, by name. */
  readonly features?: readonly string[]
  /** Tool schemas are narrowed to their plainest keywords. */
  readonly plainSchemas?: boolean
  /** The names of tools that are left out. */
  readonly tools?: readonly string[]
  readonly images?: MessageIds
  readonly reasoning?: MessageIds
  /** Messages that are replaced by a line which says that they were refused. */
  readonly content?: readonly string[]
}

type LoggedLimits = { readonly provider: string; readonly model: string; readonly limits: Limits }

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** Holds until the step ends. */
    'reins/trial': LoggedLimits
    /** A trial that the server accepted. Holds from here on. `said` is the refusal that led to it. */
    'reins/limits': LoggedLimits & { readonly said: string }
  }
}

const NONE: Limits = {}

export function limitsOf(session: Session, { provider, model }: ModelSelection): Limits {
  const isOfModel = ({ data }: { data: LoggedLimits }): boolean => data.provider === provider && data.model === model
  const trial = session.last('reins/trial')
  if (!trial) return NONE
  const isInOpenStep = session.position.stepOpen && trial.seq > (session.last('step/start')?.seq ?? 0)
  if (isInOpenStep && isOfModel(trial)) return trial.data.limits
  return session.ofType('reins/limits').findLast(isOfModel)?.data.limits ?? NONE
}

/** The model's window, or the largest prompt that its server takes if that is smaller. */
export function windowWithin({ promptTokens }: Limits, contextWindow: number | undefined): number | undefined {
  return promptTokens && promptTokens < (contextWindow ?? Infinity) ? promptTokens : contextWindow
}

export function isAmong(ids: MessageIds | undefined, id: string): boolean {
  return ids === 'all' || (ids?.includes(id) ?? false)
}

export function describeLimits(limits: Limits): Phrase {
  const { promptTokens, maxTokens, features, plainSchemas, tools, images, reasoning, content } = limits
  const parts: Wording[] = []
  if (promptTokens) parts.push(phrase('Prompts are kept under {0} tokens.', String(promptTokens)))
  if (maxTokens) parts.push(phrase('Replies are capped at {0} tokens.', String(maxTokens)))
  if (features) parts.push(phrase('Requests go without {0}.', features.join(', ')))
  if (plainSchemas) parts.push(phrase('Tool schemas are simplified.'))
  if (tools) parts.push(phrase('These tools are left out: {0}.', tools.join(', ')))
  if (images) parts.push(phrase('The images that it refused are left out.'))
  if (reasoning) parts.push(phrase('Earlier reasoning is left out.'))
  if (content) parts.push(phrase('The messages that it refused are left out.'))
  return phrase('Adapted to the server. {0}', sentences(...parts))
}

/**
 * `ctx.sessionTitle`: what a session is called. The last `session/title` event wins. No automatic title replaces the
 * user's. A session has one request for a title at a time, and a new one or a rename cancels it. Throws
 * `SESSION_TITLE_INVALID`, `SESSION_TITLE_PROVIDER_EXISTS` and `SESSION_NOT_LIVE`.
 */
import type { Session } from '../../session/session.ts'

export interface TitleRequest {
  readonly session: Session
  /** The human messages to name the session by, oldest first. */
  readonly messages: readonly { readonly seq: number; readonly text: string }[]
  readonly signal: AbortSignal
}

export interface TitleResult {
  readonly title: string
  readonly model?: { readonly provider: string; readonly model: string }
}

export interface TitleProvider {
  readonly id: string
  /** When it is asked without a `refresh`. It starts once the reply to that prompt has begun. */
  readonly automatic: 'first-prompt' | 'all-prompts'
  /** Undefined keeps the title as it is. */
  generate(request: TitleRequest): Promise<TitleResult | string | undefined>
}

export interface SessionTitles {
  get(session: Session): string | undefined
  /** Stops automatic changes until `refresh`. Resolves to the title as it was cleaned and saved. */
  rename(session: Session, title: string): Promise<string>
  /** Names the session again, by the provider if there is one. */
  refresh(session: Session, signal?: AbortSignal): Promise<string | undefined>
  /** A plain function is asked for the first prompt. Throws if there is a provider already. */
  register(provider: TitleProvider | ((session: Session) => Promise<string> | string)): () => void
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionTitle: SessionTitles
  }
}

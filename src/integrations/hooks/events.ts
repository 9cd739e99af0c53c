/** What hooks have to say to the user. */
import type { Agent } from '../../agent/service.ts'

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** A hook kept a message that the turn had claimed out of the history. */
    'reins/prompt-blocked': { readonly messageId: string; readonly reason: string }
  }
}

declare module '@deepseek-ai/cordis' {
  interface Events {
    /** A hook failed, or has a message. It is also logged as a warning. The model is not told. */
    'hooks/notice'(notice: { agent: Agent; text: string }): void
  }
}

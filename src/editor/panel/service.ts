/** `ctx.panels`: which session the user is looking at, and which sessions wait for them. */
import type * as vscode from 'vscode'
import type { Session } from '../../session/session.ts'
import type { Cue } from '../../view/protocol.ts'

export const PANEL_TYPE = 'reins.session'
export const SIDEBAR_VIEW = 'reins.chat'
/** Both a context key and a key of the workspace's state: whether the sidebar has a panel. */
export const DOCKED = 'reins.docked'

export interface Panels {
  /** The session of the panel that was active last. Undefined if there is no panel, or it shows the New Session view. */
  readonly current: string | undefined
  /** The folder that a message from that panel, or from a new one, would run in. */
  readonly cwd: string | undefined
  /** The root sessions with an approval or a question that the user has not answered. */
  readonly waiting: ReadonlySet<string>
  /** Whether a panel that shows the session is on screen. */
  isVisible(sessionId: string): boolean
  /** Shows the panel that was active last, or a new one, and hands its page the cue. */
  cue(cue: Cue): Promise<void>
  /** Shows a fork that was made before the turn of `seq` in `source`, with what the user had sent there as its draft. */
  openFork(forkId: string, source: Session, seq: number): Promise<void>
  /** Takes over a webview that VS Code has brought back, with what its page had saved. */
  adopt(frame: vscode.WebviewPanel | vscode.WebviewView, saved: unknown): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    panels: Panels
  }
  interface Events {
    /** `current` or `waiting` changed. */
    'panels/changed'(): void
  }
}

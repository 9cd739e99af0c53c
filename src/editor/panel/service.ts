/**
 * `ctx.panels`: which session the user is looking at, and which sessions wait for them. The properties cost no I/O, and
 * `panels/changed` follows each change. Showing a session never writes to it, and one that cannot be read says why in its panel
 * instead of throwing. Calls may overlap.
 */
import type * as vscode from 'vscode'
import type { Fork } from '../../client/conversation.ts'
import type { Cue } from '../../view/protocol.ts'

export const PANEL_TYPE = 'reins.session'
export const SIDEBAR_VIEW = 'reins.chat'
/** Both a context key and a key of the workspace's state: whether the sidebar has a panel. */
export const DOCKED = 'reins.docked'

export type PanelLocation = 'editor' | 'sidebar'
export type Frame = vscode.WebviewPanel | vscode.WebviewView

export interface Panels {
  /** The session of the panel that was active last. Undefined if there is no panel, or it shows the New Session view. */
  readonly current: string | undefined
  /** The folder that a message from that panel, or from a new one, would run in. */
  readonly cwd: string | undefined
  /** The root sessions with an approval or a question that the user has not answered. */
  readonly waiting: ReadonlySet<string>
  /** The active text editor, unless the user has since turned to a panel. */
  readonly focusedEditor: vscode.TextEditor | undefined
  /** Whether a panel that shows the session is on screen. */
  isVisible(sessionId: string): boolean
  /** Shows the panel that was active last, or a new one, and hands its page the cue. */
  cue(cue: Cue): Promise<void>
  /** Like a notification, but above the box of a panel that is on screen, since VS Code's would cover its buttons. */
  inform(text: string, ...choices: string[]): Promise<string | undefined>
  /** Shows a fork, with the prompts that it lacks as its draft. */
  openFork(fork: Fork): Promise<void>
  /** Takes over a webview that VS Code has brought back, with what its page had saved. */
  adopt(frame: Frame, saved: unknown): Promise<void>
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

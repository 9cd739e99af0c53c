/**
 * `ctx.editor`: what the plugins of the `vscode` profile get from the extension. Nothing here throws. What a plugin registers goes
 * when it is unloaded, the handler registered last serves a command, and runs of a command may overlap.
 */
import type { Context } from '@deepseek-ai/cordis'
import type * as vscode from 'vscode'
import { isName, isRecord } from '../base/json.ts'

export interface Editor {
  readonly extension: vscode.ExtensionContext
  /** Serves a command for as long as `ctx` is loaded. A failure is shown to the user. */
  command<Args extends unknown[]>(ctx: Context, id: string, handler: (...args: Args) => unknown): void
  /** Disposes of the items when `ctx` is unloaded. */
  own(ctx: Context, ...items: vscode.Disposable[]): void
}

/** For the few things that VS Code must find registered before Reins has loaded. */
export interface EarlyHost {
  readonly extension: vscode.ExtensionContext
  /** Loads and boots Reins on the first call. */
  product(): Promise<Context>
}

/** The session that a command's argument names: an id, or an item of the tree. Menus pass other things, which name none. */
export function sessionIdOf(argument: unknown): string | undefined {
  const id = isRecord(argument) ? argument.sessionId : argument
  return isName(id) ? id : undefined
}

/**
 * The menu of a tree item passes the item and the selection. VS Code passes nothing in their place if the item has gone, or is being
 * moved at that moment. The user meant some other session than the one on screen, so the command has to ask.
 */
export function isLostItem(args: readonly unknown[]): boolean {
  return args.length === 2 && args.every(argument => argument === undefined || argument === null)
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    editor: Editor
  }
}

/** VS Code brings panels back after a reload, before Reins has loaded. */
import * as vscode from 'vscode'
import { trackEditors } from '../last-editor.ts'
import { showFailure } from '../notices.ts'
import type { EarlyHost } from '../service.ts'
import { DOCKED, PANEL_TYPE, SIDEBAR_VIEW, type Frame } from './service.ts'

export function registerPanels(host: EarlyHost): void {
  const adopt = async (frame: Frame, saved: unknown): Promise<void> => {
    try {
      await (await host.product()).panels.adopt(frame, saved)
    } catch (error) {
      showFailure(error)
      throw error
    }
  }
  host.extension.subscriptions.push(
    trackEditors(),
    vscode.window.registerWebviewPanelSerializer(PANEL_TYPE, { deserializeWebviewPanel: adopt }),
    vscode.window.registerWebviewViewProvider(
      SIDEBAR_VIEW,
      { resolveWebviewView: (view, { state }) => adopt(view, state) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
  )
  if (host.extension.workspaceState.get(DOCKED)) void vscode.commands.executeCommand('setContext', DOCKED, true)
}

/** The place that a page is shown in: an editor tab or the sidebar. */
import * as vscode from 'vscode'
import { textOf } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import type { HostMessage } from '../../view/protocol.ts'
import { DOCKED } from './service.ts'
import { noteLabel } from './tabs.ts'

const TITLE_CHARS = 32

export class Frame {
  readonly host: vscode.WebviewPanel | vscode.WebviewView
  /** Undefined in the sidebar. */
  readonly panel: vscode.WebviewPanel | undefined
  private readonly webview: vscode.Webview
  private readonly extension: vscode.ExtensionContext
  private closed = false
  private named: { readonly id: string | undefined; readonly shown: string } | undefined

  constructor(host: Frame['host'], extension: vscode.ExtensionContext) {
    this.host = host
    this.webview = host.webview
    this.extension = extension
    this.panel = 'reveal' in host ? host : undefined
    host.onDidDispose(() => {
      this.closed = true
    })
    const icon = (theme: string): vscode.Uri => vscode.Uri.joinPath(extension.extensionUri, 'media', `tab-${theme}.svg`)
    if (this.panel) this.panel.iconPath = { light: icon('light'), dark: icon('dark') }
  }

  get visible(): boolean {
    return !this.closed && this.host.visible
  }

  nameAfter(session: Session | undefined): void {
    if (this.closed) return
    const title =
      session?.last('session/title')?.data.title ??
      textOf(session?.ofType('user/message').find(({ data }) => data.source.kind === 'user')?.data.content ?? [])
    const letters = [
      ...(title
        .slice(0, 4 * TITLE_CHARS)
        .replace(/\s+/g, ' ')
        .trim() || vscode.l10n.t('New Session')),
    ]
    const shown =
      letters.length > TITLE_CHARS
        ? `${letters
            .slice(0, TITLE_CHARS - 1)
            .join('')
            .trimEnd()}…`
        : letters.join('')
    if (this.named?.shown === shown && this.named.id === session?.id) return
    this.named = { id: session?.id, shown }
    this.host.title = shown
    if (this.panel) noteLabel(this.extension.workspaceState, shown, session?.id)
  }

  post(message: HostMessage): void {
    if (!this.closed) void this.webview.postMessage(message)
  }

  onDidChange(listener: () => void): vscode.Disposable {
    return 'reveal' in this.host ? this.host.onDidChangeViewState(listener) : this.host.onDidChangeVisibility(listener)
  }

  reveal(): void {
    if ('reveal' in this.host) this.host.reveal()
    else this.host.show()
  }

  async close(): Promise<void> {
    if (this.panel) this.panel.dispose()
    else await setDocked(this.extension, false)
  }
}

export async function setDocked({ workspaceState }: vscode.ExtensionContext, docked: boolean): Promise<void> {
  await Promise.all([
    workspaceState.update(DOCKED, docked),
    vscode.commands.executeCommand('setContext', DOCKED, docked),
  ])
}

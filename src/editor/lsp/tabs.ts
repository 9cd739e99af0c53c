/** Many servers check only files that have a tab. These tabs open in the background, and close again unless the user has taken to them. */
import * as vscode from 'vscode'
import { tabsOf } from '../tabs.ts'

const IDLE_MS = 20_000

export class BackgroundTabs implements vscode.Disposable {
  private readonly timers = new Map<string, NodeJS.Timeout>()
  private readonly closed = new Set<string>()
  private readonly listener = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(editor => {
      if (editor) this.forget(editor.document.uri)
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) if (input instanceof vscode.TabInputText) this.closed.add(input.uri.toString())
    }),
  )

  /** Servers clear a file's problems when its tab closes, which does not mean that it has none. */
  wasClosed(uri: vscode.Uri): boolean {
    return this.closed.has(uri.toString())
  }

  /** Tells whether the tab is new. */
  async ensure(uri: vscode.Uri): Promise<boolean> {
    this.timers.get(uri.toString())?.refresh()
    if (tabsOf(uri).length) return false
    this.forget(uri)
    this.timers.set(
      uri.toString(),
      setTimeout(() => {
        this.close(uri)
      }, IDLE_MS),
    )
    await vscode.commands.executeCommand('vscode.open', uri, { background: true, preview: false, preserveFocus: true })
    return true
  }

  dispose(): void {
    this.listener.dispose()
    for (const key of [...this.timers.keys()]) this.close(vscode.Uri.parse(key))
  }

  private close(uri: vscode.Uri): void {
    this.forget(uri)
    const unused = tabsOf(uri).filter(
      tab => tab.input instanceof vscode.TabInputText && !tab.isActive && !tab.isDirty && !tab.isPinned,
    )
    if (unused.length) vscode.window.tabGroups.close(unused, true).then(undefined, () => undefined)
  }

  private forget(uri: vscode.Uri): void {
    clearTimeout(this.timers.get(uri.toString()))
    this.timers.delete(uri.toString())
  }
}

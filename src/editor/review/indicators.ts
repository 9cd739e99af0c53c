/** How much is pending, and where: the status bar count, the Explorer badges, and the keys that menus and key bindings test. */
import * as vscode from 'vscode'
import type { PendingFile } from '../../review/service.ts'
import { isAllChanges } from './diffs.ts'
import { changesLabel, filesLabel } from './labels.ts'

const setContext = (key: string, value: unknown): void => void vscode.commands.executeCommand('setContext', key, value)

export class Indicators implements vscode.FileDecorationProvider, vscode.Disposable {
  private readonly badgesChanged = new vscode.EventEmitter<vscode.Uri[]>()
  readonly onDidChangeFileDecorations = this.badgesChanged.event
  private readonly status = vscode.window.createStatusBarItem('reins.review', vscode.StatusBarAlignment.Left)
  private readonly disposables: vscode.Disposable[]
  private files = new Map<string, PendingFile>()

  constructor() {
    this.status.name = vscode.l10n.t('Reins changes')
    this.status.command = 'reins.reviewAll'
    const followTab = (): void => {
      setContext('reins.reviewingAll', isAllChanges(vscode.window.tabGroups.activeTabGroup.activeTab))
    }
    this.disposables = [
      this.badgesChanged,
      this.status,
      vscode.window.registerFileDecorationProvider(this),
      vscode.window.tabGroups.onDidChangeTabs(followTab),
      vscode.window.tabGroups.onDidChangeTabGroups(followTab),
    ]
  }

  update(paths: readonly string[], files: readonly PendingFile[]): void {
    this.files = new Map(files.map(file => [file.path, file]))
    this.badgesChanged.fire(paths.map(path => vscode.Uri.file(path)))
    setContext('reins.hasPendingChanges', files.length > 0)
    setContext('reins.pendingPaths', [...this.files.keys()])
    this.status.text = `$(diff-multiple) ${vscode.l10n.t('{0} to review', changesLabel(files))}`
    this.status.tooltip = vscode.l10n.t('Review all changes that Reins made, in {0}', filesLabel(files.length))
    if (files.length) this.status.show()
    else this.status.hide()
  }

  provideFileDecoration({ scheme, fsPath }: vscode.Uri): vscode.FileDecoration | undefined {
    const file = scheme === 'file' ? this.files.get(fsPath) : undefined
    if (!file) return undefined
    const color = new vscode.ThemeColor(
      file.status === 'created'
        ? 'gitDecoration.addedResourceForeground'
        : `gitDecoration.${file.status}ResourceForeground`,
    )
    return { badge: '◆', color, propagate: true, tooltip: vscode.l10n.t('{0} to review', changesLabel([file])) }
  }

  dispose(): void {
    for (const item of this.disposables) item.dispose()
  }
}

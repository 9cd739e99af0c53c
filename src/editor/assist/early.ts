/** The two things that are on offer before Reins has loaded: the status bar item and the quick fix. */
import * as vscode from 'vscode'
import type { EarlyHost } from '../service.ts'

let item: vscode.StatusBarItem | undefined

export function registerAssists({ extension }: EarlyHost): void {
  item = vscode.window.createStatusBarItem('reins.status', vscode.StatusBarAlignment.Right, 90)
  item.name = 'Reins'
  showStatus(0, 0)
  item.show()
  extension.subscriptions.push(
    item,
    vscode.languages.registerCodeActionsProvider(
      { scheme: 'file' },
      { provideCodeActions },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  )
}

export function showStatus(running: number, waiting: number): void {
  if (!item) return
  if (waiting) {
    item.text = `$(bell-dot) ${vscode.l10n.t('Reins needs you')}`
    item.tooltip = vscode.l10n.t('Open the session that is waiting')
  } else if (running) {
    item.text = `$(loading~spin) Reins${running > 1 ? ` ${running}` : ''}`
    item.tooltip = vscode.l10n.t('Open the session that is working')
  } else {
    item.text = '$(comment-discussion) Reins'
    item.tooltip = vscode.l10n.t('Open a session')
  }
  item.backgroundColor = waiting ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined
  item.command = 'reins.focusSession'
}

function provideCodeActions(
  { uri }: vscode.TextDocument,
  _range: vscode.Range,
  { diagnostics }: vscode.CodeActionContext,
): vscode.CodeAction[] {
  if (!diagnostics.length) return []
  const action = new vscode.CodeAction(vscode.l10n.t('Fix with Reins'), vscode.CodeActionKind.QuickFix)
  action.diagnostics = [...diagnostics]
  action.command = { command: 'reins.fixProblems', title: action.title, arguments: [uri, diagnostics] }
  return [action]
}

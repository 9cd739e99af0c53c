/**
 * The editor tabs that hold sessions. After a reload VS Code hands a tab back only when it is first shown, and until then tells only its label.
 * So each session's label is noted, to know which tab to show.
 */
import * as vscode from 'vscode'
import { PANEL_TYPE } from './service.ts'

const LABELS_KEY = 'reins.tabLabels'
const LABELS_KEPT = 100
const GROUPS = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth']

const labelsIn = (state: vscode.Memento): [sessionId: string, label: string][] => state.get(LABELS_KEY, [])

export function ourTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith(PANEL_TYPE))
}

export function noteLabel(state: vscode.Memento, label: string, sessionId = ''): void {
  void state.update(
    LABELS_KEY,
    [...labelsIn(state).filter(([id]) => id !== sessionId), [sessionId, label]].slice(-LABELS_KEPT),
  )
}

/** The tabs that may hold the session and have not been handed back. Labels are not unique, so it may be in none of them. */
export function unrestoredTabs(
  state: vscode.Memento,
  restored: readonly vscode.WebviewPanel[],
  sessionId = '',
): vscode.Tab[] {
  const tabs = ourTabs()
  if (tabs.length <= restored.length) return []
  const label = labelsIn(state).find(([id]) => id === sessionId)?.[1]
  const named = tabs.filter(tab => tab.label === label)
  return named.length > restored.filter(({ title }) => title === label).length ? named : []
}

export async function showTab(tab: vscode.Tab): Promise<void> {
  await vscode.commands.executeCommand(`workbench.action.focus${GROUPS[tab.group.viewColumn - 1] ?? 'Last'}EditorGroup`)
  await vscode.commands.executeCommand('workbench.action.openEditorAtIndex', tab.group.tabs.indexOf(tab))
}

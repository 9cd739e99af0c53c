/** The editor's tabs, and the files that they show. */
import * as vscode from 'vscode'

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs)
}

/** For a diff, the side that can be edited. */
export function uriOfTab({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputText) return input.uri
  return input instanceof vscode.TabInputTextDiff ? input.modified : undefined
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return allTabs().filter(tab => uriOfTab(tab)?.toString() === uri.toString())
}

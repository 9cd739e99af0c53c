/** Registers the Sessions and Archived views. Reins loads when one of them is first shown. */
import * as vscode from 'vscode'
import type { EarlyHost } from '../service.ts'
import type { Row } from './service.ts'

export function registerTree(host: EarlyHost): void {
  for (const id of ['reins.sessions', 'reins.archived'] as const) {
    const changes = new vscode.EventEmitter<undefined>()
    const changed = (): void => {
      changes.fire(undefined)
    }
    const view: vscode.TreeView<Row> = vscode.window.createTreeView<Row>(id, {
      treeDataProvider: {
        onDidChangeTreeData: changes.event,
        getTreeItem: row => row.item,
        getChildren: async row => [
          ...(row?.children ?? (await (await host.product()).get('sessionViews')?.rowsOf(id, view, changed)) ?? []),
        ],
      },
    })
    host.extension.subscriptions.push(view, changes)
  }
}

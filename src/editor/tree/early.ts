/** Registers the Sessions and Archived views. Reins loads when one of them is first shown. */
import * as vscode from 'vscode'
import type { EarlyHost } from '../service.ts'
import type { TreeListener, TreeNode } from './service.ts'

export function registerTree(host: EarlyHost): void {
  for (const id of ['reins.sessions', 'reins.archived'] as const) {
    const changes = new vscode.EventEmitter<TreeNode[] | undefined>()
    const changed: TreeListener = nodes => {
      changes.fire(nodes)
    }
    const getChildren = async (parent?: TreeNode): Promise<TreeNode[]> => {
      if (parent) return [...parent.children]
      const views = (await host.product()).get('sessionViews')
      return views ? [...(await views.nodesOf(id, view, changed))] : []
    }
    const view: vscode.TreeView<TreeNode> = vscode.window.createTreeView(id, {
      treeDataProvider: { onDidChangeTreeData: changes.event, getTreeItem: ({ item }) => item, getChildren },
    })
    host.extension.subscriptions.push(view, changes)
  }
}

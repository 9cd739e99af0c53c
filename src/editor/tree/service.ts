/**
 * `ctx.sessionViews`: what fills the Sessions and Archived views, which exist before Reins has loaded. It only reads, and a log
 * that is damaged is listed as such instead of throwing. Calls may overlap.
 */
import type * as vscode from 'vscode'

export type ViewId = 'reins.sessions' | 'reins.archived'

/** Commands in an item's menu get its node as their argument. */
export interface TreeNode {
  readonly sessionId?: string
  item: vscode.TreeItem
  children: readonly TreeNode[]
}

/** Hears which nodes have changed in place. Undefined stands for the list at the top. */
export type TreeListener = (nodes: TreeNode[] | undefined) => void

export interface SessionViews {
  /** The view's top nodes. From the first call on, `changed` is told of each change. */
  nodesOf(id: ViewId, view: vscode.TreeView<TreeNode>, changed: TreeListener): Promise<readonly TreeNode[]>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionViews: SessionViews
  }
}

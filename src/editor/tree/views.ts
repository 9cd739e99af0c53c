/**
 * Keeps the Sessions and Archived views in step with the session feed, for as long as one of them is on screen.
 * VS Code forgets every node below one that it is told to redraw, and a menu that is used before it has fetched them again gets no
 * argument. So it is told only of the nodes that look different.
 */
import { realpath } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/service.ts'
import { KeyedQueue } from '../../base/queue.ts'
import type { History } from '../../history/feed/service.ts'
import { deriveArchived, deriveFlat, deriveGroups } from '../../view/tree/derive.ts'
import type {} from '../panel/service.ts'
import { Presenter } from './presenter.ts'
import type { SessionViews, TreeListener, TreeNode, ViewId } from './service.ts'

export const GROUPING = 'reins.sessions.groupByFolder'
const AGE_STEP_MS = 60_000

interface OpenView {
  readonly view: vscode.TreeView<TreeNode>
  readonly changed: TreeListener
  nodes: readonly TreeNode[] | undefined
}

export class Views implements SessionViews {
  private readonly ctx: Context
  private readonly views = new Map<ViewId, OpenView>()
  private readonly updates = new KeyedQueue()
  private history: History | undefined
  private stopFollowing: (() => void) | undefined

  constructor(ctx: Context) {
    this.ctx = ctx
    // A session with nothing in it is listed only while a panel shows it.
    let shownBlank: string | undefined
    ctx.on('panels/changed', () => {
      const current = ctx.get('panels')?.current
      const blank = this.history?.sessions.find(session => session.id === current && session.blank)
      if (blank?.id !== shownBlank) this.redraw()
      shownBlank = blank?.id
    })
    ctx.editor.own(
      ctx,
      vscode.workspace.onDidChangeWorkspaceFolders(this.redraw),
      vscode.workspace.onDidChangeConfiguration(change => {
        if (change.affectsConfiguration(GROUPING)) this.redraw()
      }),
      { dispose: () => this.stopFollowing?.() },
    )
  }

  nodesOf(id: ViewId, view: vscode.TreeView<TreeNode>, changed: TreeListener): Promise<readonly TreeNode[]> {
    const open = this.views.get(id) ?? { view, changed, nodes: undefined }
    if (!this.views.has(id)) {
      this.views.set(id, open)
      this.ctx.editor.own(this.ctx, view.onDidChangeVisibility(this.follow))
      this.follow()
    }
    return this.updates.run(id, async () => {
      open.nodes ??= await this.derive(id)
      return open.nodes
    })
  }

  private async update(id: ViewId, open: OpenView): Promise<void> {
    const nodes = await this.derive(id)
    if (!open.nodes || !sameIds(open.nodes, nodes)) {
      open.nodes = nodes
      open.changed(undefined)
      return
    }
    const changed = updateInPlace(open.nodes, nodes)
    if (changed.length) open.changed(changed)
  }

  private async derive(id: ViewId): Promise<TreeNode[]> {
    const folders = this.ctx.app.roots()
    const realFolders = await Promise.all(folders.map(folder => realpath(folder).catch(() => folder)))
    const roots = [...folders, ...realFolders]
    const history = this.history ?? (await this.ctx.sessionFeed.read())
    const presenter = new Presenter(sessionId => this.ctx.agents.get(sessionId)?.status === 'running')
    if (id === 'reins.archived')
      return deriveArchived(history).map(session => presenter.session({ session, forks: [] }, true, true))

    const viewpoint = { roots, currentId: this.ctx.get('panels')?.current }
    if (!vscode.workspace.getConfiguration().get(GROUPING)) {
      return deriveFlat(history, viewpoint).map(node =>
        presenter.session(node, folders.length > 1 || !roots.includes(node.session.cwd ?? '')),
      )
    }
    const groups = deriveGroups(history, viewpoint)
    return groups.map(group =>
      presenter.group(
        group,
        groups.length === 1,
        groups.some(other => other !== group && other.workspace?.title === group.workspace?.title),
      ),
    )
  }

  private readonly follow = (): void => {
    if (![...this.views.values()].some(({ view }) => view.visible)) {
      this.stopFollowing?.()
      this.stopFollowing = undefined
      this.history = undefined
    } else if (!this.stopFollowing) {
      const ages = setInterval(this.redraw, AGE_STEP_MS)
      const unsubscribe = this.ctx.sessionFeed.subscribe(history => {
        this.history = history
        this.redraw()
      })
      this.stopFollowing = () => {
        clearInterval(ages)
        unsubscribe()
      }
    }
  }

  private readonly redraw = (): void => {
    for (const [id, open] of this.views)
      this.updates
        .run(id, () => this.update(id, open))
        .catch((error: unknown) => {
          this.ctx.logger.warn(error)
        })
  }
}

function sameIds(a: readonly TreeNode[], b: readonly TreeNode[]): boolean {
  return a.length === b.length && a.every((node, at) => node.item.id === b[at]?.item.id)
}

/** The two lists have the same ids. Gives the topmost nodes that changed. */
function updateInPlace(shown: readonly TreeNode[], next: readonly TreeNode[]): TreeNode[] {
  return shown.flatMap((node, at) => {
    const { item, children } = next[at] ?? node
    if (JSON.stringify(item) === JSON.stringify(node.item) && sameIds(node.children, children))
      return updateInPlace(node.children, children)
    node.item = item
    node.children = children
    return node
  })
}

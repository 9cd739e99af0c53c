/** Keeps the Sessions and Archived views in step with the session feed, for as long as one of them is on screen. */
import { realpath } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/service.ts'
import type { History } from '../../history/feed/service.ts'
import { deriveArchived, deriveFlat, deriveGroups } from '../../view/tree/derive.ts'
import type {} from '../panel/service.ts'
import { Presenter } from './rows.ts'
import type { Row, SessionViews, ViewId } from './service.ts'

export const GROUPING = 'reins.sessions.groupByFolder'
const AGE_STEP_MS = 60_000

export class Views implements SessionViews {
  private readonly ctx: Context
  private readonly views = new Map<vscode.TreeView<Row>, () => void>()
  private history: History | undefined
  private stopFollowing: (() => void) | undefined

  constructor(ctx: Context) {
    this.ctx = ctx
    let shown: string | undefined
    // A click on a row moves the focus, and a redraw at that moment would lose the click.
    ctx.on('panels/changed', () => {
      const current = ctx.get('panels')?.current
      const blank = this.history?.sessions.find(session => session.id === current && session.blank)
      if (blank?.id !== shown) this.redraw()
      shown = blank?.id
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

  async rowsOf(id: ViewId, view: vscode.TreeView<Row>, changed: () => void): Promise<Row[]> {
    if (!this.views.has(view)) {
      this.views.set(view, changed)
      this.ctx.editor.own(this.ctx, view.onDidChangeVisibility(this.follow))
      this.follow()
    }
    const folders = this.ctx.app.roots()
    const roots = (
      await Promise.all(folders.map(async folder => [folder, await realpath(folder).catch(() => folder)]))
    ).flat()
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
    if (![...this.views.keys()].some(({ visible }) => visible)) {
      this.stopFollowing?.()
      this.stopFollowing = this.history = undefined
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
    for (const changed of this.views.values()) changed()
  }
}

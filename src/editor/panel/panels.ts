/** The provider of `ctx.panels`: opens panels, and keeps them in order of use. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { isName } from '../../base/json.ts'
import { within } from '../../base/waiting.ts'
import type { Fork } from '../../client/conversation.ts'
import { Drafts } from '../../client/drafts.ts'
import { OpenAsks } from '../../client/open-asks.ts'
import type { Client } from '../../client/view.ts'
import type {} from '../../history/workspace/service.ts'
import { draftOf } from '../../view/earlier-prompts.ts'
import type { Cue, Visit } from '../../view/protocol.ts'
import { Draft } from '../../view/requests.ts'
import { Focus } from '../focus.ts'
import { VSCODE_HOST } from '../host.ts'
import { inform } from '../notices.ts'
import { editPlans } from '../plan/plans.ts'
import { loadPage } from './html.ts'
import { Panel, setDocked } from './panel.ts'
import { serve } from './requests.ts'
import { PANEL_TYPE, SIDEBAR_VIEW, type Frame, type PanelLocation, type Panels } from './service.ts'
import { ourTabs, showTab, unrestoredTabs } from './tabs.ts'
import { Visits } from './visits.ts'

const RESTORE_MS = 3000

export class PanelManager implements Panels {
  private readonly ctx: Context
  private readonly client: Client
  private readonly visits: Visits
  private readonly focus = new Focus()
  /** The one used last is at the end. */
  private panels: Panel[] = []
  /** Sessions that were opened while archived. Their panels stay when the archive changes. */
  private readonly readInArchive = new Set<string>()
  private readonly onDocked: ((panel: Panel) => void)[] = []
  private readonly onRestored: (() => void)[] = []

  constructor(ctx: Context) {
    const { workspaceState, globalState } = ctx.editor.extension
    this.ctx = ctx
    ctx.editor.own(ctx, this.focus)
    this.client = { ctx, host: VSCODE_HOST, asks: new OpenAsks(ctx), drafts: new Drafts(workspaceState, globalState) }
    this.visits = new Visits(ctx)
    editPlans(ctx, this.client.asks, sessionId => this.freeColumn(sessionId))
    ctx.on('asks/changed', () => {
      ctx.emit('panels/changed')
    })
    ctx.on('workspace/archived', ids => {
      for (const id of this.readInArchive) if (!ids.includes(id)) this.readInArchive.delete(id)
      const leaving = ids.filter(id => !this.readInArchive.has(id)).flatMap(id => this.showing(id))
      for (const { view } of leaving) void view.show(undefined)
    })
    ctx.effect(() => () => {
      for (const { view } of this.panels) view.dispose()
    })
  }

  get current(): string | undefined {
    return this.active?.view.sessionId
  }

  get cwd(): string | undefined {
    return this.active ? this.active.view.cwd : this.ctx.app.roots()[0]
  }

  get waiting(): ReadonlySet<string> {
    return this.client.asks.waiting
  }

  get focusedEditor(): vscode.TextEditor | undefined {
    return this.focus.editor
  }

  isVisible(sessionId: string): boolean {
    return this.showing(sessionId).some(({ visible }) => visible)
  }

  async cue(cue: Cue): Promise<void> {
    const panel = this.active ?? (await this.open(undefined))
    panel.reveal()
    panel.view.cue(cue)
  }

  inform(text: string, ...choices: string[]): Promise<string | undefined> {
    const panel = this.panels.findLast(({ visible }) => visible)
    return panel ? panel.inform(text, choices) : inform(text, ...choices)
  }

  async adopt(frame: Frame, saved: unknown): Promise<void> {
    const { sessionId, draft, visit } = await this.visits.latest(saved)
    const panel = this.add(frame, visit)
    if (!panel.tab && this.onDocked.length) {
      for (const resolve of this.onDocked.splice(0)) resolve(panel)
      return
    }
    const id = isName(sessionId) ? sessionId : undefined
    const [twin] = id === undefined ? [] : this.showing(id)
    if (twin) giveWay(panel, twin)
    else void panel.view.show(id, Draft.safeParse(draft).data)
    for (const resolve of this.onRestored.splice(0)) resolve()
    this.leaveIfArchived(panel).catch((error: unknown) => {
      this.ctx.logger.warn(error)
    })
  }

  /** Shows a session, or with none the New Session view. A panel that has it is used first, then one that has no session. */
  async open(sessionId: string | undefined): Promise<Panel> {
    await this.restoreTab(sessionId)
    const showing = this.showing(sessionId).at(-1)
    const sidebar = this.active?.tab ? undefined : this.active
    const preferred = vscode.workspace.getConfiguration('reins').get<PanelLocation>('panel.location', 'editor')
    const panel = showing ?? sidebar ?? this.showing(undefined).at(-1) ?? (await this.create(preferred))
    panel.reveal()
    this.touch(panel)
    if (!showing) await panel.view.show(sessionId)
    panel.view.cue({ kind: 'focus' })
    return panel
  }

  async openArchived(sessionId: string): Promise<void> {
    this.readInArchive.add(sessionId)
    await this.open(sessionId)
  }

  async openFork({ id, prompts }: Fork): Promise<void> {
    this.client.drafts.set(id, draftOf(prompts, vscode.l10n.t('Image')))
    await this.open(id)
  }

  async move(to: PanelLocation): Promise<void> {
    const from = this.panels.findLast(({ tab }) => (to === 'sidebar') === Boolean(tab))
    if (!from && this.active) return this.cue({ kind: 'focus' })
    const sessionId = from?.view.sessionId
    const panel = await this.create(to)
    await panel.view.show(sessionId)
    await from?.close()
    panel.reveal()
    this.touch(panel)
    panel.view.cue({ kind: 'focus' })
  }

  private get active(): Panel | undefined {
    return this.panels.at(-1)
  }

  private showing(sessionId: string | undefined): Panel[] {
    return this.panels.filter(({ view }) => view.sessionId === sessionId)
  }

  /** Beside the session's panel, if that is on screen and the user is not working in a text editor. */
  private freeColumn(sessionId: string): vscode.ViewColumn | undefined {
    const panel = this.showing(sessionId).find(({ visible }) => visible)
    return this.focus.editor ? undefined : panel?.columnBeside
  }

  private async leaveIfArchived({ view }: Panel): Promise<void> {
    const list = await this.ctx.get('workspaceRegistry')?.list()
    if (view.sessionId && list?.archivedSessionIds.includes(view.sessionId)) await view.show(undefined)
  }

  /** If the session is in a tab that has not been shown since the window was reloaded, shows that. */
  private async restoreTab(sessionId: string | undefined): Promise<void> {
    const restored = this.panels.flatMap(({ tab }) => tab ?? [])
    for (const tab of unrestoredTabs(this.ctx.editor.extension.workspaceState, restored, sessionId)) {
      if (this.showing(sessionId).length) return
      const adopted = new Promise<void>(resolve => this.onRestored.push(resolve))
      await showTab(tab)
      await within(RESTORE_MS, adopted)
    }
  }

  private async create(location: PanelLocation): Promise<Panel> {
    if (location === 'editor')
      return this.add(
        vscode.window.createWebviewPanel(PANEL_TYPE, 'Reins', column(), { retainContextWhenHidden: true }),
      )
    const docked = this.panels.find(({ tab }) => !tab) ?? new Promise<Panel>(resolve => this.onDocked.push(resolve))
    await setDocked(this.ctx.editor.extension, true)
    await vscode.commands.executeCommand(`${SIDEBAR_VIEW}.focus`)
    return docked
  }

  private add(frame: Frame, visit?: Visit): Panel {
    const panel = new Panel(this.client, frame, this.visits, visit)
    if (panel.tab?.active === false) this.panels.unshift(panel)
    else this.panels.push(panel)
    const used = (): void => {
      if (!panel.tab) this.focus.enterSidebar()
      this.touch(panel)
    }
    frame.webview.onDidReceiveMessage((message: unknown) => serve(panel, message, used))
    panel.onDidChange(() => {
      if (panel.tab?.active) this.touch(panel)
      else this.ctx.emit('panels/changed')
    })
    frame.onDidDispose(() => {
      this.panels = this.panels.filter(other => other !== panel)
      this.ctx.emit('panels/changed')
    })
    loadPage(frame.webview, this.ctx.editor.extension.extensionUri, panel.tab ? 'editor' : 'sidebar')
    return panel
  }

  private touch(panel: Panel): void {
    if (this.panels.includes(panel)) this.panels = [...this.panels.filter(other => other !== panel), panel]
    this.ctx.emit('panels/changed')
  }
}

/** A page came back for a session that has been opened elsewhere since. */
function giveWay(panel: Panel, twin: Panel): void {
  if (panel.tab) {
    void panel.close()
    twin.reveal()
  } else {
    void panel.view.show(undefined)
  }
}

/** With the other panels, else beside the code. */
function column(): vscode.ViewColumn {
  const [ours] = ourTabs()
  if (ours) return ours.group.viewColumn
  return vscode.window.tabGroups.activeTabGroup.tabs.length ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active
}

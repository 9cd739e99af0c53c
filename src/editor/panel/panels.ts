/** The provider of `ctx.panels`: opens pages, keeps them in order of use, and routes the product's events to them. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/events.ts'
import type {} from '../../agent/tools/service.ts'
import type {} from '../../history/workspace/service.ts'
import { isName } from '../../base/json.ts'
import type { Session } from '../../session/session.ts'
import { within } from '../../base/waiting.ts'
import { draftOf, promptsUpTo } from '../../view/earlier-prompts.ts'
import type { Cue, Visit } from '../../view/protocol.ts'
import { Draft } from '../../view/requests.ts'
import { Asks } from './asks.ts'
import { Drafts } from './drafts.ts'
import { Frame, setDocked } from './frame.ts'
import { loadPage } from './html.ts'
import { serve } from './requests/serve.ts'
import { PANEL_TYPE, SIDEBAR_VIEW, type Panels } from './service.ts'
import { SOURCES } from './state/sources.ts'
import { ourTabs, showTab, sleepingTabs } from './tabs.ts'
import { View, type Shared } from './view.ts'
import { Whereabouts } from './whereabouts.ts'

type Place = 'editor' | 'sidebar'

const WAKING_MS = 3000

export class PanelManager implements Panels {
  private readonly ctx: Context
  private readonly shared: Shared
  /** The one used last is at the end. */
  private views: View[] = []
  private readonly onDocked: ((view: View) => void)[] = []
  private readonly onWoken: (() => void)[] = []

  constructor(ctx: Context) {
    this.ctx = ctx
    this.shared = {
      ctx,
      asks: new Asks(ctx),
      drafts: new Drafts(ctx.editor.extension),
      whereabouts: new Whereabouts(ctx),
      sources: SOURCES,
    }
    const showing = (id: string): View[] => this.views.filter(view => view.sessionId === id)
    ctx.on('session/created', session => {
      for (const view of showing(session.id)) view.attach(session)
    })
    ctx.on('session/entries', (session, entries) => {
      for (const view of showing(session.id)) view.heard(entries)
    })
    ctx.on('tools/progress', ({ agent, callId }, text) => {
      for (const view of showing(agent.id)) {
        view.transcript?.progress(callId, text)
        view.schedule()
      }
    })
    let archived = new Set<string>()
    ctx.on('workspace/archived', ids => {
      // A session that was opened from the Archived view stays open when another is archived.
      for (const view of ids.filter(id => !archived.has(id)).flatMap(showing)) void view.show(undefined)
      archived = new Set(ids)
    })
    ctx.effect(() => () => {
      for (const view of this.views) view.dispose()
    })
  }

  get active(): View | undefined {
    return this.views.at(-1)
  }

  get current(): string | undefined {
    return this.active?.sessionId
  }

  get cwd(): string | undefined {
    return this.active ? this.active.cwd : this.ctx.app.roots()[0]
  }

  get waiting(): ReadonlySet<string> {
    return this.shared.asks.waiting
  }

  isVisible(sessionId: string): boolean {
    return this.views.some(view => view.sessionId === sessionId && view.frame.visible)
  }

  async cue(cue: Cue): Promise<void> {
    const view = this.active ?? (await this.open(undefined))
    view.frame.reveal()
    view.cue(cue)
  }

  async adopt(host: Frame['host'], saved: unknown): Promise<void> {
    const { sessionId, draft, visit } = await this.shared.whereabouts.latest(saved)
    const view = this.take(host, visit)
    const opening = view.frame.panel ? [] : this.onDocked.splice(0)
    for (const resolve of opening) resolve(view)
    if (opening.length) return
    const twin = isName(sessionId) ? this.views.find(other => other.sessionId === sessionId) : undefined
    if (twin) this.giveWay(view, twin)
    else void view.show(isName(sessionId) ? sessionId : undefined, Draft.safeParse(draft).data)
    for (const resolve of this.onWoken.splice(0)) resolve()
    this.ctx
      .get('workspaceRegistry')
      ?.list()
      .then(
        ({ archivedSessionIds }) => {
          if (view.sessionId && archivedSessionIds.includes(view.sessionId)) void view.show(undefined)
        },
        (error: unknown) => {
          this.ctx.logger.warn(error)
        },
      )
  }

  /** Shows a session, or with none the New Session view. A panel that has it is used first, then one that has no session. */
  async open(sessionId: string | undefined): Promise<View> {
    await this.wake(sessionId)
    const showing = this.views.findLast(view => view.sessionId === sessionId)
    const sidebar = this.active?.frame.panel ? undefined : this.active
    const preferred = vscode.workspace.getConfiguration('reins').get<Place>('panel.location', 'editor')
    const view =
      showing ??
      sidebar ??
      this.views.findLast(({ sessionId }) => sessionId === undefined) ??
      (await this.create(preferred))
    view.frame.reveal()
    this.touch(view)
    if (!showing) await view.show(sessionId)
    view.cue({ kind: 'focus' })
    return view
  }

  async openFork(forkId: string, source: Session, seq: number): Promise<void> {
    this.shared.drafts.set(forkId, draftOf(promptsUpTo(source, seq), vscode.l10n.t('Image')))
    await this.open(forkId)
  }

  async move(to: Place): Promise<void> {
    const from = this.views.findLast(({ frame }) => (to === 'sidebar') === Boolean(frame.panel))
    if (!from && this.active) return this.cue({ kind: 'focus' })
    const sessionId = from?.sessionId
    const view = await this.create(to)
    await view.show(sessionId)
    await from?.frame.close()
    view.frame.reveal()
    this.touch(view)
    view.cue({ kind: 'focus' })
  }

  /** If the session is in a restored tab that has not been shown yet, shows that. */
  private async wake(sessionId: string | undefined): Promise<void> {
    for (const tab of sleepingTabs(
      this.ctx.editor.extension.workspaceState,
      this.views.flatMap(({ frame }) => frame.panel ?? []),
      sessionId,
    )) {
      if (this.views.some(view => view.sessionId === sessionId)) return
      const woken = new Promise<void>(resolve => this.onWoken.push(resolve))
      await showTab(tab)
      await within(WAKING_MS, woken)
    }
  }

  /** A page came back for a session that has been opened elsewhere since. */
  private giveWay(view: View, twin: View): void {
    if (!view.frame.panel) return void view.show(undefined)
    void view.frame.close()
    twin.frame.reveal()
  }

  private async create(place: Place): Promise<View> {
    if (place === 'editor')
      return this.take(
        vscode.window.createWebviewPanel(PANEL_TYPE, 'Reins', this.column(), { retainContextWhenHidden: true }),
      )
    const docked =
      this.views.find(({ frame }) => !frame.panel) ?? new Promise<View>(resolve => this.onDocked.push(resolve))
    await setDocked(this.ctx.editor.extension, true)
    await vscode.commands.executeCommand(`${SIDEBAR_VIEW}.focus`)
    return docked
  }

  /** With the other panels, else beside the code. */
  private column(): vscode.ViewColumn {
    return (
      ourTabs()[0]?.group.viewColumn ??
      (vscode.window.tabGroups.activeTabGroup.tabs.length ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active)
    )
  }

  private take(host: Frame['host'], visit?: Visit): View {
    const { extension } = this.ctx.editor
    const frame = new Frame(host, extension)
    const view = new View(this.shared, frame, visit)
    this.views.splice(frame.panel?.active === false ? 0 : this.views.length, 0, view)
    host.webview.onDidReceiveMessage((message: unknown) =>
      serve(view, message, () => {
        this.touch(view)
      }),
    )
    frame.onDidChange(() => {
      if (frame.panel?.active) this.touch(view)
      else this.ctx.emit('panels/changed')
    })
    host.onDidDispose(() => {
      view.dispose()
      this.views = this.views.filter(other => other !== view)
      this.ctx.emit('panels/changed')
    })
    loadPage(host.webview, extension.extensionUri, frame.panel ? 'editor' : 'sidebar')
    return view
  }

  private touch(view: View): void {
    if (this.views.includes(view)) this.views = [...this.views.filter(other => other !== view), view]
    this.ctx.emit('panels/changed')
  }
}

/** A webview, in an editor tab or the sidebar, as the display of a view. */
import * as vscode from 'vscode'
import { View, type Client, type Display, type Update } from '../../client/view.ts'
import { newId, textOf } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import type { HostMessage, Visit } from '../../view/protocol.ts'
import { lastEditor } from '../last-editor.ts'
import { DOCKED, type Frame } from './service.ts'
import { noteLabel } from './tabs.ts'
import type { Visits } from './visits.ts'

const TITLE_CHARS = 32

export class Panel implements Display {
  readonly view: View
  /** Undefined in the sidebar. */
  readonly tab: vscode.WebviewPanel | undefined
  private readonly frame: Frame
  private readonly webview: vscode.Webview
  private readonly extension: vscode.ExtensionContext
  private readonly visits: Visits
  private visit: Visit
  private closed = false
  private notice: PromiseWithResolvers<string | undefined> | undefined
  private named: { readonly id: string | undefined; readonly title: string } | undefined

  constructor(client: Client, frame: Frame, visits: Visits, visit: Visit = { page: newId(), count: 0 }) {
    this.frame = frame
    this.webview = frame.webview
    this.extension = client.ctx.editor.extension
    this.visits = visits
    this.visit = visit
    this.tab = 'reveal' in frame ? frame : undefined
    this.view = new View(client, this)
    frame.onDidDispose(() => {
      this.closed = true
      this.answerNotice(undefined)
      this.view.dispose()
    })
    this.onDidChange(() => {
      this.view.refresh()
    })
    const { extensionUri } = this.extension
    const icon = (theme: string): vscode.Uri => vscode.Uri.joinPath(extensionUri, 'media', `tab-${theme}.svg`)
    if (this.tab) this.tab.iconPath = { light: icon('light'), dark: icon('dark') }
  }

  get visible(): boolean {
    return !this.closed && this.frame.visible
  }

  /** Where a file can open without covering the panel. */
  get columnBeside(): vscode.ViewColumn {
    const { tab } = this
    if (!tab) return vscode.ViewColumn.Active
    const others = vscode.window.tabGroups.all
      .map(group => group.viewColumn)
      .filter(column => column !== tab.viewColumn)
    return others.find(column => column === lastEditor()?.viewColumn) ?? others[0] ?? vscode.ViewColumn.Beside
  }

  post(update: Update | Extract<HostMessage, { type: 'reply' }>): void {
    const message: HostMessage = update.type === 'reset' ? { ...update, visit: this.visit } : update
    if (!this.closed) void this.webview.postMessage(message)
  }

  switched(sessionId: string | undefined): void {
    this.visit = { ...this.visit, count: this.visit.count + 1 }
    if (this.visit.count > 1) this.visits.note(this.visit, sessionId)
    this.view.ctx.emit('panels/changed')
  }

  pickModel(): void {
    void vscode.commands.executeCommand('reins.selectModel', this.view.sessionId)
  }

  nameAfter(session: Session | undefined): void {
    if (this.closed) return
    const title = shortTitle(session)
    if (this.named?.title === title && this.named.id === session?.id) return
    this.named = { id: session?.id, title }
    this.frame.title = title
    if (this.tab) noteLabel(this.extension.workspaceState, title, session?.id)
  }

  /** Takes the place of any earlier notice. Resolves to the choice that the user made, if any. */
  inform(text: string, choices: readonly string[]): Promise<string | undefined> {
    this.answerNotice(undefined)
    this.notice = Promise.withResolvers()
    this.view.cue({ kind: 'inform', text, choices })
    return this.notice.promise
  }

  answerNotice(choice: string | undefined): void {
    this.notice?.resolve(choice)
    this.notice = undefined
  }

  onDidChange(listener: () => void): void {
    if ('reveal' in this.frame) this.frame.onDidChangeViewState(listener)
    else this.frame.onDidChangeVisibility(listener)
  }

  reveal(): void {
    if ('reveal' in this.frame) this.frame.reveal()
    else this.frame.show()
  }

  async close(): Promise<void> {
    if (this.tab) this.tab.dispose()
    else await setDocked(this.extension, false)
  }
}

export async function setDocked({ workspaceState }: vscode.ExtensionContext, docked: boolean): Promise<void> {
  await Promise.all([
    workspaceState.update(DOCKED, docked),
    vscode.commands.executeCommand('setContext', DOCKED, docked),
  ])
}

function shortTitle(session: Session | undefined): string {
  const title = session?.last('session/title')?.data.title ?? firstPrompt(session)
  const line = title.slice(0, 4 * TITLE_CHARS).replace(/\s+/g, ' ')
  const letters = [...line.trim()]
  if (letters.length <= TITLE_CHARS) return letters.join('') || vscode.l10n.t('New Session')
  const start = letters.slice(0, TITLE_CHARS - 1).join('')
  return `${start.trimEnd()}…`
}

function firstPrompt(session: Session | undefined): string {
  return textOf(session?.ofType('user/message').find(({ data }) => data.source.kind === 'user')?.data.content ?? [])
}

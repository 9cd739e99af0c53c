/** How groups and sessions look in the tree and in pickers. */
import * as vscode from 'vscode'
import type { SessionSummary } from '../../history/feed/service.ts'
import type { SessionGroup, SessionNode } from '../../view/tree/derive.ts'
import { ageWriter, folderName } from '../../view/tree/labels.ts'
import { plainLine } from '../notices.ts'
import type { TreeNode } from './service.ts'

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState

interface Mark {
  readonly icon: vscode.ThemeIcon
  readonly word?: string
}

function markOf({ status, damage, parentSession }: SessionSummary): Mark {
  const coloured = (icon: string, colour: string): vscode.ThemeIcon =>
    new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour))
  if (damage) return { icon: coloured('warning', 'list.warningForeground'), word: vscode.l10n.t('Read-only') }
  switch (status) {
    case 'running':
      return { icon: coloured('loading~spin', 'progressBar.background'), word: vscode.l10n.t('Running') }
    case 'waiting':
      return { icon: coloured('bell-dot', 'list.warningForeground'), word: vscode.l10n.t('Waiting for you') }
    case 'failed':
      return { icon: coloured('error', 'list.errorForeground'), word: vscode.l10n.t('Failed') }
    case 'idle':
      return { icon: new vscode.ThemeIcon(parentSession ? 'repo-forked' : 'comment') }
  }
}

function titleOf({ title, blank }: SessionSummary): string {
  if (title) return title
  return blank ? vscode.l10n.t('New session') : vscode.l10n.t('Untitled session')
}

export class Presenter {
  private readonly age = ageWriter(vscode.env.language, Date.now())
  private readonly runsHere: (id: string) => boolean

  /** Only a turn of this window can be stopped from it. */
  constructor(runsHere: (id: string) => boolean = () => false) {
    this.runsHere = runsHere
  }

  /** Its mark or else its age, and its folder if no group says so. */
  describe(session: SessionSummary, withFolder: boolean): string {
    return [markOf(session).word ?? this.age(session.updatedAt), withFolder && session.cwd && folderName(session.cwd)]
      .filter(Boolean)
      .join(' · ')
  }

  /** `alone` groups start open, like those of this window. */
  group({ workspace, here, sessions }: SessionGroup, alone: boolean, ambiguous: boolean): TreeNode {
    const item = new vscode.TreeItem(
      workspace?.title ?? vscode.l10n.t('Ungrouped'),
      here || alone ? Expanded : Collapsed,
    )
    // VS Code keeps a known item as it was, and a group should open when its folder is added to the window.
    item.id = `${here ? 'here' : 'workspace'}:${workspace?.id ?? ''}`
    item.iconPath = new vscode.ThemeIcon(here ? 'folder-active' : 'symbol-folder')
    item.tooltip = workspace?.path ?? vscode.l10n.t('Sessions with no folder, or whose folder is gone')
    // A closed group must not hide that one of its sessions needs attention.
    const busy = flatten(sessions).filter(({ status }) => status === 'waiting' || status === 'running')
    const urgent = busy.find(({ status }) => status === 'waiting') ?? busy[0]
    item.description = [!here && urgent && markOf(urgent).word, ambiguous && workspace?.path]
      .filter(Boolean)
      .join(' · ')
    return { item, children: sessions.map(node => this.session(node, !workspace)) }
  }

  session({ session, forks }: SessionNode, withFolder: boolean, archived = false): TreeNode {
    const { id, cwd, turns, damage } = session
    const title = titleOf(session)
    const item = new vscode.TreeItem(title, forks.length ? Expanded : None)
    // VS Code remembers by id that an item was not open, which would hide its first fork.
    item.id = `${forks.length ? 'parent' : 'session'}:${id}`
    item.iconPath = markOf(session).icon
    item.description = this.describe(session, withFolder)
    item.tooltip = [title, cwd, turns === 1 ? vscode.l10n.t('1 turn') : vscode.l10n.t('{0} turns', turns), damage]
      .filter(Boolean)
      .join('\n')
    item.accessibilityInformation = { label: `${title}, ${item.description}` }
    item.contextValue = this.runsHere(id) ? 'session-working' : 'session'
    const command = archived ? 'reins.openArchivedSession' : 'reins.openSession'
    item.command = { command, title: vscode.l10n.t('Open session'), arguments: [id] }
    return { sessionId: id, item, children: forks.map(fork => this.session(fork, false)) }
  }

  pick(session: SessionSummary): vscode.QuickPickItem & { sessionId: string } {
    return {
      sessionId: session.id,
      label: plainLine(titleOf(session)),
      description: plainLine(this.describe(session, true)),
      iconPath: markOf(session).icon,
    }
  }
}

function flatten(nodes: readonly SessionNode[]): SessionSummary[] {
  return nodes.flatMap(({ session, forks }) => [session, ...flatten(forks)])
}

/** Requests that act in the editor. A page names an action, never a command. */
import * as vscode from 'vscode'
import type {} from '../../../history/transfer/service.ts'
import { findFile } from '../files.ts'
import { lastEditor } from '../mentions/selection.ts'
import { showText, textUri } from '../texts.ts'
import type { View } from '../view.ts'
import type { Handlers } from './handlers.ts'

const run = (command: string, ...args: unknown[]): Thenable<unknown> => vscode.commands.executeCommand(command, ...args)

/** Where a file can open without covering the panel. */
export function columnBeside({ frame: { panel } }: View): vscode.ViewColumn {
  if (!panel) return vscode.ViewColumn.Active
  const others = vscode.window.tabGroups.all
    .map(({ viewColumn }) => viewColumn)
    .filter(column => column !== panel.viewColumn)
  return others.find(column => column === lastEditor()?.viewColumn) ?? others[0] ?? vscode.ViewColumn.Beside
}

export const editorHandlers = {
  async act(view, { action }) {
    const { ctx, sessionId } = view
    switch (action) {
      case 'stop':
      case 'selectModel':
      case 'selectEffort':
      case 'selectPermissions':
      case 'applyWorktree':
      case 'removeWorktree':
        return void (await run(`reins.${action}`, sessionId))
      case 'keepAll':
      case 'undoAll':
      case 'reviewAll':
        return void (await run(`reins.${action}`, { sessionId }))
      case 'openFolder':
        await view.drafts.carry(sessionId)
        return void (await run('vscode.openFolder'))
      case 'manageTrust':
        return void (await run('workbench.trust.manage'))
      case 'newSession':
        return view.show(undefined)
      case 'copySession':
        return sessionId && view.show((await ctx.get('sessionTransfer')?.continueInCopy(sessionId))?.id, 'typed')
      default:
        return void (await run(`reins.${action}`))
    }
  },
  actOnFile: async (_view, { action, path }) => void (await run(`reins.${action}`, vscode.Uri.file(path))),
  decideCall: async ({ sessionId }, { callId, keep }) =>
    sessionId && void (await run(keep ? 'reins.keepChange' : 'reins.undoChange', { sessionId, callId })),
  fork: async ({ sessionId }, { seq }) => void (await run('reins.forkSession', sessionId, seq)),
  rewind: async ({ sessionId }, { seq }) => void (await run('reins.rewind', sessionId, seq)),
  inspect: async ({ sessionId }, { turn, step }) => void (await run('reins.inspectRequest', sessionId, turn, step)),
  openTerminal: async ({ sessionId }, { callId }) => void (await run('reins.openCommandOutput', sessionId, callId)),
  openSession: async (_view, { sessionId }) => void (await run('reins.openSession', sessionId)),
  async openFile(view, { path, longer = [], line, endLine = line }) {
    const uri = await findFile(view, [...longer, path])
    if (!uri) return
    if ((await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory)
      return void (await run('revealInExplorer', uri))
    const selection =
      line && endLine ? { selection: new vscode.Range(line - 1, 0, endLine > line ? endLine : line - 1, 0) } : {}
    await run('vscode.open', uri, { viewColumn: columnBeside(view), ...selection })
  },
  async openOutput(view, { at }) {
    const item = view.transcript?.items[at]
    if (item && 'text' in item)
      await showText(`${item.kind === 'tool' ? item.name : item.kind}.txt`, item.text, columnBeside(view))
  },
  async openAskedDiff(view, { id, path }) {
    const diff = view.asks.diffsOf(id)?.find(asked => asked.path === path)
    if (diff)
      await run(
        'vscode.diff',
        textUri(path, diff.before),
        textUri(path, diff.after),
        vscode.l10n.t('{0} (proposed)', vscode.workspace.asRelativePath(path)),
        { viewColumn: columnBeside(view) },
      )
  },
  copy: (_view, { text }) => vscode.env.clipboard.writeText(text),
  async insert(_view, { text }) {
    const editor = lastEditor()
    if (!editor) throw new Error(vscode.l10n.t('Open a file to insert the code into.'))
    await editor.edit(edit => {
      edit.replace(editor.selection, text)
    })
  },
} satisfies Partial<Handlers>

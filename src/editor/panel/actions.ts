/** The requests of a page that act in the editor. A page names an action, never a command. */
import { resolve } from 'node:path'
import * as vscode from 'vscode'
import { chipOfPath } from '../../client/mentions/chips.ts'
import type { PendingFile } from '../../review/service.ts'
import type { Result } from '../../view/protocol.ts'
import type { Method, Params } from '../../view/requests.ts'
import { lastEditor } from '../last-editor.ts'
import { findFile, longestPath } from './files.ts'
import type { Panel } from './panel.ts'
import { showText, textUri } from './texts.ts'

export type Handlers = {
  readonly [M in Method]: (panel: Panel, params: Params<M>) => Result<M> | PromiseLike<Result<M>>
}

/** What a command gives back is not for the page. */
async function run(command: string, ...args: unknown[]): Promise<void> {
  await vscode.commands.executeCommand(command, ...args)
}

export const ACTIONS = {
  async act({ view }, { action }) {
    const { sessionId } = view
    switch (action) {
      case 'stop':
      case 'selectModel':
      case 'unarchiveSession':
      case 'applyWorktree':
      case 'removeWorktree':
        return run(`reins.${action}`, sessionId)
      case 'keepAll':
      case 'undoAll':
      case 'reviewAll':
        return run(`reins.${action}`, { sessionId })
      case 'replaceApiKey': {
        const refused = view.session?.last('request/header')?.data.header.config
        return run('reins.setApiKey', refused?.provider, refused?.model)
      }
      case 'openFolder':
        await view.drafts.carry(sessionId)
        return run('vscode.openFolder')
      case 'manageTrust':
        return run('workbench.trust.manage')
      case 'newSession':
        return view.show(undefined)
      case 'copySession':
        return view.continueInCopy()
      default:
        return run(`reins.${action}`)
    }
  },
  choose: ({ view }, { command, value }) => run(`reins.${command}`, view.sessionId, value),
  answerNotice: (panel, { choice }) => panel.answerNotice(choice),
  actOnFile: (_panel, { action, path }) => run(`reins.${action}`, vscode.Uri.file(path)),
  async decideCall({ view: { sessionId } }, { callId, keep }) {
    if (sessionId) await run(keep ? 'reins.keepChange' : 'reins.undoChange', { sessionId, callId })
  },
  fork: ({ view }, { seq }) => run('reins.forkSession', view.sessionId, seq),
  forkBefore: async ({ view }, { seq }) => view.ctx.get('panels')?.openFork(await view.conversation.forkBefore(seq)),
  rewind: ({ view }, { seq }) => run('reins.rewind', view.sessionId, seq),
  inspect: ({ view }, { turn, step }) => run('reins.inspectRequest', view.sessionId, turn, step),
  openTerminal: ({ view }, { callId }) => run('reins.openCommandOutput', view.sessionId, callId),
  openSession: (_panel, { sessionId }) => run('reins.openSession', sessionId),
  longestPath: ({ view }, { paths }) => longestPath(view, paths),
  async openFile(panel, { path, longer = [], line, endLine = line }) {
    const { ctx, cwd = '' } = panel.view
    const pendingAt = (file: string): PendingFile | undefined => ctx.get('review')?.pending({ path: file })[0]
    const named = resolve(cwd, path)
    if (pendingAt(named)?.status === 'deleted')
      return run('reins.openChangedFile', named, { viewColumn: panel.columnBeside })
    const uri = await findFile(panel.view, [...longer, path])
    if (!uri) return
    const { type } = await vscode.workspace.fs.stat(uri)
    if (type & vscode.FileType.Directory) return run('revealInExplorer', uri)
    const options: vscode.TextDocumentShowOptions = { viewColumn: panel.columnBeside }
    if (line && endLine) options.selection = new vscode.Range(line - 1, 0, endLine > line ? endLine : line - 1, 0)
    if (pendingAt(uri.fsPath)?.hunks.length) await run('reins.openChangedFile', uri.fsPath, options)
    else await run('vscode.open', uri, options)
  },
  async openOutput(panel, { at }) {
    const item = panel.view.transcript?.items[at]
    if (item && 'text' in item)
      await showText(`${item.kind === 'tool' ? item.name : item.kind}.txt`, item.text, panel.columnBeside)
  },
  async openAskedDiff(panel, { id, path }) {
    const diff = panel.view.asks.diffsOf(id)?.find(asked => asked.path === path)
    if (!diff) return
    const title = vscode.l10n.t('{0} (proposed)', vscode.workspace.asRelativePath(path))
    const sides = [textUri(path, diff.before), textUri(path, diff.after)]
    await run('vscode.diff', ...sides, title, { viewColumn: panel.columnBeside })
  },
  editPlan: (panel, { id }) => run('reins.editPlan', id, panel.columnBeside),
  resetPlan: (_panel, { id }) => run('reins.resetPlan', id),
  attachUris({ view }, { uris }) {
    // The workbench names the files of a remote window by its own scheme.
    const files = uris
      .map(uri => vscode.Uri.parse(uri))
      .filter(({ scheme }) => ['file', 'vscode-remote'].includes(scheme))
    return Promise.all(files.map(uri => chipOfPath(view.ctx, uri.fsPath)))
  },
  copy: (_panel, { text }) => vscode.env.clipboard.writeText(text),
  async insert(_panel, { text }) {
    const editor = lastEditor()
    if (!editor) throw new Error(vscode.l10n.t('Open a file to insert the code into.'))
    await editor.edit(edit => {
      edit.replace(editor.selection, text)
    })
  },
} satisfies Partial<Handlers>

/** The `assist` row: ways into a session from the editor, and word from sessions that are out of sight. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { chipOfPath, chipOfSelection, describeProblems, nameIn } from '../../client/mentions/chips.ts'
import type { Chip } from '../../view/requests.ts'
import { problemOf, selectionOf } from '../host.ts'
import { lastSelectingEditor } from '../last-editor.ts'
import type {} from '../panel/service.ts'
import type {} from '../service.ts'
import { watchSessions } from './attention.ts'

export const name = 'assist'
export const inject = ['editor', 'panels', 'agents', 'app', 'fs']

export function apply(ctx: Context): void {
  const { editor, panels, agents } = ctx
  const add = (chips: Chip[]): Promise<void> => panels.cue({ kind: 'compose', draft: { text: '', chips }, send: false })
  const addFiles = async (uris: readonly vscode.Uri[]): Promise<void> =>
    add(await Promise.all(uris.map(uri => chipOfPath(ctx, uri.fsPath))))
  watchSessions(ctx)

  editor.command(ctx, 'reins.focusSession', () => {
    const running = agents
      .roots()
      .filter(({ status }) => status === 'running')
      .map(({ id }) => id)
    const [wanted] = [...panels.waiting, ...running.filter(id => id === panels.current), ...running]
    return wanted ? vscode.commands.executeCommand('reins.openSession', wanted) : panels.cue({ kind: 'focus' })
  })
  editor.command(ctx, 'reins.addSelection', async () => {
    const { document, selections } = lastSelectingEditor() ?? {}
    if (!document || !selections) throw new Error(vscode.l10n.t('Open a file and select some text first.'))
    const ranges = selections.filter(({ isEmpty }) => !isEmpty)
    if (!ranges.length && !document.isUntitled) return addFiles([document.uri])
    const chosen = ranges.length ? ranges : [new vscode.Range(0, 0, document.lineCount, 0)]
    return add(chosen.map(range => chipOfSelection(panels.cwd, selectionOf(document, range))))
  })
  editor.command(ctx, 'reins.addFile', (clicked: vscode.Uri, selected: unknown) =>
    addFiles(Array.isArray(selected) ? (selected as vscode.Uri[]) : [clicked]),
  )
  editor.command(ctx, 'reins.fixProblems', async (uri: vscode.Uri, diagnostics: readonly vscode.Diagnostic[]) => {
    const problems = diagnostics.map(diagnostic => problemOf(uri, diagnostic))
    const location = `${nameIn(panels.cwd, uri.fsPath)}:${problems[0]?.line ?? 1}`
    const text = vscode.l10n.t('Fix the problem at {0}: {1}', location, problems[0]?.message ?? '')
    const chips: Chip[] = [{ kind: 'text', label: 'problems', text: describeProblems(panels.cwd, problems) }]
    await panels.cue({ kind: 'compose', draft: { text, chips }, send: true })
  })
}

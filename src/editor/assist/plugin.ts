/** The `assist` row: ways into a session from the editor, and word from sessions that are out of sight. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type { Chip } from '../../view/requests.ts'
import { nameIn } from '../panel/mentions/name.ts'
import { describeProblems } from '../panel/mentions/resolve.ts'
import { lastEditor, selectionOf } from '../panel/mentions/selection.ts'
import { chipsOfUris } from '../panel/requests/attaching.ts'
import type {} from '../panel/service.ts'
import type {} from '../service.ts'
import { watchSessions } from './attention.ts'

export const name = 'assist'
export const inject = ['editor', 'panels', 'agents']

export function apply(ctx: Context): void {
  const { editor, panels, agents } = ctx
  const add = (chips: Chip[]): Promise<void> => panels.cue({ kind: 'compose', draft: { text: '', chips }, send: false })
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
    const { document, selections } = lastEditor() ?? {}
    if (!document || !selections) throw new Error(vscode.l10n.t('Open a file and select some text first.'))
    const ranges = selections.filter(({ isEmpty }) => !isEmpty)
    if (!ranges.length && !document.isUntitled) return add(await chipsOfUris(ctx, [document.uri]))
    return add(
      (ranges.length ? ranges : [new vscode.Range(0, 0, document.lineCount, 0)]).map(range =>
        selectionOf(panels.cwd, document, range).chip(),
      ),
    )
  })
  editor.command(ctx, 'reins.addFile', async (clicked: vscode.Uri, selected: unknown) =>
    add(await chipsOfUris(ctx, Array.isArray(selected) ? (selected as vscode.Uri[]) : [clicked])),
  )
  editor.command(ctx, 'reins.fixProblems', async (uri: vscode.Uri, problems: readonly vscode.Diagnostic[]) => {
    const place = `${nameIn(panels.cwd, uri)}:${(problems[0]?.range.start.line ?? 0) + 1}`
    const chips: Chip[] = [
      {
        kind: 'text',
        label: 'problems',
        text: describeProblems(panels.cwd, [[uri, problems]], vscode.DiagnosticSeverity.Hint),
      },
    ]
    await panels.cue({
      kind: 'compose',
      draft: { text: vscode.l10n.t('Fix the problem at {0}: {1}', place, problems[0]?.message ?? ''), chips },
      send: true,
    })
  })
}

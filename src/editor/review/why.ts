/** Why is this line here? */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../review/service.ts'
import { clipped } from '../../base/text.ts'
import { inform } from '../notices.ts'

export async function whyThisLine(ctx: Context): Promise<void> {
  const editor = vscode.window.activeTextEditor
  if (editor?.document.uri.scheme !== 'file')
    throw new Error(vscode.l10n.t('Put the cursor on a line of a file first.'))
  const { line } = editor.selection.active
  const origin = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: vscode.l10n.t('Looking through sessions') },
    () => ctx.rewind.originOf(editor.document.uri.fsPath, line),
  )
  if (!origin) return void inform(vscode.l10n.t('No session wrote line {0} as it is now.', line + 1))
  void inform(vscode.l10n.t('Line {0} was written for “{1}”', line + 1, clipped(origin.prompt.trim(), 200)))
  await vscode.commands.executeCommand('reins.openSession', origin.subagentId ?? origin.sessionId, origin.callSeq)
}

/** Reject with a reason. The agent may change the hunk while the user writes, and the reason is never dropped. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type { ReviewTarget } from '../../review/service.ts'
import { warn } from '../notices.ts'
import type { ReviewActions } from './actions.ts'
import { sendComments, sessionFor } from './send-comments.ts'

export async function rejectWithReason(ctx: Context, actions: ReviewActions, target: ReviewTarget): Promise<void> {
  const following = { ...target, followEdits: true }
  const [file] = ctx.review.pending(following)
  if (!file) return
  const reason = await vscode.window.showInputBox({
    title: vscode.l10n.t('Undo this change'),
    prompt: vscode.l10n.t('What is wrong with it? The agent reads this at its next step.'),
    ignoreFocusOut: true,
  })
  if (reason === undefined || (await actions.undo(following, reason))) return

  const message = vscode.l10n.t('That change is no longer pending, so nothing was undone.')
  const sessionId = sessionFor(ctx, file.authors)
  if (!reason.trim() || sessionId === undefined) return void warn(message)
  if (!(await warn(message, vscode.l10n.t('Send my reason to the agent')))) return
  const { start = 0, added = [] } = file.hunks[0] ?? {}
  const uri = vscode.Uri.file(file.path).toString()
  await sendComments(ctx, [{ sessionId, uri, line: start, code: added.join(''), text: reason }])
}

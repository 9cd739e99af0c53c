/** Opens each plan that waits for approval in an editor, and keeps the plan on offer the same as that editor's text. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { KeyedQueue } from '../../base/queue.ts'
import type { EditableAsk, OpenAsks } from '../../client/open-asks.ts'
import { showFailure } from '../notices.ts'
import type {} from '../service.ts'
import { isSameText, PlanFile } from './plan-file.ts'

/** The column in which a plan can open by itself, if there is one. */
type ColumnFor = (sessionId: string) => vscode.ViewColumn | undefined

interface OpenPlan extends EditableAsk {
  readonly file: PlanFile
  isEdited: boolean
}

export function editPlans(ctx: Context, asks: OpenAsks, columnFor: ColumnFor): void {
  const plans = new Map<string, OpenPlan>()
  const queue = new KeyedQueue()

  const offer = (plan: OpenPlan, text: string): void => {
    plan.isEdited = !isSameText(text, plan.detail)
    asks.revise(plan.id, plan.isEdited ? text : undefined)
  }
  const open = async (plan: OpenPlan): Promise<void> => {
    offer(plan, await plan.file.propose(plan.detail))
    const viewColumn = columnFor(plan.sessionId)
    if (viewColumn !== undefined)
      await vscode.window.showTextDocument(plan.file.uri, { viewColumn, preview: false, preserveFocus: true })
  }
  const follow = async (ask: EditableAsk): Promise<void> => {
    const plan: OpenPlan = { ...ask, file: new PlanFile(ctx.editor.extension, ask.sessionId), isEdited: false }
    plans.set(plan.id, plan)
    queue.run(plan.sessionId, () => open(plan)).catch(showFailure)
    const wasAnswered = await plan.ended
    plans.delete(plan.id)
    // After a stop or a reload, the edits wait for the session's next plan.
    await queue.run(plan.sessionId, async () => {
      if (wasAnswered || !plan.isEdited) await plan.file.remove()
    })
  }

  ctx.on('asks/changed', () => {
    for (const ask of asks.editable.filter(({ id }) => !plans.has(id)))
      follow(ask).catch((error: unknown) => {
        ctx.logger.warn(error)
      })
  })
  ctx.editor.own(
    ctx,
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      const plan = [...plans.values()].find(({ file }) => file.uri.toString() === document.uri.toString())
      if (plan) offer(plan, document.getText())
    }),
  )
  const command = <Arg>(id: string, run: (plan: OpenPlan, argument: Arg) => Promise<unknown>): void => {
    ctx.editor.command(ctx, id, (askId: string, argument: Arg) => {
      const plan = plans.get(askId)
      return plan && queue.run(plan.sessionId, () => run(plan, argument))
    })
  }
  command('reins.editPlan', async ({ file }, viewColumn: vscode.ViewColumn) =>
    vscode.window.showTextDocument(file.uri, { viewColumn, preview: false }),
  )
  command('reins.resetPlan', ({ file, detail }) => file.write(detail))
}

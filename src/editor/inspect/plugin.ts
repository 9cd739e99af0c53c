/** **Inspect request**: shows what the model was sent at a step, as a read-only document. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../storage/service.ts'
import type {} from '../panel/service.ts'
import { sessionIdOf } from '../service.ts'

export const name = 'inspect-request'
export const inject = ['editor', 'llm', 'sessionPersistence']

const SCHEME = 'reins-request'

export function apply(ctx: Context): void {
  ctx.editor.own(
    ctx,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      async provideTextDocumentContent(uri) {
        const [id, turn, step] = JSON.parse(uri.query) as [string, number, number]
        const { describeRequest } = await import('./document.ts')
        const { session } = await ctx.sessionPersistence.inspect(id)
        return describeRequest(ctx, session, { turn, step })
      },
    }),
  )

  ctx.editor.command(ctx, 'reins.inspectRequest', async (target: unknown, turn?: number, step?: number) => {
    const id = sessionIdOf(target) ?? ctx.get('panels')?.current
    if (!id) throw new Error(vscode.l10n.t('Open a session first.'))
    const { labelOf, requestsOf } = await import('./document.ts')
    const { session } = await ctx.sessionPersistence.inspect(id)
    const requests = requestsOf(session).filter(
      request => (turn ?? request.turn) === request.turn && (step ?? request.step) === request.step,
    )
    if (!requests.length) throw new Error(vscode.l10n.t('No request was sent there.'))
    const items = requests.reverse().map(request => ({ ...request, label: labelOf(request) }))
    const chosen = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items)
    if (!chosen) return
    const uri = vscode.Uri.from({
      scheme: SCHEME,
      path: `/request-${chosen.turn}.${chosen.step}.jsonc`,
      query: JSON.stringify([id, chosen.turn, chosen.step]),
    })
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside })
  })
}

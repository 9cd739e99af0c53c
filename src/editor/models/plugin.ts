/** Models in the editor: keys in SecretStorage, the `vscode` provider, and the commands that choose among them. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { CONNECT_NEEDS } from '../../llm/selection/connect.ts'
import type {} from '../../llm/selection/service.ts'
import type {} from '../service.ts'
import { EditorModels } from './language-models.ts'
import type { Picked } from './model-picker.ts'
import { secretStore } from './secrets.ts'

export const name = 'editor-models'
export const inject = ['editor', 'sessions', ...CONNECT_NEEDS]

export function apply(ctx: Context): void {
  const { editor } = ctx
  const changed = (): void => {
    ctx.emit('models/changed')
  }
  ctx.credentials.registerStore(secretStore(ctx))
  ctx.llm.registerAdapter(new EditorModels(ctx))
  editor.own(
    ctx,
    vscode.lm.onDidChangeChatModels(changed),
    vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
      if (fileName.endsWith('models.yaml')) changed()
    }),
  )

  editor.command(ctx, 'reins.setApiKey', async (provider?: unknown, model?: unknown) =>
    (await import('./set-up.ts')).setApiKey(ctx, provider, model),
  )
  editor.command(ctx, 'reins.removeApiKey', async () => (await import('./set-up.ts')).removeApiKey(ctx))
  editor.command(ctx, 'reins.selectModel', async (target?: unknown, chosen?: Picked) =>
    (await import('./select.ts')).selectModel(ctx, target, chosen),
  )
  editor.command(ctx, 'reins.selectEffort', async (target?: unknown, chosen?: { effort?: string }) =>
    (await import('./select.ts')).selectEffort(ctx, target, chosen),
  )
  editor.command(ctx, 'reins.openModelSettings', async () =>
    (await import('./settings-file.ts')).openSettings(ctx.modelSettings.path),
  )
}

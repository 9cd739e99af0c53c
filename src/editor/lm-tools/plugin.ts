/** Offers the tools of other extensions that the user has switched on. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/events.ts'
import { inform } from '../notices.ts'
import type {} from '../service.ts'
import { isChosen, readSetting, SETTING } from './setting.ts'

export const name = 'lm-tools'
export const inject = ['editor', 'tools']

export function apply(ctx: Context): void {
  const offered = new Map<string, () => void>()
  let setting = readSetting()

  async function update(): Promise<void> {
    const { extensionTool } = await import('./tool.ts')
    const chosen = vscode.lm.tools.filter(tool => isChosen(setting, tool.name))
    for (const [toolName, withdraw] of offered)
      if (!chosen.some(tool => tool.name === toolName) && offered.delete(toolName)) withdraw()
    for (const tool of chosen)
      if (!offered.has(tool.name)) offered.set(tool.name, ctx.tools.register(extensionTool(ctx, tool)))
  }

  // VS Code has no event for a tool that comes or goes.
  ctx.on('agent/pre-step', ({ step }, next) =>
    step === 1 && (setting.length || offered.size) ? update().then(next) : next(),
  )
  ctx.editor.own(
    ctx,
    vscode.workspace.onDidChangeConfiguration(event => {
      if (!event.affectsConfiguration(SETTING)) return
      setting = readSetting()
      update().catch((error: unknown) => {
        ctx.logger.error(error)
      })
    }),
  )
  ctx.editor.command(ctx, 'reins.selectExtensionTools', async () => {
    const items = vscode.lm.tools.map(tool => ({
      label: tool.name,
      detail: tool.description,
      picked: isChosen(setting, tool.name),
    }))
    if (!items.length) return void inform(vscode.l10n.t('No extension offers a tool.'))
    const picked = await vscode.window.showQuickPick(items, {
      canPickMany: true,
      matchOnDetail: true,
      title: vscode.l10n.t('Tools of other extensions that Reins may use'),
    })
    // The choice of a tool whose extension is not in this window stays as it was.
    const absent = setting.filter(entry => !items.some(({ label }) => isChosen([entry], label)))
    if (picked)
      await vscode.workspace
        .getConfiguration()
        .update(SETTING, [...absent, ...picked.map(({ label }) => label)], vscode.ConfigurationTarget.Global)
  })
}

/** Offers the tools of other extensions that the user has switched on. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/events.ts'
import { isName } from '../../base/json.ts'
import { inform } from '../notices.ts'
import type {} from '../service.ts'

export const name = 'lm-tools'
export const inject = ['editor', 'tools']

const SETTING = 'reins.extensionTools'

export function apply(ctx: Context): void {
  const offered = new Map<string, () => void>()
  let setting = readSetting()

  async function update(): Promise<void> {
    const { extensionTool } = await import('./tool.ts')
    const chosen = vscode.lm.tools.filter(tool => isChosen(setting, tool.name))
    for (const [toolName, withdraw] of offered) {
      if (chosen.some(tool => tool.name === toolName)) continue
      offered.delete(toolName)
      withdraw()
    }
    for (const tool of chosen)
      if (!offered.has(tool.name)) offered.set(tool.name, ctx.tools.register(extensionTool(ctx, tool)))
  }

  // VS Code has no event for a tool that comes or goes.
  ctx.on('agent/pre-step', async ({ step }, next) => {
    if (step === 1 && (setting.length || offered.size)) await update()
    return next()
  })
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
    if (!picked) return
    // The choice of a tool whose extension is not in this window stays as it was.
    const absent = setting.filter(entry => !items.some(({ label }) => isChosen([entry], label)))
    const names = [...absent, ...picked.map(({ label }) => label)]
    await vscode.workspace.getConfiguration().update(SETTING, names, vscode.ConfigurationTarget.Global)
  })
}

function readSetting(): string[] {
  return [vscode.workspace.getConfiguration().get<unknown>(SETTING)].flat().filter(isName)
}

function isChosen(setting: readonly string[], name: string): boolean {
  return setting.some(entry => (entry.endsWith('*') ? name.startsWith(entry.slice(0, -1)) : name === entry))
}

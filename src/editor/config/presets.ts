/** The command that chooses an agent preset: for the session in view, or for a new one. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/service.ts'
import type {} from '../../boot/service.ts'
import type {} from '../../orchestration/presets/service.ts'
import { defined } from '../../base/json.ts'
import type {} from '../panel/service.ts'
import { sessionIdOf } from '../service.ts'
import { worded } from '../word.ts'

export const name = 'editor-presets'
export const inject = ['app', 'editor', 'agents', 'agentPresets']

export function apply(ctx: Context): void {
  ctx.editor.command(ctx, 'reins.selectPreset', (target: unknown) =>
    selectPreset(ctx, sessionIdOf(target) ?? ctx.get('panels')?.current),
  )
}

async function selectPreset(ctx: Context, sessionId: string | undefined): Promise<void> {
  const agent = sessionId === undefined ? undefined : (await ctx.agents.open(sessionId)).agent
  const current = agent && ctx.agentPresets.current(agent.session)
  const items = (await ctx.agentPresets.list()).map(({ id, name, description, broken }) => ({
    id,
    label: broken ? `$(warning) ${name}` : worded(name),
    description: id === current ? vscode.l10n.t('current') : '',
    detail: broken ?? worded(description),
  }))
  const placeHolder = agent
    ? vscode.l10n.t('Select the agent preset of this session')
    : vscode.l10n.t('Select an agent preset to start a session with')
  const choice = await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true })
  if (!choice) return
  if (agent) return ctx.agentPresets.select(agent, choice.id)
  const started = await ctx.agents.create({ meta: defined({ cwd: ctx.app.roots()[0], agentPreset: choice.id }) })
  await vscode.commands.executeCommand('reins.openSession', started.agent.id)
}

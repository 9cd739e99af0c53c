/** Permissions in the editor: the settings, the two commands, and the question whether to trust what a repository declares. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/events.ts'
import { PERMISSION_PRESETS, type PermissionPreset } from '../../policy/permissions/service.ts'
import { defined } from '../../base/json.ts'
import type {} from '../panel/service.ts'
import { sessionIdOf } from '../service.ts'
import { askTrust } from './trust.ts'
import { managePermissions, pickPreset } from './pickers.ts'

export const name = 'editor-permissions'
export const inject = ['editor', 'agents', 'permissionPresets', 'allowRules', 'trust']

export function apply(ctx: Context): void {
  const { editor, permissionPresets } = ctx
  /** Chosen before there was a session to choose it for. It is not kept as a default. */
  let forNextSession: PermissionPreset | undefined
  const configure = (): void => {
    // Only what the user has set: the manifest's default must not hide the row's configuration.
    const chosen = (key: string): unknown =>
      vscode.workspace.getConfiguration('reins.permissions').inspect(key)?.globalValue
    const ask = chosen('askBeforeEdits')
    const preset = forNextSession ?? PERMISSION_PRESETS.find(({ id }) => id === chosen('default'))?.id
    permissionPresets.configure(
      defined({ default: preset, askBeforeEdits: typeof ask === 'boolean' ? ask : undefined }),
    )
  }
  configure()
  editor.own(
    ctx,
    vscode.workspace.onDidChangeConfiguration(event => {
      if (event.affectsConfiguration('reins.permissions')) configure()
    }),
  )
  ctx.on('agent/setup', async ({ agent, source }) => {
    const preset = forNextSession
    if (!preset || source !== 'startup' || agent.session.header.parentSession) return
    forNextSession = undefined
    configure()
    await permissionPresets.set(agent, preset)
  })

  editor.command(ctx, 'reins.selectPermissions', async (target: unknown, chosen: unknown) => {
    const sessionId = sessionIdOf(target) ?? ctx.get('panels')?.current
    const agent = sessionId === undefined ? undefined : (await ctx.agents.open(sessionId)).agent
    const current = agent ? permissionPresets.get(agent.session) : permissionPresets.default
    const preset = PERMISSION_PRESETS.find(({ id }) => id === chosen)?.id ?? (await pickPreset(current, Boolean(agent)))
    if (!preset) return
    if (agent) return permissionPresets.set(agent, preset)
    forNextSession = preset
    configure()
  })
  editor.command(ctx, 'reins.managePermissions', () => managePermissions(ctx))
  ctx.on('trust/request', askTrust)
}

/** The `panel` row: `ctx.panels` and the commands that open, stop and move sessions. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { isName, isUint } from '../../base/json.ts'
import { toBlocks } from '../../session/messages.ts'
import { isLostItem, sessionIdOf } from '../service.ts'
import { PanelManager } from './panels.ts'
import { chooseAndStop, stop } from './stop.ts'
import { provideTexts } from './texts.ts'

export const name = 'panel'
export const inject = [
  'app',
  'editor',
  'agents',
  'sessions',
  'sessionPersistence',
  'storageDomain',
  'userQuestions',
  'commands',
  'agentDefaultModel',
  'llm',
  'credentials',
  'modelSettings',
  'fs',
]

export function apply(ctx: Context): void {
  const { editor } = ctx
  const panels = new PanelManager(ctx)
  ctx.provide('panels', panels)
  editor.own(ctx, ...provideTexts())

  editor.command(ctx, 'reins.startSession', async () => {
    await panels.open(undefined)
  })
  editor.command(ctx, 'reins.openSession', async (target: unknown, seq: unknown, query: unknown) => {
    const { view } = await panels.open(sessionIdOf(target))
    if (isUint(seq)) await view.reveal(seq, isName(query) ? query : undefined)
  })
  editor.command(ctx, 'reins.openArchivedSession', async (id: unknown) => {
    if (isName(id)) await panels.openArchived(id)
  })
  editor.command(ctx, 'reins.stop', (...args: unknown[]) =>
    isLostItem(args) ? chooseAndStop(ctx) : stop(ctx, sessionIdOf(args[0])),
  )
  editor.command(ctx, 'reins.findInSession', () => panels.cue({ kind: 'find' }))
  editor.command(ctx, 'reins.showTrajectory', async (target: unknown) => {
    if (sessionIdOf(target)) await panels.open(sessionIdOf(target))
    await panels.cue({ kind: 'trajectory' })
  })
  editor.command(ctx, 'reins.moveToSidebar', () => panels.move('sidebar'))
  editor.command(ctx, 'reins.moveToEditor', () => panels.move('editor'))
  editor.command(ctx, 'reins.playDemo', () => playDemo(ctx, panels))
}

async function playDemo(ctx: Context, panels: PanelManager): Promise<void> {
  const { prepareDemo } = await import('../../llm/replay/demo.ts')
  const { cwd, prompt } = await prepareDemo(ctx.app.installDir, ctx.app.roots())
  const panel = await panels.open(undefined)
  const { conversation } = panel.view
  const agent = await conversation.open(cwd)
  await ctx.sessions.write(agent.session, () =>
    agent.session.append('reins/model', { provider: 'replay', model: 'demo' }),
  )
  await conversation.send(toBlocks(prompt))
  void agent.whenIdle().then(async () => {
    if (!panel.visible) return
    const options = { viewColumn: panel.columnBeside, preserveFocus: true }
    await vscode.commands.executeCommand('reins.openChangedFile', join(cwd, 'src', 'cart.js'), options)
  })
}

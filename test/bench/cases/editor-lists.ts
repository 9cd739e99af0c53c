/** A case for each command that shows a list, a box or a file of settings. A list is timed until the window has its rows. */
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { mock } from 'node:test'
import * as vscode from 'vscode'
import { until } from '../../host/harness.ts'
import { accepting, command, inClearWindow, opensTab } from './editor-command.ts'
import { times } from './inputs.ts'
import type { Cases, Rig } from './rig.ts'

const { executeCommand } = vscode.commands

/** The API does not tell when a list is on show, so the calls that show one are watched. Each extension has its own copy of the API. */
const asks =
  (name: string, args = (_rig: Rig): unknown[] => []) =>
  async (rig: Rig) => {
    const { window } = createRequire(join(rig.ctx.app.installDir, 'dist', 'extension.js'))('vscode') as typeof vscode
    const [picks, boxes, pickers] = (['showQuickPick', 'showInputBox', 'createQuickPick'] as const).map(
      call => mock.method(window, call).mock,
    )
    const isFilled = ({ result }) => result.items.length && !result.busy
    let ended: Thenable<unknown>
    await rig
      .timed(async () => {
        ended = executeCommand(`reins.${name}`, ...args(rig))
        await until(
          () => picks.calls[0]?.arguments[0] ?? (boxes.calls.length || pickers.calls.some(isFilled)),
          10_000,
          1,
        )
        await executeCommand('setContext', 'bench', name)
      })
      .finally(() => mock.reset())
    await executeCommand('workbench.action.closeQuickOpen')
    await ended
  }
const ofSession = ({ agent }: Rig) => [agent.id]
const groups = (name: string, on: boolean) => async (rig: Rig) => {
  await executeCommand('reins.sessions.focus')
  await executeCommand(on ? 'reins.showSessionsFlat' : 'reins.showSessionsGrouped')
  await command(rig, name, [], () => vscode.workspace.getConfiguration().get('reins.sessions.groupByFolder') === on)
}

export const LIST_CASES: Cases = {
  'reins.searchSessions: 20 sessions': asks('searchSessions'),
  'reins.renameSession': asks('renameSession', ofSession),
  'reins.showSessionsFlat': groups('showSessionsFlat', false),
  'reins.showSessionsGrouped': groups('showSessionsGrouped', true),
  'reins.selectModel': asks('selectModel', ofSession),
  'reins.selectEffort': asks('selectEffort', ofSession),
  'reins.selectPreset': asks('selectPreset', ofSession),
  'reins.selectPermissions': asks('selectPermissions', ofSession),
  'reins.managePermissions: 10 rules': async (rig, run) => {
    if (!run)
      await rig.ctx.allowRules.add(
        times(10 * rig.scale, at => ({ rule: { kind: 'host', name: `host${at}.invalid` }, workspace: rig.cwd })),
      )
    await asks('managePermissions')(rig)
  },
  'reins.selectExtensionTools': asks('selectExtensionTools'),
  'reins.showMcpServers': asks('showMcpServers'),
  'reins.setApiKey': asks('setApiKey'),
  'reins.removeApiKey': asks('removeApiKey'),
  'reins.openModelSettings': inClearWindow(opensTab('openModelSettings', /^models\.yaml/)),
  'reins.editConfiguration': inClearWindow(rig => accepting(opensTab('editConfiguration', /^cordis\.patch/)(rig))),
  'reins.showLog': async rig => {
    const isShown = () => vscode.window.visibleTextEditors.some(({ document }) => document.uri.scheme === 'output')
    await command(rig, 'showLog', [], isShown)
    await executeCommand('workbench.action.closePanel')
    await until(() => !isShown())
  },
}

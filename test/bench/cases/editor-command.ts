/** Ways to run a command of the editor and time it. */
import { setTimeout } from 'node:timers/promises'
import * as vscode from 'vscode'
import { tabLabels } from '../../host/files-support.ts'
import { until } from '../../host/harness.ts'
import type { Cases, Rig } from './rig.ts'

const { executeCommand } = vscode.commands

/** Until the window has taken in what the command sent. Commands show their errors rather than throw them, so `done` has to hold. */
export async function command(rig: Rig, name: string, args: unknown[], done: () => unknown) {
  await rig.timed(async () => {
    await executeCommand(`reins.${name}`, ...args)
    await until(done, 10_000, 2)
    await executeCommand('setContext', 'bench', name)
  })
}

/** Takes the first answer to whatever is asked. */
export async function accepting(work: Promise<unknown>) {
  const ended = work.then(() => true)
  while (!(await Promise.race([ended, setTimeout(20)])))
    await executeCommand('workbench.action.acceptSelectedQuickOpenItem')
}

export async function clear({ ctx }: Rig) {
  await executeCommand('workbench.action.closeAllEditors')
  await ctx.review.keep({})
}

export const opensTab =
  (name: string, label: RegExp, args = (_rig: Rig): unknown[] => []) =>
  (rig: Rig) =>
    command(rig, name, args(rig), () => tabLabels().some(tab => label.test(tab)))
export const inClearWindow =
  (body: Cases[string]): Cases[string] =>
  async (rig, run) => (await clear(rig), body(rig, run))

/** The setting that names the tools of other extensions. */
import * as vscode from 'vscode'
import { isName } from '../../base/json.ts'

export const SETTING = 'reins.extensionTools'

export function readSetting(): string[] {
  return [vscode.workspace.getConfiguration().get<unknown>(SETTING)].flat().filter(isName)
}

export function isChosen(setting: readonly string[], name: string): boolean {
  return setting.some(entry => (entry.endsWith('*') ? name.startsWith(entry.slice(0, -1)) : name === entry))
}

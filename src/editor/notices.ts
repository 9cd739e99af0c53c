/** Shows text in VS Code's own notifications, dialogs and pickers, where a file's name or a server's words must stay text. */
import * as vscode from 'vscode'
import { wordingOf } from '../base/errors.ts'
import { clipped } from '../base/text.ts'
import { worded } from './word.ts'

/** Notifications and input boxes turn Markdown links into real ones, which can run commands. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (')
}

/** For an item of a picker, which would draw `$(name)` as an icon. */
export function plainLine(text: string, limit = Infinity): string {
  return clipped(text.trim().replace(/\s+/g, ' '), limit).replace(/\$\([\w~-]+\)/g, '\\$&')
}

type Notify = (text: string, ...choices: string[]) => Promise<string | undefined>

/** Each resolves to the choice that the user made, if any. */
export const inform: Notify = async (text, ...choices) =>
  vscode.window.showInformationMessage(withoutLinks(text), ...choices)
export const warn: Notify = async (text, ...choices) => vscode.window.showWarningMessage(withoutLinks(text), ...choices)
/** Stays up until it is answered. */
export const alert: Notify = async (text, ...choices) => vscode.window.showErrorMessage(withoutLinks(text), ...choices)

export function showFailure(error: unknown): void {
  void alert(`Reins: ${worded(wordingOf(error))}`)
}

/** A modal dialog. With no choices it only informs. */
export async function dialog(text: string, detail: string, ...choices: string[]): Promise<string | undefined> {
  return choices.length
    ? vscode.window.showWarningMessage(text, { modal: true, detail }, ...choices)
    : vscode.window.showInformationMessage(text, { modal: true, detail })
}

/** Shows a picker until the user accepts an item or leaves it, and then disposes of it. */
export function chosenFrom<Item extends vscode.QuickPickItem>(
  picker: vscode.QuickPick<Item>,
): Promise<Item | undefined> {
  const chosen = Promise.withResolvers<Item | undefined>()
  picker.onDidAccept(() => {
    chosen.resolve(picker.selectedItems[0])
  })
  picker.onDidHide(() => {
    chosen.resolve(undefined)
  })
  picker.show()
  return chosen.promise.finally(() => {
    picker.dispose()
  })
}

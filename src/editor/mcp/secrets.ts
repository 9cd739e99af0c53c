/** Asks for the values that a server's configuration leaves to the user, and keeps them in SecretStorage, apart for each file. */
import pLimit from 'p-limit'
import * as vscode from 'vscode'
import type { ServerInput } from '../../integrations/mcp/service.ts'
import { withoutLinks } from '../notices.ts'

const oneAtATime = pLimit(1)

const keyOf = (source: string): string => `mcp-inputs ${source}`

/** One at a time: a second box would close the first, and may ask for the same value. */
export function answerInput({ secrets }: vscode.ExtensionContext, input: ServerInput): Promise<string> {
  return oneAtATime(async () => {
    const saved = new Map(JSON.parse((await secrets.get(keyOf(input.source))) ?? '[]') as [string, string][])
    const value = saved.get(input.id) ?? (await ask(input))
    if (value === undefined)
      throw new Error(vscode.l10n.t('It needs the input "{0}". Restart it to be asked again.', input.id))
    if (!saved.has(input.id)) await secrets.store(keyOf(input.source), JSON.stringify([...saved.set(input.id, value)]))
    return value
  })
}

export async function hasInputs({ secrets }: vscode.ExtensionContext, source: string): Promise<boolean> {
  return (await secrets.get(keyOf(source))) !== undefined
}

export async function forgetInputs({ secrets }: vscode.ExtensionContext, source: string): Promise<void> {
  await secrets.delete(keyOf(source))
}

function ask(input: ServerInput): Thenable<string | undefined> {
  const { server, id, description = id, password = false, default: value = '', options } = input
  const common = { title: vscode.l10n.t('MCP server {0}', server), ignoreFocusOut: true }
  return options
    ? vscode.window.showQuickPick(options, { ...common, placeHolder: description })
    : vscode.window.showInputBox({ ...common, prompt: withoutLinks(description), password, value })
}

/** Read-only documents for text that is too long for the panel. Each lives until it is closed. */
import { basename } from 'node:path'
import * as vscode from 'vscode'
import { newId } from '../../session/messages.ts'

const SCHEME = 'reins-text'
const texts = new Map<string, string>()

export function provideTexts(): vscode.Disposable[] {
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => texts.get(query),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === SCHEME) texts.delete(uri.query)
    }),
  ]
}

export function textUri(name: string, text: string): vscode.Uri {
  const query = newId()
  texts.set(query, text)
  return vscode.Uri.from({ scheme: SCHEME, path: `/${basename(name)}`, query })
}

export async function showText(name: string, text: string, viewColumn: vscode.ViewColumn): Promise<void> {
  await vscode.window.showTextDocument(textUri(name, text), { viewColumn })
}

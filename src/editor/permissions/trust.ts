/** Shows the user exactly what a repository declares, and asks whether to start it. */
import { basename } from 'node:path'
import pLimit from 'p-limit'
import * as vscode from 'vscode'
import type { Declaration } from '../../policy/trust/service.ts'
import { newId } from '../../session/messages.ts'
import { alert } from '../notices.ts'

const oneAtATime = pLimit(1)

export function askTrust(declaration: Declaration): Promise<boolean> {
  return oneAtATime(() => ask(declaration))
}

async function ask({ kind, source, content }: Declaration): Promise<boolean> {
  const accept = vscode.l10n.t('Accept')
  const question = vscode.l10n.t(
    'Start the {0} that {1} declares? They run with your full rights.',
    kind,
    vscode.workspace.asRelativePath(source),
  )
  // The text that was read, not the file, which may have changed since. A dialog would drop its indentation, and take a stray Enter for consent.
  const scheme = `reins-declared-${newId().slice(0, 8)}`
  const provider = vscode.workspace.registerTextDocumentContentProvider(scheme, {
    provideTextDocumentContent: () => content,
  })
  try {
    await vscode.window.showTextDocument(vscode.Uri.from({ scheme, path: `/${basename(source)}` }), {
      preview: false,
      preserveFocus: true,
    })
    return (await alert(question, accept, vscode.l10n.t('Not now'))) === accept
  } finally {
    provider.dispose()
    await vscode.window.tabGroups.close(
      vscode.window.tabGroups.all
        .flatMap(({ tabs }) => tabs)
        .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.scheme === scheme),
    )
  }
}

/** Opens the configuration in an editor: the composed rows to read, or a patch file to change. */
import * as vscode from 'vscode'
import { openOrStart } from '../starter-file.ts'

const SCHEME = 'reins-configuration'
const NEW_PATCH_FILE = `# Changes to the rows that "Reins: Show configuration" lists. They apply when you save.
# Put entries like this one in place of the [] below:
#
# - id: tool-todo
#   disabled: true
[]
`

const changed = new vscode.EventEmitter<vscode.Uri>()
let shown: string | undefined

export async function showRows(extension: vscode.ExtensionContext, text: string): Promise<void> {
  if (shown === undefined) {
    const provider = { onDidChange: changed.event, provideTextDocumentContent: (): string | undefined => shown }
    extension.subscriptions.push(changed, vscode.workspace.registerTextDocumentContentProvider(SCHEME, provider))
  }
  const uri = vscode.Uri.from({ scheme: SCHEME, path: '/Reins configuration.yml' })
  shown = text
  changed.fire(uri)
  await vscode.window.showTextDocument(uri)
}

export async function openPatchFile(ofProfile: string, ofHome: string): Promise<void> {
  const choice = await vscode.window.showQuickPick(
    [
      { label: vscode.l10n.t('For the editor and the terminal'), detail: ofHome },
      { label: vscode.l10n.t('For the editor only'), detail: ofProfile },
    ],
    { placeHolder: vscode.l10n.t('Which configuration do you want to change?') },
  )
  if (choice) await openOrStart(choice.detail, NEW_PATCH_FILE)
}

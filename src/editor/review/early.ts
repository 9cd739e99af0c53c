/** What review needs before Reins has loaded. It loads Reins only where changes were pending when the window closed. */
import * as vscode from 'vscode'
import type { EarlyHost } from '../service.ts'
import { baselineFiles } from './baseline-files.ts'
import { BASELINE_SCHEME, HAS_PENDING } from './names.ts'

export function restoreReview(host: EarlyHost): void {
  const { subscriptions, workspaceState } = host.extension
  // A `reins` in a terminal needs to hear of these too, so they do not wait for Reins to load here.
  const note = (uris: readonly vscode.Uri[]): void =>
    void import('./user-writes.ts').then(({ noteUserWrites }) => {
      noteUserWrites(uris)
    })
  const baselines = baselineFiles(async uri => (await import('./diffs.ts')).baselineText(await host.product(), uri))
  subscriptions.push(
    vscode.workspace.onWillSaveTextDocument(({ document }) => {
      note([document.uri])
    }),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      note([uri])
    }),
    vscode.workspace.onDidSaveNotebookDocument(({ uri }) => {
      note([uri])
    }),
    vscode.workspace.onDidCreateFiles(({ files }) => {
      note(files)
    }),
    vscode.workspace.onDidDeleteFiles(({ files }) => {
      note(files)
    }),
    vscode.workspace.onDidRenameFiles(({ files }) => {
      note(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))
    }),
    // Here, for a diff that the window restores.
    vscode.workspace.registerFileSystemProvider(BASELINE_SCHEME, baselines, {
      isReadonly: true,
      isCaseSensitive: true,
    }),
  )
  // A failure to start is logged, and shown when a command is next used.
  if (workspaceState.get(HAS_PENDING)) host.product().catch(() => undefined)
}

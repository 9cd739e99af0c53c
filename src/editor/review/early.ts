/** What review needs before Reins has loaded. It loads Reins only where changes were pending when the window closed. */
import * as vscode from 'vscode'
import type { EarlyHost } from '../service.ts'
import { BASELINE_SCHEME, baselineFiles } from './baseline-files.ts'

/** The key in the workspace state that is true while review has something to restore. */
export const HAS_PENDING = 'review.hasPending'

/** Tells any running command, also that of a `reins` in a terminal, which files the user has written meanwhile. */
async function noteUserWrites(uris: readonly vscode.Uri[]): Promise<void> {
  const [{ resolveHome }, { noteWrites }] = await Promise.all([
    import('../../boot/home.ts'),
    import('../../review/commands/journal.ts'),
  ])
  const paths = uris.filter(({ scheme }) => scheme === 'file').map(({ fsPath }) => fsPath)
  noteWrites(resolveHome(process.env, vscode.workspace.getConfiguration('reins').get('home')), paths)
}

export function restoreReview(host: EarlyHost): void {
  const { subscriptions, workspaceState } = host.extension
  const baselines = baselineFiles(async uri => (await import('./diffs.ts')).baselineText(await host.product(), uri))
  subscriptions.push(
    vscode.workspace.onWillSaveTextDocument(({ document }) => void noteUserWrites([document.uri])),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => void noteUserWrites([uri])),
    vscode.workspace.onDidSaveNotebookDocument(({ uri }) => void noteUserWrites([uri])),
    vscode.workspace.onDidCreateFiles(({ files }) => void noteUserWrites(files)),
    vscode.workspace.onDidDeleteFiles(({ files }) => void noteUserWrites(files)),
    vscode.workspace.onDidRenameFiles(
      ({ files }) => void noteUserWrites(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri])),
    ),
    // Here, for a diff that the window restores.
    vscode.workspace.registerFileSystemProvider(BASELINE_SCHEME, baselines, {
      isReadonly: true,
      isCaseSensitive: true,
    }),
  )
  // A failure to start is logged, and shown when a command is next used.
  if (workspaceState.get(HAS_PENDING)) host.product().catch(() => undefined)
}

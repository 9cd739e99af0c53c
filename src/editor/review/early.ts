/** What review needs before Reins has loaded. It loads Reins only where changes were pending when the window closed. */
import * as vscode from 'vscode'
import type { EarlyHost } from '../service.ts'
import { BASELINE_SCHEME, baselineFiles } from './baseline-files.ts'
import { followUserWrites } from './user-writes.ts'

/** The key in the workspace state that is true while review has something to restore. */
export const HAS_PENDING = 'review.hasPending'
/** The key in the workspace state of the comments that wait to be sent. */
export const UNSENT_COMMENTS = 'review.unsentComments'

export function restoreReview(host: EarlyHost): void {
  const { subscriptions, workspaceState } = host.extension
  const baselines = baselineFiles(async uri => (await import('./diffs.ts')).baselineText(await host.product(), uri))
  subscriptions.push(
    followUserWrites(),
    // Here, for a diff that the window restores.
    vscode.workspace.registerFileSystemProvider(BASELINE_SCHEME, baselines, {
      isReadonly: true,
      isCaseSensitive: true,
    }),
  )
  // A failure to start is logged, and shown when a command is next used.
  if (workspaceState.get(HAS_PENDING) || workspaceState.get(UNSENT_COMMENTS)) host.product().catch(() => undefined)
}

/** The short texts that several parts of review show. */
import * as vscode from 'vscode'
import type { LineCounts } from '../../review/events.ts'
import type { PendingFile } from '../../review/service.ts'
import { countChanges } from './changes.ts'

export const shownPath = (path: string): string => vscode.workspace.asRelativePath(vscode.Uri.file(path))

export function countsLabel({ added, removed }: LineCounts): string {
  return [added && `+${added}`, removed && `−${removed}`].filter(Boolean).join(' ')
}

export function filesLabel(count: number): string {
  return count === 1 ? vscode.l10n.t('1 file') : vscode.l10n.t('{0} files', count)
}

export function changesLabel(files: readonly PendingFile[]): string {
  const count = countChanges(files)
  return count === 1 ? vscode.l10n.t('1 change') : vscode.l10n.t('{0} changes', count)
}

export function statusLabel({ status, movedFrom, diskOnly }: PendingFile): string {
  if (diskOnly) return vscode.l10n.t('Changed on disk, beneath your unsaved text')
  if (movedFrom !== undefined) return vscode.l10n.t('Moved from {0}', shownPath(movedFrom))
  return {
    created: vscode.l10n.t('New file'),
    deleted: vscode.l10n.t('Deleted file'),
    modified: vscode.l10n.t('Changed file'),
  }[status]
}

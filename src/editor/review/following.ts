/** Tells review when the user, or any other program, may have changed a file that it tracks. */
import * as vscode from 'vscode'
import type { Review } from '../../review/service.ts'

const QUIET_MS = 150
/** A rename that fails has no event for its end. */
const RENAME_MS = 10_000

/** `refresh` is called once for a burst of changes. */
export function followFiles(
  isTracked: (path: string) => boolean,
  review: Pick<Review, 'refresh' | 'moved'>,
  warn: (error: unknown) => void,
): vscode.Disposable {
  const waiting = new Set<string>()
  let timer: NodeJS.Timeout | undefined
  let renamingUntil = 0
  const flush = (): void => {
    // In the middle of a rename the file would look deleted, which ends its review.
    if (Date.now() < renamingUntil) return void timer?.refresh()
    timer = undefined
    for (const path of waiting) review.refresh(path).catch(warn)
    waiting.clear()
  }
  const touched = ({ scheme, fsPath }: vscode.Uri): void => {
    if (scheme !== 'file' || !isTracked(fsPath)) return
    waiting.add(fsPath)
    timer ??= setTimeout(flush, QUIET_MS)
  }
  const watcher = vscode.workspace.createFileSystemWatcher('**/*')
  return vscode.Disposable.from(
    watcher,
    watcher.onDidChange(touched),
    watcher.onDidCreate(touched),
    watcher.onDidDelete(touched),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      touched(document.uri)
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      touched(uri)
    }),
    vscode.workspace.onDidOpenTextDocument(({ uri, isDirty }) => {
      if (isDirty) touched(uri)
    }),
    vscode.workspace.onWillRenameFiles(() => {
      renamingUntil = Date.now() + RENAME_MS
    }),
    vscode.workspace.onDidRenameFiles(({ files }) => {
      renamingUntil = 0
      for (const { oldUri, newUri } of files) review.moved(oldUri.fsPath, newUri.fsPath).catch(warn)
    }),
    {
      dispose: () => {
        clearTimeout(timer)
      },
    },
  )
}

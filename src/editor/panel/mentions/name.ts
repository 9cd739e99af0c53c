/** How a file is named to the model. */
import * as vscode from 'vscode'

/** Tools read a relative path in the session's folder, so a file in any other has its whole path. */
export function nameIn(cwd: string | undefined, uri: vscode.Uri): string {
  return uri.scheme === 'file' && vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath !== cwd
    ? uri.fsPath
    : vscode.workspace.asRelativePath(uri, false)
}

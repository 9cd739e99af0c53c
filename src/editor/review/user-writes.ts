/** Tells any command that a session is running which files the user has written meanwhile. */
import * as vscode from 'vscode'
import { resolveHome } from '../../boot/home.ts'
import { noteWrites } from '../../review/commands/journal.ts'

export async function noteUserWrites(uris: readonly vscode.Uri[]): Promise<void> {
  const paths = uris.filter(({ scheme }) => scheme === 'file').map(({ fsPath }) => fsPath)
  if (paths.length)
    await noteWrites(resolveHome(process.env, vscode.workspace.getConfiguration('reins').get('home')), paths)
}

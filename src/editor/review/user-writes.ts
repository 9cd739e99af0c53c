/** Tells any command that a session is running which files the user has written meanwhile. */
import * as vscode from 'vscode'
import { resolveHome } from '../../boot/home.ts'
import { noteWrites } from '../../review/commands/journal.ts'

export function noteUserWrites(uris: readonly vscode.Uri[]): void {
  const paths = uris.filter(({ scheme }) => scheme === 'file').map(({ fsPath }) => fsPath)
  noteWrites(resolveHome(process.env, vscode.workspace.getConfiguration('reins').get('home')), paths)
}

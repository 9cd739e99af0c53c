/** Opens a file of the user's settings, which starts as an example if they have none yet. */
import { mkdir, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import * as vscode from 'vscode'
import { codeOf } from '../base/errors.ts'

export async function openOrStart(path: string, example: string): Promise<vscode.TextEditor> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  await writeFile(path, example, { flag: 'wx', mode: 0o600 }).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error
  })
  return vscode.window.showTextDocument(vscode.Uri.file(path))
}

/** What the host cases of the file and language tools share. */
import { mkdtempSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import * as vscode from 'vscode'
import { toolsOf } from '../capabilities/fs/calls.ts'
import { writeFiles, type Files } from '../support/scratch.ts'
import { cleanUp, roots, startSession } from './harness.ts'

/** A session that works in a new folder of a workspace root. Its editors are closed when the case ends. */
export async function inFolder(files: Files, root = roots()[0]) {
  const dir = mkdtempSync(join(root, 'case-'))
  writeFiles(dir, files)
  const app = await startSession([])
  const tools = toolsOf(app)
  const at = (name: string) => join(dir, name)
  cleanUp(async () => {
    await vscode.workspace.saveAll()
    await vscode.commands.executeCommand('workbench.action.closeAllEditors')
  })
  return {
    ...app,
    ...tools,
    dir,
    at,
    disk: (name: string) => readFileSync(at(name), 'utf8'),
    /** Takes the folder out of the paths in a result. */
    local: ({ text }: { text: string }) => text.replaceAll(`${dir}/`, '').replaceAll(`${basename(dir)}/`, ''),
    /** Opens the file and types at its start, as a user with auto save off would. */
    async type(name: string, text: string) {
      const settings = vscode.workspace.getConfiguration('files')
      if (settings.get('autoSave') !== 'off') {
        await settings.update('autoSave', 'off', vscode.ConfigurationTarget.Global)
        cleanUp(() => settings.update('autoSave', undefined, vscode.ConfigurationTarget.Global))
      }
      const editor = await vscode.window.showTextDocument(vscode.Uri.file(at(name)), { preview: false })
      await editor.edit(edit => edit.insert(new vscode.Position(0, 0), text))
      return editor
    },
  }
}

export const tabLabels = () => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ label }) => label))

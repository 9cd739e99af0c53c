/** Notes what the user does to files, so that no command or rewind takes it for the agent's. It works before Reins has loaded. */
import * as vscode from 'vscode'

export function followUserWrites(): vscode.Disposable {
  const { workspace } = vscode
  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument(({ document }) => void noteUserWrites([document.uri])),
    workspace.onDidSaveTextDocument(({ uri }) => void noteUserWrites([uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => void noteUserWrites([uri])),
    workspace.onDidCreateFiles(({ files }) => void noteUserWrites(files)),
    workspace.onDidDeleteFiles(({ files }) => void noteUserWrites(files)),
    workspace.onDidRenameFiles(event => void noteUserRenames(event)),
  )
}

/** Tells any running command, also that of a `reins` in a terminal, which files the user has written meanwhile. */
async function noteUserWrites(uris: readonly vscode.Uri[]): Promise<void> {
  const [home, { noteWrites }] = await Promise.all([findHome(), import('../../review/commands/journal.ts')])
  const paths = uris.filter(isFile).map(({ fsPath }) => fsPath)
  noteWrites(home, paths)
}

async function noteUserRenames({ files }: vscode.FileRenameEvent): Promise<void> {
  await noteUserWrites(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))
  const [home, { noteRenames }] = await Promise.all([findHome(), import('../../review/renames.ts')])
  const local = files.filter(({ oldUri, newUri }) => isFile(oldUri) && isFile(newUri))
  const renames = local.map(({ oldUri, newUri }) => ({ from: oldUri.fsPath, to: newUri.fsPath }))
  noteRenames(home, renames)
}

async function findHome(): Promise<string> {
  const { resolveHome } = await import('../../boot/home.ts')
  return resolveHome(process.env, vscode.workspace.getConfiguration('reins').get('home'))
}

function isFile({ scheme }: vscode.Uri): boolean {
  return scheme === 'file'
}

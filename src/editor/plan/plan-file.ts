/** A session's plan as a file that the user can edit. Like any file, it keeps its text through a reload, saved or not. */
import * as vscode from 'vscode'
import { toLf } from '../../capabilities/fs/endings.ts'
import { tabsOf } from '../tabs.ts'

export class PlanFile {
  readonly uri: vscode.Uri
  private readonly folder: vscode.Uri
  /** What the agent proposed, by which the user's edits are known. */
  private readonly proposal: vscode.Uri

  constructor({ storageUri, globalStorageUri }: vscode.ExtensionContext, sessionId: string) {
    const storage = vscode.Uri.file((storageUri ?? globalStorageUri).fsPath)
    this.folder = vscode.Uri.joinPath(storage, 'plans', encodeURIComponent(sessionId))
    this.uri = vscode.Uri.joinPath(this.folder, 'Plan.md')
    this.proposal = vscode.Uri.joinPath(this.folder, 'proposal')
  }

  /** Gives the file's text: `plan`, unless it holds edits that were never answered with. */
  async propose(plan: string): Promise<string> {
    const earlier = await vscode.workspace.fs.readFile(this.proposal).then(decode, () => undefined)
    const text = await this.read()
    const isEdited = earlier !== undefined && text !== undefined && !isSameText(text, earlier)
    await vscode.workspace.fs.writeFile(this.proposal, Buffer.from(plan))
    if (isEdited) return text
    await this.write(plan)
    return plan
  }

  async write(text: string): Promise<void> {
    const document = await this.open()
    if (!document) return vscode.workspace.fs.writeFile(this.uri, Buffer.from(text))
    const edit = new vscode.WorkspaceEdit()
    edit.replace(this.uri, new vscode.Range(0, 0, document.lineCount, 0), text)
    await vscode.workspace.applyEdit(edit)
  }

  async remove(): Promise<void> {
    const document = await this.open()
    // An unsaved tab would ask before it closes.
    if (document?.isDirty) await document.save()
    await vscode.window.tabGroups.close(tabsOf(this.uri), true)
    await vscode.workspace.fs.delete(this.folder, { recursive: true })
  }

  private async read(): Promise<string | undefined> {
    return (await this.open())?.getText()
  }

  /** The editor may still hold the document of a file that is gone. */
  private async open(): Promise<vscode.TextDocument | undefined> {
    const stat = await vscode.workspace.fs.stat(this.uri).then(undefined, () => undefined)
    return stat && vscode.workspace.openTextDocument(this.uri)
  }
}

export function isSameText(a: string, b: string): boolean {
  return toLf(a).trim() === toLf(b).trim()
}

const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes)

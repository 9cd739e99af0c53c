/** Which text editor has the keyboard. VS Code does not say: its active editor stays active while the user is in the sidebar. */
import * as vscode from 'vscode'

const BY_USER = new Set<vscode.TextEditorSelectionChangeKind | undefined>([
  vscode.TextEditorSelectionChangeKind.Keyboard,
  vscode.TextEditorSelectionChangeKind.Mouse,
])

export class Focus implements vscode.Disposable {
  private isInSidebar = false
  /** The one that was active when the user went to the sidebar. */
  private left: vscode.TextDocument | undefined
  private readonly listener = vscode.Disposable.from(
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (BY_USER.has(kind)) this.isInSidebar = false
    }),
    vscode.window.onDidChangeActiveTextEditor(editor => {
      if (editor && editor.document !== this.left) this.isInSidebar = false
    }),
  )

  get editor(): vscode.TextEditor | undefined {
    return this.isInSidebar ? undefined : vscode.window.activeTextEditor
  }

  enterSidebar(): void {
    this.isInSidebar = true
    this.left = vscode.window.activeTextEditor?.document
  }

  dispose(): void {
    this.listener.dispose()
  }
}

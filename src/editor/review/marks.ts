/** Pending hunks in an ordinary editor: tinted lines, and a sign of what they replaced. */
import * as vscode from 'vscode'
import type { PendingHunk, Review } from '../../review/service.ts'
import { hunksOf, rangeOf } from './changes.ts'

const INLINE_CHARS = 80
const HOVER_LINES = 40

const color = (id: string): vscode.ThemeColor => new vscode.ThemeColor(id)

export class Marks implements vscode.Disposable {
  private readonly review: Review
  private readonly added = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: color('diffEditor.insertedLineBackground'),
    overviewRulerColor: color('editorOverviewRuler.addedForeground'),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  })

  private readonly removedAbove = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderWidth: '1px 0 0',
    borderStyle: 'solid',
    borderColor: color('editorGutter.deletedBackground'),
    overviewRulerColor: color('editorOverviewRuler.deletedForeground'),
    overviewRulerLane: vscode.OverviewRulerLane.Center,
  })

  private readonly removedText = vscode.window.createTextEditorDecorationType({
    after: {
      margin: '0 0 0 3ch',
      color: color('descriptionForeground'),
      backgroundColor: color('diffEditor.removedLineBackground'),
    },
  })

  /** A diff colours its lines by itself, but only once it has waited for typing to pause. */
  private readonly edge = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderWidth: '0 0 0 2px',
    borderStyle: 'solid',
    borderColor: color('editorGutter.addedBackground'),
  })

  private readonly disposables: vscode.Disposable[]
  private readonly painted = new WeakSet<vscode.TextEditor>()

  constructor(review: Review) {
    this.review = review
    this.disposables = [
      this.added,
      this.edge,
      this.removedAbove,
      this.removedText,
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.paint(() => true)
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length) this.paint(shown => shown === document)
      }),
    ]
  }

  update(paths: readonly string[]): void {
    const changed = new Set(paths)
    this.paint(({ uri }) => changed.has(uri.fsPath))
  }

  dispose(): void {
    for (const item of this.disposables) item.dispose()
  }

  private paint(wanted: (document: vscode.TextDocument) => boolean): void {
    for (const editor of vscode.window.visibleTextEditors.filter(({ document }) => wanted(document))) {
      const hunks = hunksOf(this.review, editor.document)
      if (!hunks.length && !this.painted.has(editor)) continue
      if (hunks.length) this.painted.add(editor)
      else this.painted.delete(editor)
      const { document } = editor
      const firstLineOf = (hunk: PendingHunk): vscode.Range => document.lineAt(rangeOf(hunk, document).start).range
      const added = hunks.filter(hunk => hunk.added.length).map(hunk => rangeOf(hunk, document))
      // The sides of a diff have no column.
      if (editor.viewColumn === undefined) {
        editor.setDecorations(this.edge, added)
        continue
      }
      const removing = hunks.filter(({ removed }) => removed.length)
      editor.setDecorations(this.added, added)
      editor.setDecorations(this.removedAbove, removing.map(firstLineOf))
      editor.setDecorations(
        this.removedText,
        removing.map(hunk => {
          const { end } = firstLineOf(hunk)
          return {
            range: new vscode.Range(end, end),
            hoverMessage: hoverOf(hunk),
            renderOptions: { after: summaryOf(hunk) },
          }
        }),
      )
    }
  }
}

function summaryOf({ added, removed }: PendingHunk): vscode.ThemableDecorationAttachmentRenderOptions {
  // Beside a line that did not change, struck text would read as that line's past.
  const line = added.length && removed.length === 1 ? removed[0]?.trim() : undefined
  if (line && line.length <= INLINE_CHARS) return { contentText: line, textDecoration: 'line-through' }
  const lines = removed.length === 1 ? vscode.l10n.t('1 line') : vscode.l10n.t('{0} lines', removed.length)
  return {
    contentText: added.length ? vscode.l10n.t('was {0}', lines) : vscode.l10n.t('{0} removed above', lines),
    fontStyle: 'italic',
  }
}

function hoverOf({ removed }: PendingHunk): vscode.MarkdownString {
  const lines = removed.slice(0, HOVER_LINES).map(line => `-${line.replace(/\r/g, '').trimEnd()}`)
  const hover = new vscode.MarkdownString().appendCodeblock(lines.join('\n'), 'diff')
  return removed.length > lines.length
    ? hover.appendText(vscode.l10n.t('and {0} more', removed.length - lines.length))
    : hover
}

/** Pending hunks in the editor: tinted lines, what they replaced, and lenses above each. */
import * as vscode from 'vscode'
import type { PendingHunk, Review, ReviewTarget } from '../../review/service.ts'
import { BASELINE_SCHEME } from './baseline-files.ts'
import { countsLabel, statusLabel } from './labels.ts'

const INLINE_CHARS = 80
const HOVER_LINES = 40

const color = (id: string): vscode.ThemeColor => new vscode.ThemeColor(id)

/** A hunk that only removes lines has none of its own, and is shown at the line that follows. */
export function rangeOf({ start, added }: PendingHunk, document: vscode.TextDocument): vscode.Range {
  const last = document.lineCount - 1
  return new vscode.Range(
    new vscode.Position(Math.min(start, last), 0),
    document.lineAt(Math.min(start + Math.max(added.length, 1) - 1, last)).range.end,
  )
}

export class InlineReview implements vscode.CodeLensProvider, vscode.Disposable {
  private readonly review: Review
  private readonly lensesChanged = new vscode.EventEmitter<void>()
  readonly onDidChangeCodeLenses = this.lensesChanged.event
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

  private readonly disposables: vscode.Disposable[]
  private readonly painted = new WeakSet<vscode.TextEditor>()

  constructor(review: Review) {
    this.review = review
    this.disposables = [
      this.lensesChanged,
      this.added,
      this.removedAbove,
      this.removedText,
      vscode.languages.registerCodeLensProvider([{ scheme: 'file' }, { scheme: BASELINE_SCHEME }], this),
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
    this.lensesChanged.fire()
  }

  hunksOf(document: vscode.TextDocument): readonly PendingHunk[] {
    return document.uri.scheme === 'file' ? this.review.hunksIn(document.uri.fsPath, () => document.getText()) : []
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const { scheme, query, fsPath: path } = document.uri
    if (scheme === BASELINE_SCHEME && !query) return []
    const [file] = this.review.pending({ path })
    if (file && !file.hunks.length)
      return lensesFor(new vscode.Range(0, 0, 0, 0), { path }, { title: statusLabel(file), command: '' })
    return this.hunksOf(document).flatMap(hunk => {
      const target = { path, hunkId: hunk.id }
      const counts = countsLabel({ added: hunk.added.length, removed: hunk.removed.length })
      return lensesFor(
        rangeOf(hunk, document),
        target,
        hunk.removed.length
          ? {
              title: counts,
              tooltip: vscode.l10n.t('Show the removed lines'),
              command: 'reins.peekChange',
              arguments: [target],
            }
          : { title: file?.status === 'created' ? statusLabel(file) : counts, command: '' },
      )
    })
  }

  dispose(): void {
    for (const item of this.disposables) item.dispose()
  }

  private paint(wanted: (document: vscode.TextDocument) => boolean): void {
    for (const editor of vscode.window.visibleTextEditors.filter(({ document }) => wanted(document))) {
      // The sides of a diff have no column, and show all this already.
      const hunks = editor.viewColumn === undefined ? [] : this.hunksOf(editor.document)
      if (!hunks.length && !this.painted.has(editor)) continue
      if (hunks.length) this.painted.add(editor)
      else this.painted.delete(editor)
      const { document } = editor
      const firstLineOf = (hunk: PendingHunk): vscode.Range => document.lineAt(rangeOf(hunk, document).start).range
      const added = hunks.filter(hunk => hunk.added.length).map(hunk => rangeOf(hunk, document))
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

function lensesFor(range: vscode.Range, target: ReviewTarget, last: vscode.Command): vscode.CodeLens[] {
  const lens = (command: string, title: string, tooltip: string): vscode.CodeLens =>
    new vscode.CodeLens(range, { command, title, tooltip, arguments: [target] })
  return [
    lens('reins.keepChange', vscode.l10n.t('Keep'), vscode.l10n.t('Keep this change')),
    lens('reins.undoChange', vscode.l10n.t('Undo'), vscode.l10n.t('Undo this change')),
    lens(
      'reins.rejectChange',
      vscode.l10n.t('Reject with a reason…'),
      vscode.l10n.t('Undo this change, and tell the agent why'),
    ),
    new vscode.CodeLens(range, last),
  ]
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

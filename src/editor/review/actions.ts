/** The commands that keep, undo, open and step through pending changes. */
import * as vscode from 'vscode'
import type { Verdict } from '../../review/events.ts'
import type { PendingFile, PendingHunk, Review, ReviewTarget } from '../../review/service.ts'
import { inform } from '../notices.ts'
import { focusEditorGroup, openAllDiffs, openDiff, peekHunk } from './diffs.ts'
import { rangeOf, type InlineReview } from './inline.ts'
import { filesLabel, shownPath } from './labels.ts'

/** As a menu, an item of the Source Control view or the panel gives it. */
export type FileArgument = vscode.Uri | vscode.SourceControlResourceState | string | undefined
/** One of VS Code's own hunks, as the peek gives it. Lines count from 1, and the end is 0 where lines were only removed. */
export interface LineChange {
  readonly modifiedStartLineNumber: number
  readonly modifiedEndLineNumber: number
}

export class ReviewActions {
  private readonly review: Review
  private readonly inline: InlineReview

  constructor(review: Review, inline: InlineReview) {
    this.review = review
    this.inline = inline
  }

  async decide(verdict: Verdict, target: ReviewTarget, reason?: string): Promise<void> {
    if (verdict === 'keep') return this.review.keep(target)
    const { paths, keptTyping } = await this.review.undo(target, reason)
    if (keptTyping.length)
      void offerRedo(
        vscode.l10n.t('Undone, except the lines that you had edited in {0}.', keptTyping.map(shownPath).join(', ')),
      )
    else if (paths.length && target.hunkId === undefined)
      void offerRedo(vscode.l10n.t('Undid the changes in {0}.', filesLabel(paths.length)))
  }

  async decideFile(verdict: Verdict, file: FileArgument): Promise<void> {
    const path = pathOf(file)
    if (path !== undefined) await this.decide(verdict, { path })
  }

  /** From the keyboard it takes the hunk at the cursor, and moves on to the next. */
  async decideHunk(verdict: Verdict, given: ReviewTarget | undefined): Promise<void> {
    const target = given ?? (await this.atCursor())
    if (!target) return
    // The cursor moves first: the editor carries it along when an undo shifts the lines.
    if (!given && this.review.pending().some(({ path, hunks }) => path !== target.path || hunks.length > 1))
      await this.step(1)
    await this.decide(verdict, target)
  }

  async reject(given: ReviewTarget | undefined): Promise<void> {
    const target = given ?? (await this.atCursor())
    if (!target) return
    const reason = await vscode.window.showInputBox({
      title: vscode.l10n.t('Undo this change'),
      prompt: vscode.l10n.t('What is wrong with it? The agent reads this at its next step.'),
    })
    if (reason !== undefined) await this.decide('undo', target, reason)
  }

  async decidePeeked(verdict: Verdict, uri: vscode.Uri, change: LineChange | undefined): Promise<void> {
    if (!change) return
    const { modifiedStartLineNumber: first, modifiedEndLineNumber: last } = change
    const [from, to] = last ? [first - 1, last] : [first, first]
    const hunks = this.inline
      .hunksOf(await vscode.workspace.openTextDocument(uri))
      .filter(({ start, added }) => start <= to && from <= start + added.length)
    await vscode.commands.executeCommand('closeQuickDiff').then(undefined, () => undefined)
    for (const { id } of hunks) await this.decide(verdict, { path: uri.fsPath, hunkId: id })
  }

  async peek({ path, hunkId }: ReviewTarget): Promise<void> {
    const editor = vscode.window.activeTextEditor
    if (!editor || editor.document.uri.fsPath !== path) return
    const hunk = this.inline.hunksOf(editor.document).find(({ id }) => id === hunkId)
    if (hunk) await peekHunk(editor.document, hunk)
  }

  async openFileDiff(given: FileArgument): Promise<void> {
    const path = pathOf(given)
    if (path === undefined) return
    await this.review.ready
    const [file] = this.review.pending({ path })
    if (file) await openDiff(file)
    else await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(path))
  }

  async reviewAll(target: ReviewTarget): Promise<void> {
    const files = await this.files(target)
    if (files.length) await openAllDiffs(files)
  }

  /** To the next or previous hunk, through all files and round again. */
  async step(direction: 1 | -1): Promise<void> {
    const files = await this.files({})
    const inOrder = <T>(items: readonly T[]): readonly T[] => (direction > 0 ? items : items.toReversed())
    const editor = vscode.window.activeTextEditor
    if (editor) {
      const cursor = editor.selection.active
      const next = inOrder(this.inline.hunksOf(editor.document)).find(hunk => {
        const range = rangeOf(hunk, editor.document)
        return (range.start.line - cursor.line) * direction > 0 && !range.contains(cursor)
      })
      if (next) return reveal(editor, next)
    }
    const here = editor?.document.uri.fsPath ?? ''
    const file = inOrder(files).find(({ path }) => path.localeCompare(here) * direction > 0) ?? inOrder(files)[0]
    if (!file) return
    if (!file.hunks.length) return openDiff(file)
    await focusEditorGroup()
    const opened = await vscode.window.showTextDocument(vscode.Uri.file(file.path))
    const [hunk] = inOrder(this.inline.hunksOf(opened.document))
    if (hunk) reveal(opened, hunk)
  }

  private async files(target: ReviewTarget): Promise<PendingFile[]> {
    await this.review.ready
    const files = this.review.pending(target).sort((a, b) => a.path.localeCompare(b.path))
    if (!files.length) void inform(vscode.l10n.t('There are no changes to review.'))
    return files
  }

  /** With the cursor on no hunk it moves to one, and decides nothing that the user has not seen. */
  private async atCursor(): Promise<ReviewTarget | undefined> {
    const editor = vscode.window.activeTextEditor
    if (editor) {
      const { document, selection } = editor
      const path = document.uri.fsPath
      if (this.review.pending({ path })[0]?.hunks.length === 0) return { path }
      const hunk = this.inline.hunksOf(document).find(each => rangeOf(each, document).contains(selection.active))
      if (hunk) return { path, hunkId: hunk.id }
    }
    await this.step(1)
    return undefined
  }
}

async function offerRedo(text: string): Promise<void> {
  if (await inform(text, vscode.l10n.t('Bring back'))) await vscode.commands.executeCommand('reins.redoChanges')
}

function pathOf(file: FileArgument): string | undefined {
  if (typeof file === 'string') return file
  if (!file) return vscode.window.activeTextEditor?.document.uri.fsPath
  return 'resourceUri' in file ? file.resourceUri.fsPath : file.fsPath
}

function reveal(editor: vscode.TextEditor, hunk: PendingHunk): void {
  const range = rangeOf(hunk, editor.document)
  editor.selection = new vscode.Selection(range.start, range.start)
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport)
}

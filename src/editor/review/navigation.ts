/** Takes the user to a pending change: a given one, the next or the previous, or all of them. */
import * as vscode from 'vscode'
import type { PendingFile, PendingHunk, Review, ReviewTarget } from '../../review/service.ts'
import { inform } from '../notices.ts'
import { comparePaths, cursorAt, filesToReview, fileToReview, hunksOf, isDecidedWhole, rangeOf } from './changes.ts'
import { openAllDiffs } from './diffs.ts'
import type { ReviewSurface } from './surface.ts'

export class Navigation {
  private readonly review: Review
  private readonly surface: ReviewSurface

  constructor(review: Review, surface: ReviewSurface) {
    this.review = review
    this.surface = surface
  }

  /** A file with nothing pending opens as usual. */
  async openFile(path: string, options?: vscode.TextDocumentShowOptions): Promise<void> {
    await this.review.ready
    const file = fileToReview(this.review, path)
    if (file) await this.surface.open(file, options)
    else await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(path), options)
  }

  async openChange({ path, hunkId }: ReviewTarget): Promise<void> {
    const file = path === undefined ? undefined : fileToReview(this.review, path)
    if (file)
      await this.openAt(
        file,
        file.hunks.find(({ id }) => id === hunkId),
      )
  }

  async openAll(target: ReviewTarget): Promise<void> {
    const files = await this.files(target)
    if (files.length) await openAllDiffs(this.review, files)
  }

  /** Through all files and round again. It starts at the hunk of a lens, or else at the cursor. */
  async step(direction: 1 | -1, from?: ReviewTarget): Promise<void> {
    const files = await this.files({})
    const inOrder = <T>(items: readonly T[]): readonly T[] => (direction > 0 ? items : items.toReversed())
    const here = from?.path ?? vscode.window.activeTextEditor?.document.uri.fsPath ?? ''
    const current = files.find(({ path }) => path === here)
    if (current && !isDecidedWhole(current)) {
      const at = current.hunks.findIndex(({ id }) => id === from?.hunkId)
      const next = at < 0 ? this.fromCursor(direction) : current.hunks[at + direction]
      if (next) return this.openAt(current, next)
    }
    const file = inOrder(files).find(({ path }) => comparePaths(path, here) * direction > 0) ?? inOrder(files)[0]
    if (file) await this.openAt(file, isDecidedWhole(file) ? undefined : inOrder(file.hunks)[0])
  }

  /** The nearest hunk of the active editor in that direction. */
  fromCursor(direction: 1 | -1): PendingHunk | undefined {
    const editor = vscode.window.activeTextEditor
    if (!editor) return undefined
    const cursor = editor.selection.active
    const beyond = hunksOf(this.review, editor.document).filter(hunk => {
      const range = rangeOf(hunk, editor.document)
      return (range.start.line - cursor.line) * direction > 0 && !range.contains(cursor)
    })
    return beyond.at(direction > 0 ? 0 : -1)
  }

  private openAt(file: PendingFile, hunk: PendingHunk | undefined): Promise<void> {
    return this.surface.open(file, hunk && { selection: cursorAt(hunk.start) })
  }

  private async files(target: ReviewTarget): Promise<PendingFile[]> {
    await this.review.ready
    const files = filesToReview(this.review, target)
    if (!files.length) void inform(vscode.l10n.t('There are no changes to review.'))
    return files
  }
}

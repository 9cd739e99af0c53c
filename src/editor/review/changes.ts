/** What is pending, as the user counts it and steps through it: files in order, with the two halves of a move as one. */
import * as vscode from 'vscode'
import { lineHunks, splitLines } from '../../base/line-diff.ts'
import type { PendingFile, PendingHunk, Review, ReviewTarget } from '../../review/service.ts'

const byName = new Intl.Collator()

export const comparePaths = (a: string, b: string): number => byName.compare(a, b)

export function filesToReview(review: Review, target?: ReviewTarget): PendingFile[] {
  const files = review.pending(target)
  const sources = new Set(files.map(({ movedFrom }) => movedFrom))
  return files
    .filter(({ path, status }) => status !== 'deleted' || !sources.has(path))
    .sort((a, b) => comparePaths(a.path, b.path))
}

/** For either half of a move, it is the file in its new place. */
export function fileToReview(review: Review, path: string): PendingFile | undefined {
  const [file] = review.pending({ path })
  if (file?.status !== 'deleted') return file
  return review.pending().find(({ movedFrom }) => movedFrom === path) ?? file
}

export function isDecidedWhole({ hunks, movedFrom }: PendingFile): boolean {
  return !hunks.length || movedFrom !== undefined
}

/** The first line at which a moved file differs from what it was. Undefined if it was only moved. */
export function firstEditOf(review: Review, { hunks, movedFrom }: PendingFile): number | undefined {
  const before = movedFrom === undefined ? '' : (review.baseline(movedFrom) ?? '')
  const after = hunks.flatMap(({ added }) => added)
  return lineHunks(splitLines(before), after)[0]?.newFrom
}

export function countChanges(files: readonly PendingFile[]): number {
  return files.reduce((sum, file) => sum + (isDecidedWhole(file) ? 1 : file.hunks.length), 0)
}

/** The hunks that can be decided one by one, as they lie in the document's present text. */
export function hunksOf(review: Review, document: vscode.TextDocument): readonly PendingHunk[] {
  const { scheme, fsPath: path } = document.uri
  if (scheme !== 'file' || review.pending({ path }).some(isDecidedWhole)) return []
  return review.hunksIn(path, () => document.getText())
}

/** A hunk that only removes lines has none of its own, and is shown at the line that follows. */
export function rangeOf({ start, added }: PendingHunk, document: vscode.TextDocument): vscode.Range {
  const last = document.lineCount - 1
  return new vscode.Range(
    new vscode.Position(Math.min(start, last), 0),
    document.lineAt(Math.min(start + Math.max(added.length, 1) - 1, last)).range.end,
  )
}

export function cursorAt(line: number): vscode.Selection {
  return new vscode.Selection(line, 0, line, 0)
}

export function reveal(editor: vscode.TextEditor, line: number): void {
  editor.selection = cursorAt(line)
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport)
}

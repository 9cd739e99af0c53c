/** The commands that keep and undo pending changes. */
import * as vscode from 'vscode'
import type { Verdict } from '../../review/events.ts'
import type { Review, ReviewTarget } from '../../review/service.ts'
import { inform } from '../notices.ts'
import { countChanges, filesToReview, hunksOf, isDecidedWhole, rangeOf, reveal } from './changes.ts'
import { filesLabel, shownPath } from './labels.ts'
import type { Navigation } from './navigation.ts'
import type { ReviewSurface } from './surface.ts'

/** As a menu, an item of the Source Control view or the panel gives it. */
export type FileArgument = vscode.Uri | vscode.SourceControlResourceState | string | undefined
/** One of VS Code's own hunks, as the peek gives it. Lines count from 1, and the end is 0 where lines were only removed. */
export interface LineChange {
  readonly modifiedStartLineNumber: number
  readonly modifiedEndLineNumber: number
}

export class ReviewActions {
  private readonly review: Review
  private readonly surface: ReviewSurface
  private readonly navigation: Navigation

  constructor(review: Review, surface: ReviewSurface, navigation: Navigation) {
    this.review = review
    this.surface = surface
    this.navigation = navigation
  }

  async decide(verdict: Verdict, target: ReviewTarget): Promise<void> {
    if (verdict === 'undo') {
      await this.undo(target, undefined)
      return
    }
    const paths = this.review.pending(target).map(({ path }) => path)
    await this.review.keep(target)
    await this.surface.giveWay(paths)
  }

  /** Tells whether there was anything to undo. */
  async undo(target: ReviewTarget, reason: string | undefined): Promise<boolean> {
    const files = filesToReview(this.review, target)
    const { id, paths, keptTyping } = await this.review.undo(target, reason)
    const [first] = paths
    if (first === undefined) return false
    if (keptTyping.length) {
      const names = keptTyping.map(shownPath).join(', ')
      void offerRedo(id, vscode.l10n.t('Undone, except the lines that you had edited in {0}.', names))
    } else if (countChanges(files) === 1) {
      void offerRedo(id, vscode.l10n.t('Undid a change in {0}.', shownPath(first)))
    } else {
      void offerRedo(id, vscode.l10n.t('Undid the changes in {0}.', filesLabel(files.length || paths.length)))
    }
    await this.surface.giveWay(paths)
    return true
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
    if (!given) await this.moveOn()
    await this.decide(verdict, target)
  }

  async decidePeeked(verdict: Verdict, uri: vscode.Uri, change: LineChange | undefined): Promise<void> {
    if (!change) return
    const { modifiedStartLineNumber: first, modifiedEndLineNumber: last } = change
    const [from, to] = last ? [first - 1, last] : [first, first]
    const hunks = hunksOf(this.review, await vscode.workspace.openTextDocument(uri)).filter(
      ({ start, added }) => start <= to && from <= start + added.length,
    )
    await vscode.commands.executeCommand('closeQuickDiff').then(undefined, () => undefined)
    for (const { id } of hunks) await this.decide(verdict, { path: uri.fsPath, hunkId: id })
  }

  /** With the cursor on no hunk it moves to one, and decides nothing that the user has not seen. */
  async atCursor(): Promise<ReviewTarget | undefined> {
    const editor = vscode.window.activeTextEditor
    if (editor) {
      const { document, selection } = editor
      const path = document.uri.fsPath
      if (this.review.pending({ path }).some(isDecidedWhole)) return { path }
      const hunk = hunksOf(this.review, document).find(each => rangeOf(each, document).contains(selection.active))
      if (hunk) return { path, hunkId: hunk.id }
    }
    await this.navigation.step(1)
    return undefined
  }

  /** Within a file, the user stays in the editor that they are in. */
  private async moveOn(): Promise<void> {
    const editor = vscode.window.activeTextEditor
    const next = this.navigation.fromCursor(1) ?? this.navigation.fromCursor(-1)
    if (editor && next) reveal(editor, next.start)
    else if (filesToReview(this.review).length > 1) await this.navigation.step(1)
  }
}

async function offerRedo(undoId: string, text: string): Promise<void> {
  if (await inform(text, vscode.l10n.t('Bring back'))) await vscode.commands.executeCommand('reins.redoChanges', undoId)
}

export function pathOf(file: FileArgument): string | undefined {
  if (typeof file === 'string') return file
  if (!file) return vscode.window.activeTextEditor?.document.uri.fsPath
  return 'resourceUri' in file ? file.resourceUri.fsPath : file.fsPath
}

/** The row of actions under each hunk. Above it, the row would fall between a diff's red and green. */
import * as vscode from 'vscode'
import type { PendingFile, PendingHunk, Review, ReviewTarget } from '../../review/service.ts'
import { BASELINE_SCHEME } from './baseline-files.ts'
import {
  comparePaths,
  countChanges,
  filesToReview,
  fileToReview,
  firstEditOf,
  hunksOf,
  isDecidedWhole,
} from './changes.ts'
import { isAllChanges } from './diffs.ts'
import { statusLabel } from './labels.ts'

/** The diff of all files hides the lines that are further than three from a change. */
const LINES_ABOVE = 2

export class Lenses implements vscode.CodeLensProvider, vscode.Disposable {
  private readonly review: Review
  private readonly changed = new vscode.EventEmitter<void>()
  readonly onDidChangeCodeLenses = this.changed.event
  private readonly listeners: vscode.Disposable

  constructor(review: Review) {
    this.review = review
    this.listeners = vscode.Disposable.from(
      this.changed,
      vscode.languages.registerCodeLensProvider([{ scheme: 'file' }, { scheme: BASELINE_SCHEME }], this),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        if (review.pending().length) this.update()
      }),
    )
  }

  update(): void {
    this.changed.fire()
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const { scheme, query, fsPath: path } = document.uri
    if (scheme === BASELINE_SCHEME && !query) return []
    const file = fileToReview(this.review, path)
    // The old side of a move.
    if (file && file.path !== path) return []
    const hunks = hunksOf(this.review, document)
    if (!file && !hunks.length) return []

    const others = filesToReview(this.review).filter(other => other.path !== path)
    const earlier = countChanges(others.filter(other => comparePaths(other.path, path) < 0))
    const total = countChanges(others) + Math.max(hunks.length, 1)
    const isAmongAll = vscode.window.tabGroups.all.some(({ activeTab }) => isAllChanges(activeTab))
    const isOutsideDiff = vscode.window.visibleTextEditors.some(
      editor => editor.document === document && editor.viewColumn !== undefined,
    )
    const row = (line: number, target: ReviewTarget, at: number): vscode.CodeLens[] => {
      const commands = [
        ...decisions(target),
        ...(isOutsideDiff && file?.status !== 'created' ? [showDiff(target)] : []),
        ...(isAmongAll || total === 1 ? [] : steps(target, earlier + at + 1, total)),
        ...(file && (file.status !== 'modified' || file.diskOnly || isDecidedWhole(file)) ? [status(file)] : []),
        reject(target),
      ]
      return lensesAt(Math.min(line, document.lineCount - 1), commands)
    }

    if (file && isDecidedWhole(file)) {
      const firstEdit = isAmongAll ? (firstEditOf(this.review, file) ?? 0) : 0
      return row(Math.max(firstEdit - LINES_ABOVE, 0), { path }, 0)
    }
    const lineFor = ({ start, added }: PendingHunk): number =>
      file?.status === 'created' ? start : start + added.length
    const rows = hunks.flatMap((hunk, at) => row(lineFor(hunk), { path, hunkId: hunk.id }, at))
    if (!isAmongAll || hunks.length <= 1) return rows
    const top = Math.max((hunks[0]?.start ?? 0) - LINES_ABOVE, 0)
    return [...lensesAt(top, fileDecisions(path, hunks.length)), ...rows]
  }

  dispose(): void {
    this.listeners.dispose()
  }
}

function lensesAt(line: number, commands: readonly vscode.Command[]): vscode.CodeLens[] {
  return commands.map(command => new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command))
}

/** Each word is followed by its sign and its keys, which do the same. */
function decisions(target: ReviewTarget): vscode.Command[] {
  const chord = process.platform === 'darwin' ? '⌘K' : 'Ctrl+K'
  const keep = { command: 'reins.keepChange', tooltip: vscode.l10n.t('Keep this change'), arguments: [target] }
  const undo = { command: 'reins.undoChange', tooltip: vscode.l10n.t('Undo this change'), arguments: [target] }
  return [
    { ...keep, title: vscode.l10n.t('Keep') },
    { ...keep, title: `$(check) ${chord} Y` },
    { ...undo, title: vscode.l10n.t('Undo') },
    { ...undo, title: `$(discard) ${chord} N` },
  ]
}

function fileDecisions(path: string, count: number): vscode.Command[] {
  return [
    {
      command: 'reins.keepFile',
      title: `$(check-all) ${vscode.l10n.t('Keep all {0} in this file', count)}`,
      arguments: [path],
    },
    {
      command: 'reins.undoFile',
      title: `$(discard) ${vscode.l10n.t('Undo all {0} in this file', count)}`,
      arguments: [path],
    },
  ]
}

function steps(target: ReviewTarget, number: number, total: number): vscode.Command[] {
  const previous = { command: 'reins.previousChange', tooltip: vscode.l10n.t('Go to previous change') }
  const next = { command: 'reins.nextChange', tooltip: vscode.l10n.t('Go to next change') }
  return [
    { ...previous, title: '$(arrow-up)', arguments: [target] },
    { ...next, title: `${vscode.l10n.t('{0} of {1}', number, total)} $(arrow-down)`, arguments: [target] },
  ]
}

function showDiff(target: ReviewTarget): vscode.Command {
  const title = `$(diff-single) ${vscode.l10n.t('Show the diff')}`
  return { command: 'reins.showChange', title, tooltip: vscode.l10n.t('Show the removed lines'), arguments: [target] }
}

function status(file: PendingFile): vscode.Command {
  // A file's name must not be drawn as an icon.
  return { command: '', title: statusLabel(file).replaceAll('$(', '\\$(') }
}

function reject(target: ReviewTarget): vscode.Command {
  return {
    command: 'reins.rejectChange',
    title: vscode.l10n.t('Reject with a reason…'),
    tooltip: vscode.l10n.t('Undo this change, and tell the agent why'),
    arguments: [target],
  }
}

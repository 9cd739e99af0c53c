/** Pending changes as diffs: one file's, all files' together, and the peek that the gutter opens. */
import { basename } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../capabilities/fs/service.ts'
import type { PendingFile, Review } from '../../review/service.ts'
import { allTabs } from '../tabs.ts'
import { announceBaselines, BASELINE_SCHEME } from './baseline-files.ts'
import { firstEditOf, isDecidedWhole } from './changes.ts'
import { statusLabel } from './labels.ts'

const EMPTY = 'empty'
const NOTE = 'note'
const MOVED = 'moved'

const baselineUri = (path: string, query = ''): vscode.Uri =>
  vscode.Uri.file(path).with({ scheme: BASELINE_SCHEME, query })
const allChangesTitle = (): string => vscode.l10n.t('Changes by Reins')

/** Once nothing is pending it is the file itself, so a diff that is still open shows no change. */
export async function baselineText(ctx: Context, { fsPath: path, query }: vscode.Uri): Promise<string> {
  const review = ctx.get('review')
  if (query === EMPTY) return ''
  if (query === MOVED) return vscode.l10n.t('Moved without changes.')
  const note = vscode.l10n.t('There is no text to compare.')
  if (query === NOTE) return note
  await review?.ready
  if (review?.pending({ path }).length) return review.baseline(path) ?? note
  const reading = ctx.get('fs')?.readText(path)
  return (await reading?.catch(() => undefined))?.text ?? ''
}

function sidesOf({ path, status, hunks, movedFrom }: PendingFile): [before: vscode.Uri | undefined, after: vscode.Uri] {
  const oldPath = status === 'created' ? movedFrom : path
  const before = oldPath === undefined ? undefined : baselineUri(oldPath)
  if (hunks.length) return [before, vscode.Uri.file(path)]
  // The right side carries the lenses, since an inline diff shows none of the left.
  if (status === 'deleted') return [before, baselineUri(path, EMPTY)]
  return [movedFrom === undefined ? undefined : baselineUri(movedFrom, NOTE), baselineUri(path, NOTE)]
}

/** There, a file with no changed line would be folded away whole, and its lenses with it. */
function sidesAmongAll(review: Review, file: PendingFile): ReturnType<typeof sidesOf> {
  const { path, hunks, movedFrom } = file
  if (movedFrom === undefined || !hunks.length || firstEditOf(review, file) !== undefined) return sidesOf(file)
  return [baselineUri(movedFrom, MOVED), baselineUri(path, MOVED)]
}

/** What is opened next goes beside a session's panel, where there is room, and not on top of it. */
export async function focusEditorGroup(): Promise<void> {
  const { all, activeTabGroup } = vscode.window.tabGroups
  if (all.length > 1 && activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview)
    await vscode.commands.executeCommand('workbench.action.focusPreviousGroup')
}

/** With `background`, the tab opens behind the one in front. */
export async function showDiff(
  file: PendingFile,
  options: vscode.TextDocumentShowOptions & { background?: boolean },
): Promise<void> {
  const sides = sidesOf(file).map(side => side ?? baselineUri(file.path, EMPTY))
  const title = vscode.l10n.t('{0} (review)', basename(file.path))
  await vscode.commands.executeCommand('vscode.diff', ...sides, title, options)
}

export function isReviewDiff({ input }: vscode.Tab): boolean {
  return input instanceof vscode.TabInputTextDiff && input.original.scheme === BASELINE_SCHEME
}

export async function openAllDiffs(review: Review, files: readonly PendingFile[]): Promise<void> {
  await focusEditorGroup()
  // An open one lists the files of its day.
  await closeAllChanges()
  await vscode.commands.executeCommand(
    'vscode.changes',
    allChangesTitle(),
    files.map(file => [vscode.Uri.file(file.path), ...sidesAmongAll(review, file)]),
  )
}

export async function closeAllChanges(): Promise<void> {
  const tabs = allTabs().filter(tab => isAllChanges(tab) && !tab.isDirty)
  if (tabs.length) await vscode.window.tabGroups.close(tabs, true)
}

export function isAllChanges(tab: vscode.Tab | undefined): boolean {
  return tab?.label.startsWith(allChangesTitle()) ?? false
}

/** Keeps open baselines true. While anything is pending it is also a source control, which is what gives gutter bars and their peek. */
export class Baselines implements vscode.Disposable {
  private scm: { readonly control: vscode.SourceControl; readonly group: vscode.SourceControlResourceGroup } | undefined
  private diffed = new Set<string>()

  update(paths: readonly string[], files: readonly PendingFile[]): void {
    announceBaselines(paths.map(path => baselineUri(path)))
    const before = this.diffed
    this.diffed = new Set(files.filter(file => !isDecidedWhole(file)).map(({ path }) => path))
    if (!files.length) {
      this.scm?.control.dispose()
      this.scm = undefined
      return
    }
    this.scm ??= createSourceControl()
    const { control, group } = this.scm
    group.resourceStates = files.map(file => {
      const resourceUri = vscode.Uri.file(file.path)
      const command = { title: vscode.l10n.t('Open changes'), command: 'reins.openDiff', arguments: [resourceUri] }
      return {
        resourceUri,
        command,
        decorations: { strikeThrough: file.status === 'deleted', tooltip: statusLabel(file) },
      }
    })
    if (control.quickDiffProvider && paths.every(path => before.has(path) === this.diffed.has(path))) return
    // VS Code asks a provider about an open file only once, so it gets a new one.
    control.quickDiffProvider = undefined as never
    control.quickDiffProvider = {
      provideOriginalResource: ({ scheme, fsPath }) =>
        scheme === 'file' && this.diffed.has(fsPath) ? baselineUri(fsPath) : undefined,
    }
  }

  dispose(): void {
    this.scm?.control.dispose()
  }
}

function createSourceControl(): NonNullable<Baselines['scm']> {
  const control = vscode.scm.createSourceControl('reins', 'Reins')
  control.inputBox.visible = false
  control.count = 0
  return { control, group: control.createResourceGroup('pending', vscode.l10n.t('Changes to review')) }
}

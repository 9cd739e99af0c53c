/** Pending changes as diffs: one hunk's, one file's, all files' together, and the peek that the gutter opens. */
import { basename } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../capabilities/fs/service.ts'
import type { PendingFile, PendingHunk } from '../../review/service.ts'
import { announceBaselines, BASELINE_SCHEME } from './baseline-files.ts'
import { rangeOf } from './inline.ts'
import { statusLabel } from './labels.ts'

const EMPTY = 'empty'
const NOTE = 'note'
const HUNK_SUFFIX = '.diff'

const baselineUri = (path: string, query = ''): vscode.Uri =>
  vscode.Uri.file(path).with({ scheme: BASELINE_SCHEME, query })
const allChangesTitle = (): string => vscode.l10n.t('Changes by Reins')

/** Once nothing is pending it is the file itself, so a diff that is still open shows no change. */
export async function baselineText(ctx: Context, { fsPath: path, query }: vscode.Uri): Promise<string> {
  const review = ctx.get('review')
  if (query === EMPTY) return ''
  const note = vscode.l10n.t('There is no text to compare.')
  if (query === NOTE) return note
  await review?.ready
  const hunkId = new URLSearchParams(query).get('hunk')
  if (hunkId !== null) {
    const { removed = [], added = [] } =
      review?.pending({ path: path.slice(0, -HUNK_SUFFIX.length), hunkId })[0]?.hunks[0] ?? {}
    return [...removed.map(line => `- ${line}`), ...added.map(line => `+ ${line}`)]
      .map(line => line.replace(/\r?\n?$/, ''))
      .join('\n')
  }
  if (review?.pending({ path }).length) return review.baseline(path) ?? note
  const reading = ctx.get('fs')?.readText(path)
  return (await reading?.catch(() => undefined))?.text ?? ''
}

function sidesOf({ path, status, hunks }: PendingFile): [before: vscode.Uri | undefined, after: vscode.Uri] {
  const before = status === 'created' ? undefined : baselineUri(path)
  if (hunks.length) return [before, vscode.Uri.file(path)]
  // The right side carries the lenses, since an inline diff shows none of the left.
  return [status === 'deleted' ? before : undefined, baselineUri(path, status === 'deleted' ? EMPTY : NOTE)]
}

/** What is opened next goes beside a session's panel, where there is room, and not on top of it. */
export async function focusEditorGroup(): Promise<void> {
  const { all, activeTabGroup } = vscode.window.tabGroups
  if (all.length > 1 && activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview)
    await vscode.commands.executeCommand('workbench.action.focusPreviousGroup')
}

export async function openDiff(file: PendingFile): Promise<void> {
  await focusEditorGroup()
  const sides = sidesOf(file).map(side => side ?? baselineUri(file.path, EMPTY))
  await vscode.commands.executeCommand(
    'vscode.diff',
    ...sides,
    vscode.l10n.t('{0} (changes by Reins)', basename(file.path)),
  )
}

/** Not the gutter's peek: beside Git that opens on Git's hunk, whose Revert looks like our Undo and also drops the user's own changes. */
export async function peekHunk(document: vscode.TextDocument, hunk: PendingHunk): Promise<void> {
  const uri = baselineUri(
    document.uri.fsPath + HUNK_SUFFIX,
    new URLSearchParams({ hunk: hunk.id, version: String(document.version) }).toString(),
  )
  await vscode.commands.executeCommand(
    'editor.action.peekLocations',
    document.uri,
    rangeOf(hunk, document).end,
    [new vscode.Location(uri, new vscode.Position(0, 0))],
    'peek',
  )
}

export async function openAllDiffs(files: readonly PendingFile[]): Promise<void> {
  await focusEditorGroup()
  // An open one lists the files of its day.
  await vscode.window.tabGroups.close(
    vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(tab => isAllChanges(tab) && !tab.isDirty),
    true,
  )
  await vscode.commands.executeCommand(
    'vscode.changes',
    allChangesTitle(),
    files.map(file => [vscode.Uri.file(file.path), ...sidesOf(file)]),
  )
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
    this.diffed = new Set(files.filter(({ hunks }) => hunks.length).map(({ path }) => path))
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

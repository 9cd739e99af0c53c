/** The diff editor as the place of review. It takes the place of a file's ordinary editor, and gives it back when nothing is pending. */
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import * as vscode from 'vscode'
import type { PendingFile } from '../../review/service.ts'
import type {} from '../panel/service.ts'
import { allTabs, tabsOf, uriOfTab } from '../tabs.ts'
import { cursorAt, fileToReview, isDecidedWhole, reveal } from './changes.ts'
import { closeAllChanges, focusEditorGroup, isReviewDiff, showDiff } from './diffs.ts'

export class ReviewSurface {
  private readonly ctx: Context
  /** Tabs are opened and closed one step at a time. */
  private readonly inOrder = pLimit(1)
  /** By path, the ids of the hunks that are no longer news. */
  private readonly known = new Map<string, ReadonlySet<string>>()

  constructor(ctx: Context) {
    this.ctx = ctx
  }

  /** For a user who asked to see the file's changes. By default the cursor goes to the first. */
  open(
    file: PendingFile,
    { viewColumn, selection, preserveFocus = false }: vscode.TextDocumentShowOptions = {},
  ): Promise<void> {
    return this.inOrder(async () => {
      if (viewColumn === undefined) await focusEditorGroup()
      const column = viewColumn ?? vscode.window.tabGroups.activeTabGroup.viewColumn
      const ordinary = (): vscode.Tab[] => replaceableTabs(file).filter(({ group }) => group.viewColumn === column)
      const [first] = isDecidedWhole(file) ? [] : file.hunks
      const cursor = selection ?? (first && cursorAt(first.start))
      const preview = ordinary().every(({ isPreview }) => isPreview)
      await showDiff(file, { viewColumn: column, preview, preserveFocus, ...(cursor && { selection: cursor }) })
      await vscode.window.tabGroups.close(ordinary(), true)
    })
  }

  /** Shows new hunks in the files that are on screen. `quietly` only takes note of them. */
  update(paths: readonly string[], quietly: boolean): Promise<void> {
    const news = paths.flatMap(path => {
      const hunks = this.ctx.review.pending({ path })[0]?.hunks ?? []
      const first = hunks.find(({ id }) => !this.known.get(path)?.has(id))
      if (hunks.length) this.known.set(path, new Set(hunks.map(({ id }) => id)))
      else this.known.delete(path)
      return first && !quietly ? { path, line: first.start } : []
    })
    return this.inOrder(async () => {
      for (const { path, line } of news) await this.showNews(path, line)
      await this.closeFinished(tab => !this.hasFocus(tab))
    })
  }

  /** After a decision. A diff that the user has typed empty stays while they are in it. */
  giveWay(paths: readonly string[]): Promise<void> {
    return this.inOrder(() => this.closeFinished(tab => paths.includes(pathOf(tab)) || !this.hasFocus(tab)))
  }

  private async showNews(path: string, line: number): Promise<void> {
    const file = fileToReview(this.ctx.review, path)
    if (!file || isDecidedWhole(file)) return
    const uri = vscode.Uri.file(path)
    const onScreen = tabsOf(uri).filter(({ isActive }) => isActive)
    if (onScreen.some(tab => tab.isDirty || this.hasFocus(tab))) return
    const ordinary = replaceableTabs(file).find(({ isActive }) => isActive)
    if (ordinary && file.status === 'modified' && !onScreen.some(isReviewDiff)) {
      const { viewColumn } = ordinary.group
      const inGroup = (): vscode.Tab[] => tabsOf(uri).filter(({ group }) => group.viewColumn === viewColumn)
      await vscode.window.tabGroups.close(inGroup().filter(isReviewDiff), true)
      // Opened in front, it would make its group the active one. From behind, it comes up as the other tab closes.
      await showDiff(file, { viewColumn, preview: false, preserveFocus: true, background: true })
      const replaced = replaceableTabs(file).filter(tab => inGroup().includes(tab) && !this.hasFocus(tab))
      await vscode.window.tabGroups.close(replaced, true)
    }
    const editor = diffEditorOf(uri)
    if (editor && tabsOf(uri).some(tab => tab.isActive && isReviewDiff(tab))) reveal(editor, line)
  }

  private async closeFinished(mayClose: (tab: vscode.Tab) => boolean): Promise<void> {
    const { review } = this.ctx
    await review.ready
    const finished = allTabs().filter(tab => isReviewDiff(tab) && !review.pending({ path: pathOf(tab) }).length)
    for (const tab of finished.filter(mayClose)) await this.replaceWithFile(tab)
    if (!review.pending().length) await closeAllChanges()
  }

  private async replaceWithFile(tab: vscode.Tab): Promise<void> {
    const shown = uriOfTab(tab)
    if (!shown) return
    const uri = vscode.Uri.file(shown.fsPath)
    const { viewColumn } = tab.group
    const isWanted = tab.isDirty || tab.isActive || !tab.isPreview
    const exists = tab.isDirty || (await this.ctx.fs.stat(uri.fsPath)) !== undefined
    if (isWanted && exists) {
      const options = { viewColumn, preview: tab.isPreview && tab.isActive, preserveFocus: !this.hasFocus(tab) }
      const diff = tab.isActive ? diffEditorOf(uri) : undefined
      if (diff) await showInPlaceOf(diff, options)
      else await vscode.commands.executeCommand('vscode.open', uri, { ...options, background: !tab.isActive })
    }
    const left = tabsOf(shown).filter(other => isReviewDiff(other) && other.group.viewColumn === viewColumn)
    await vscode.window.tabGroups.close(left, true)
  }

  private hasFocus(tab: vscode.Tab): boolean {
    const panels = this.ctx.get('panels')
    const editor = panels ? panels.focusedEditor : vscode.window.activeTextEditor
    return tab.isActive && tab.group.isActive && editor !== undefined
  }
}

const pathOf = (tab: vscode.Tab): string => uriOfTab(tab)?.fsPath ?? ''

/** The file's ordinary tabs, but for those with unsaved text or a pin. */
function replaceableTabs({ path, hunks }: PendingFile): vscode.Tab[] {
  const tabs = hunks.length ? tabsOf(vscode.Uri.file(path)) : []
  return tabs.filter(({ input, isDirty, isPinned }) => input instanceof vscode.TabInputText && !isDirty && !isPinned)
}

/** The sides of a diff have no column. */
function diffEditorOf(uri: vscode.Uri): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find(
    ({ document, viewColumn }) => viewColumn === undefined && document.uri.toString() === uri.toString(),
  )
}

async function showInPlaceOf(diff: vscode.TextEditor, options: vscode.TextDocumentShowOptions): Promise<void> {
  const { document, selections, visibleRanges } = diff
  const editor = await vscode.window.showTextDocument(document, options)
  editor.selections = selections
  const first = visibleRanges[0]?.start.line ?? 0
  const last = visibleRanges.at(-1)?.end.line ?? 0
  // By its middle, since a line that is revealed at the top gets a margin above it.
  const middle = first === 0 ? 0 : Math.round((first + last) / 2)
  editor.revealRange(cursorAt(middle), vscode.TextEditorRevealType.InCenter)
}

/** The picker of "Search sessions": titles match at once, and messages as soon as the index answers. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { MAX_SEARCH_PAGE, type SearchResult } from '../../history/query/service.ts'
import { messageOf } from '../../base/errors.ts'
import { visibleSessions } from '../../view/tree/derive.ts'
import { deriveSearchResults } from '../../view/tree/search.ts'
import { plainLine } from '../notices.ts'
import { Presenter } from './presenter.ts'

/** After this long, matching titles are shown ahead of the index. */
const PATIENCE_MS = 150

interface Pick extends vscode.QuickPickItem {
  readonly sessionId?: string
  readonly seq?: number | undefined
}

export function searchSessions(ctx: Context): void {
  const picker = vscode.window.createQuickPick<Pick>()
  const presenter = new Presenter()
  const reading = ctx.sessionFeed.read()
  let searching = new AbortController()
  // Every log is checked once, not at each key.
  let quick = false

  // The picker's own filter would drop the items whose match it does not see.
  const note = (label: string): Pick => ({ label: plainLine(label), alwaysShow: true })
  const itemsOf = (results: readonly SearchResult[]): Pick[] =>
    results.slice(0, MAX_SEARCH_PAGE).map(({ session, hit }) => ({
      ...presenter.pick(session),
      alwaysShow: true,
      ...(hit && { detail: plainLine(hit.snippet), seq: hit.seq }),
    }))

  async function search(query: string): Promise<void> {
    searching.abort()
    searching = new AbortController()
    const { signal } = searching
    const show = (items: Pick[], busy: boolean): void => {
      if (!signal.aborted) Object.assign(picker, { items, busy })
    }
    picker.busy = true
    try {
      const history = await reading
      if (!query) {
        show(itemsOf(visibleSessions(history).map(session => ({ session, hit: undefined }))), false)
        return
      }
      const meanwhile = setTimeout(() => {
        show(itemsOf(deriveSearchResults(history, query, [])), true)
      }, PATIENCE_MS)
      const found = await ctx.sessionQuery
        .findSessions({
          query,
          archivedSessionIds: history.archivedSessionIds,
          limit: MAX_SEARCH_PAGE + 1,
          quick,
          signal,
        })
        .finally(() => {
          clearTimeout(meanwhile)
        })
      quick = true
      const hits = found.flatMap(({ hit }) => hit ?? [])
      const results = deriveSearchResults(history, query, hits)
      const items = itemsOf(results)
      if (!results.length) items.push(note(vscode.l10n.t('No session matches.')))
      if (results.length > MAX_SEARCH_PAGE)
        items.push(note(vscode.l10n.t('More sessions match. Type more to narrow them down.')))
      show(items, false)
    } catch (error) {
      show([note(messageOf(error))], false)
    }
  }

  picker.placeholder = vscode.l10n.t('Search the titles and messages of all sessions')
  picker.matchOnDetail = true
  picker.onDidChangeValue(value => search(value.trim()))
  picker.onDidAccept(() => {
    const [chosen] = picker.selectedItems
    if (!chosen?.sessionId) return
    const query = picker.value.trim()
    picker.hide()
    void vscode.commands.executeCommand('reins.openSession', chosen.sessionId, chosen.seq, query)
  })
  picker.onDidHide(() => {
    searching.abort()
    picker.dispose()
  })
  picker.show()
  void search('')
}

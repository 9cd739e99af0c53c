/** What the model is told about errors after a change. */
import { within } from '../../base/waiting.ts'
import { shownPath } from '../fs/paths.ts'
import type { FileChange } from '../fs/service.ts'
import { checkCallers } from './callers.ts'
import { introduced, isError } from './introduced.ts'
import { diagnosticEntry, listLocations, type Entry } from './listing.ts'
import type { Services } from './request.ts'
import type { Comparison } from './service.ts'

const SHOWN_ERRORS = 20
const NAMED_FILES = 5
const CALLERS_MS = 5000

export async function report(
  services: Services,
  changes: readonly FileChange[],
  comparisons: readonly Comparison[],
): Promise<string[]> {
  const fresh: Entry[] = []
  const undated: Entry[] = []
  const clean: string[] = []
  const unknown: string[] = []
  const unchecked: string[] = []
  const callers = (await within(CALLERS_MS, checkCallers(services, changes, comparisons)).catch(() => undefined)) ?? []
  for (const comparison of comparisons) {
    const { path } = comparison
    const after = callers.find(caller => caller.path === path)?.diagnostics ?? comparison.after
    const change = changes.find(each => each.path === path)
    if (after === 'no-server' || (change && change.after === undefined)) continue
    if (after === 'unchecked') {
      if (change) unchecked.push(path)
      continue
    }
    const origin = change?.movedFrom ?? path
    const oldText = changes.find(each => each.path === origin)?.before?.text
    const baseline =
      change && oldText === undefined ? [] : (comparisons.find(each => each.path === origin)?.before ?? 'unknown')
    if (!change && (after === 'unknown' || typeof baseline === 'string')) continue
    if (after === 'unknown') {
      unknown.push(path)
      continue
    }
    const errors =
      typeof baseline === 'string'
        ? after.filter(isError)
        : introduced(baseline, after, oldText ?? '', change?.after ?? '')
    const entries = typeof baseline === 'string' ? undated : fresh
    for (const error of errors) entries.push(diagnosticEntry(path, error))
    if (change && !errors.length) clean.push(path)
  }
  const hasBaseline = (path: string): boolean =>
    comparisons.some(each => each.path === path && typeof each.before !== 'string')
  const atCalls = callers
    .filter(({ path }) => !hasBaseline(path))
    .flatMap(caller => caller.atCalls.map(error => diagnosticEntry(caller.path, error)))

  const names = (paths: readonly string[]): string =>
    paths.length > NAMED_FILES
      ? `${paths.length} files`
      : paths.map(path => shownPath(path, services.exec.agent.session.header.cwd)).join(', ')
  const list = async (heading: string, entries: readonly Entry[]): Promise<string> => {
    const text = entries.length ? (await listLocations(services, entries, '', SHOWN_ERRORS)).text : ''
    return text && `${heading}\n${text}`
  }
  const errors = [
    await list('New errors:', fresh),
    await list('Errors at calls of what you changed:', atCalls),
    await list('Errors now, some of which may be old:', undated),
  ].filter(Boolean)
  const silence = unknown.length ? `Errors in ${names(unknown)} are unknown: the language server did not answer.` : ''
  for (const note of [...errors, silence]) if (note) services.exec.addNote(note)
  const isClean = clean.length > 0 && !fresh.length && !atCalls.length
  const allClear = isClean ? `No new errors in ${names(clean)}.` : ''
  const rest = unchecked.length ? `Not checked for errors: ${names(unchecked)}.` : ''
  return [...errors, allClear, silence, rest].filter(Boolean)
}

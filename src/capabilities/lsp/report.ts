/** What the model is told about errors after a change. */
import { shownPath } from '../fs/paths.ts'
import type { FileChange } from '../fs/service.ts'
import { introduced, isError } from './introduced.ts'
import { diagnosticEntry, listLocations, type Entry } from './listing.ts'
import type { Services } from './request.ts'
import type { Comparison } from './service.ts'

const SHOWN_ERRORS = 20
const NAMED_FILES = 5

export async function report(
  services: Services,
  changes: readonly FileChange[],
  comparisons: readonly Comparison[],
): Promise<string[]> {
  const fresh: Entry[] = []
  const undated: Entry[] = []
  const clean: string[] = []
  const unknown: string[] = []
  for (const { path, after } of comparisons) {
    const change = changes.find(each => each.path === path)
    if (after === 'no-server' || (change && change.after === undefined)) continue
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
    await list('Errors now, some of which may be old:', undated),
  ].filter(Boolean)
  const silence = unknown.length ? `Errors in ${names(unknown)} are unknown: the language server did not answer.` : ''
  for (const note of [...errors, silence]) if (note) services.exec.addNote(note)
  return [...errors, clean.length && !fresh.length ? `No new errors in ${names(clean)}.` : '', silence].filter(Boolean)
}

/** Reading some types of event from a log, without building a session or parsing the other lines. */
import type { SessionEvent } from '../../session/events.ts'
import { endSeqOf, isRow, type LogEntry } from '../../session/rows.ts'
import { escapedForPattern } from '../../session/text.ts'
import type { LogScan, StoredLog } from '../backend.ts'
import type { SessionPersistence, SkimmedLog } from '../service.ts'
import { damageOf, linesOf, parseEntry } from './entries.ts'

interface Filter { readonly wanted: ReadonlySet<string>, readonly skip: RegExp }

/** A listing skims thousands of logs for the same types. */
const filters = new WeakMap<readonly string[], Filter>()

function filterFor(types: readonly string[]): Filter {
  const known = filters.get(types)
  if (known) return known
  const wanted = new Set(types.includes('user/message') ? [...types, 'steering/message'] : types)
  const names = [...wanted].map(escapedForPattern).join('|')
  const filter = { wanted, skip: new RegExp(`^\\{"type":"(?!(?:${names})")`) }
  filters.set(types, filter)
  return filter
}

/** The lines that `skimScan` would parse. Throws at damage. */
export function sift({ batches }: LogScan, types: readonly string[]): string {
  const { skip } = filterFor(types)
  let kept = ''
  let skipped = ''
  for (const line of linesOf(batches)) {
    skipped = skip.test(line) ? line : ''
    if (!skipped) kept += `${line}\n`
  }
  return `${kept}${skipped}\n`
}

export async function skim(log: StoredLog, { types, cursor = '' }: Parameters<SessionPersistence['skim']>[1]): Promise<SkimmedLog> {
  const [before = '0', place] = cursor.split(' ')
  const scan = await log.scan(place)
  // The lines of a torn tail are read again after the cursor, so the length tells which of them are known.
  return skimScan(scan, log.path, types, scan.restarted ? 0 : Number(before))
}

export function skimScan(scan: LogScan, path: string, types: readonly string[], from: number): SkimmedLog {
  const head = scan.head()
  const { wanted, skip } = filterFor(types)
  const context = { sessionId: head.header.id, messageIdAt: () => undefined }
  const events: SessionEvent[] = []
  let { damage } = head
  let length = from
  let last: string | LogEntry | undefined
  try {
    try {
      for (const line of damage?.kind === 'unsupported' ? [] : linesOf(scan.batches)) {
        last = skip.test(line) ? line : parseEntry(line, context)
        if (typeof last !== 'string' && !isRow(last) && wanted.has(last.type) && last.seq >= from) events.push(last)
      }
    } finally {
      if (last) length = endSeqOf(typeof last === 'string' ? parseEntry(last, context) : last)
    }
  } catch (error) {
    damage ??= damageOf(error, length)
  }
  return { header: head.header, revision: scan.revision, path, events, length, cursor: `${length} ${scan.end().cursor}`, restarted: scan.restarted, ...damage && { damage } }
}

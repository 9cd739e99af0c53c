/** Reading some types of event from a log, without building a session or parsing the other lines. */
import { getOrCreate } from '../../base/lazy.ts'
import type { SessionEvent } from '../../session/events.ts'
import { isUint } from '../../base/json.ts'
import { endSeqOf, firstSeqOf, isChunkRun } from '../../session/entries.ts'
import { escapedForPattern } from '../../base/text.ts'
import type { LogScan, StoredLog } from '../backend.ts'
import type { SessionPersistence, SkimmedLog } from '../service.ts'
import { damageOf, linesOf, parseEntry } from './entries.ts'

/** A listing skims thousands of logs for the same types. */
const patterns = new WeakMap<readonly string[], RegExp>()

/** The lines that may hold one of `types`, and enough others to tell how far the log goes. */
export function sift({ batches }: LogScan, types: readonly string[]): Iterable<string> {
  const skip = getOrCreate(patterns, types, () => {
    const names = types.includes('user/message') ? [...types, 'steering/message'] : types
    return new RegExp(`\\{"type":"(?!(?:${names.map(escapedForPattern).join('|')})")`, 'y')
  })
  return linesOf(batches, skip)
}

export async function skim(
  log: StoredLog,
  { types, cursor = '' }: Parameters<SessionPersistence['skim']>[1],
): Promise<SkimmedLog> {
  const [before = '0', position] = cursor.split(' ')
  const scan = await log.scan(position, true)
  // The lines of a torn tail are read again after the cursor, so the length tells which of them are known.
  return parseSifted(sift(scan, types), scan, log.path, types, scan.restarted ? 0 : Number(before))
}

export function parseSifted(
  lines: Iterable<string>,
  scan: Omit<LogScan, 'batches'>,
  path: string,
  types: readonly string[],
  from: number,
): SkimmedLog {
  const head = scan.head()
  const context = { sessionId: head.header.id, messageIdAt: () => undefined }
  const events: SessionEvent[] = []
  let { damage } = head
  let length = from
  let reached = 0
  try {
    for (const line of damage?.kind === 'unsupported' ? [] : lines) {
      const entry = parseEntry(line, context)
      const seq = firstSeqOf(entry)
      if (!isUint(seq) || seq < reached) throw new Error('An event is out of order.')
      reached = endSeqOf(entry)
      length = reached
      if (!isChunkRun(entry) && types.includes(entry.type) && entry.seq >= from) events.push(entry)
    }
  } catch (error) {
    damage ??= damageOf(error, length)
  }
  return {
    header: head.header,
    revision: scan.revision,
    path,
    events,
    length,
    cursor: `${length} ${scan.end().cursor}`,
    restarted: scan.restarted,
    ...(damage && { damage }),
  }
}

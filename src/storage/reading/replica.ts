/** Bringing a session in memory up to what its stored log holds. */
import { jsonEqual } from '../../base/json.ts'
import { endSeqOf, expandEntry, firstSeqOf, type LogEntry } from '../../session/entries.ts'
import { Session } from '../../session/session.ts'
import type { LogEnd, LogScan, StoredLog } from '../backend.ts'
import type { Damage } from '../service.ts'
import { damageOf, linesOf, parseEntry } from './entries.ts'

/** How a session in memory stands to its log. */
export interface Replica {
  readonly session: Session
  /** How many of its events the log holds. The rest are unsaved. */
  stored: number
  /** Undefined until the log exists. */
  end?: LogEnd | undefined
  /** Undefined for a log that this process made, until it is first read. */
  log?: StoredLog | undefined
  revision?: string | undefined
  damage?: Damage | undefined
  /** Its latest events came from the log, so a turn that they leave open is another process's. */
  inherited: boolean
  /** The length it had when it last took events from the log. */
  adopted?: number
}

/** A session read from a log. It has no seed to mark the end of, because that would be an event which the log does not have. */
export class StoredSession extends Session {
  declare firstLiveSeq: number
}

class Conflict extends Error {}

export async function readReplica(log: StoredLog): Promise<Replica & { session: StoredSession }> {
  const scan = await log.scan()
  const { header, damage } = scan.head()
  const replica: Replica & { session: StoredSession } = {
    session: new StoredSession(header),
    stored: 0,
    log,
    revision: scan.revision,
    inherited: true,
  }
  if (damage?.kind !== 'unsupported') takeIn(replica, scan)
  replica.damage = damage ?? log.superseded() ?? replica.damage
  return replica
}

/** Takes in what was added to the log. False if the log and the session disagree, so that neither continues the other. */
export async function catchUp(replica: Replica, log: StoredLog): Promise<boolean> {
  return takeIn(replica, await log.scan(replica.end?.cursor))
}

function takeIn(replica: Replica, scan: LogScan): boolean {
  const { session, stored } = replica
  const { length } = session
  replica.revision = scan.revision
  const context = {
    sessionId: session.id,
    messageIdAt(seq: number): string | undefined {
      const event = session.eventAt(seq)
      return event?.type === 'tool/result' ? event.data.message.id : undefined
    },
  }
  let reached = scan.restarted ? 0 : stored
  // The lines of a torn tail come again, as do those before damage, and all of a log that was rewritten.
  let overlapping = scan.restarted || length > stored || Boolean(replica.end?.torn ?? replica.damage)

  function* unseen(): Generator<LogEntry> {
    for (const line of linesOf(scan.batches)) {
      const entry = parseEntry(line, context)
      if (overlapping && firstSeqOf(entry) < length) {
        reached = endSeqOf(entry)
        if (reached >= stored) yield* beyond(session, entry, length)
      } else {
        overlapping = false
        yield entry
      }
    }
  }
  try {
    session.adopt(unseen())
    replica.damage = undefined
    if (reached < stored) return false
  } catch (error) {
    if (error instanceof Conflict) return false
    replica.damage = damageOf(error, Math.max(reached, session.length > length ? session.length : 0))
  }
  if (session.length > length)
    Object.assign(replica, { stored: session.length, adopted: session.length, inherited: true })
  else replica.stored = Math.max(stored, reached)
  // The scan stops inside a batch that holds a bad event, so the next one has to start where this one did.
  if (!replica.damage) replica.end = scan.end()
  return true
}

/** The events of `entry` from `length` on. Those before must be the ones that the session has. */
function beyond(session: Session, entry: LogEntry, length: number): LogEntry[] {
  const known = session.entriesFrom(firstSeqOf(entry), Math.min(length, endSeqOf(entry))).flatMap(expandEntry)
  const events = expandEntry(entry)
  if (!jsonEqual(known, events.slice(0, known.length))) throw new Conflict()
  return events.slice(known.length)
}

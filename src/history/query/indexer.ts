/** Brings the search index level with the stored logs, reading only what was added to each. */
import type { Context } from '@deepseek-ai/cordis'
import { messageOf } from '../../base/errors.ts'
import { expandEntry } from '../../session/entries.ts'
import type { SessionEvent } from '../../session/events.ts'
import { Pacer } from '../../base/pacer.ts'
import { foldEntries } from '../../session/projections/fold.ts'
import type { SkimmedLog } from '../../storage/service.ts'
import { activityProjection, MALFORMED, summarise, type Activity } from '../feed/summary.ts'
import type { IndexFile, Reading } from './index-file.ts'
import { isConversation, MESSAGE_EVENTS, textOfEvent } from './text.ts'

/** The text that one transaction takes in, which bounds how long it blocks this thread and other processes. */
const BATCH_CHARS = 200_000
const SESSION_CHARS = 200
const TYPES = [...MESSAGE_EVENTS, ...activityProjection.events]

/** With `quick`, it looks only at the logs that `changes` names. */
export async function updateIndex(ctx: Context, index: IndexFile, quick: boolean, signal: AbortSignal): Promise<void> {
  const persistence = ctx.sessionPersistence
  const { version, progress } = index
  const { revisions, complete, cursor } = await persistence.changes(quick ? progress : undefined)
  const indexed =
    complete || revisions.size
      ? index.revisions(complete ? undefined : [...revisions.keys()])
      : new Map<string, string | null>()
  const stale = [...revisions.keys()].filter(id => revisions.get(id) && indexed.get(id) !== revisions.get(id))
  const gone = [...indexed.keys()].filter(id => !revisions.get(id))
  if (!stale.length && !gone.length && cursor === progress) return

  const pacer = new Pacer()
  const batch: (() => void)[] = []
  let chars = 0
  let level = true
  const commit = (): void => {
    chars = 0
    index.transaction(() => {
      for (const write of batch.splice(0)) write()
      // Of two processes that index at once, either may have put an older reading over a newer one. The next search looks at every log.
      if (index.version !== version) index.progress = undefined
    })
  }
  const queue = async (size: number, write: () => void): Promise<void> => {
    batch.push(write)
    chars += size
    if (chars >= BATCH_CHARS) commit()
    if (pacer.due) await pacer.pause(signal)
  }
  for (const id of gone)
    await queue(BATCH_CHARS / 10, () => {
      index.remove(id)
    })
  for (const id of stale) {
    const old = index.reading(index.keyOf(id))
    const log = await persistence.skim(id, { types: TYPES, cursor: old?.cursor }).catch((error: unknown) => {
      ctx.logger.warn('Session %s cannot be searched: %s', id, messageOf(error))
      level = false
    })
    if (!log) continue
    // A cursor that no longer fits means that the log was replaced.
    await queue(SESSION_CHARS, () => {
      index.begin(id, log.restarted ? old?.cursor : undefined)
    })
    const reading = readingOf(log, log.restarted ? undefined : old)
    const recovered = reading.activity.turn === 'open' ? await recoveredAfterCrash(ctx, id, log.length) : []
    for (const event of [...log.events, ...recovered]) {
      const text = conversationText(event)
      if (text)
        await queue(text.length, () => {
          index.add(id, { seq: event.seq, type: event.type, text })
        })
    }
    await queue(0, () => {
      index.finish(id, reading, summarise(reading, false).updatedAt)
    })
  }
  batch.push(() => {
    index.progress = level ? cursor : undefined
  })
  commit()
}

/** The cut-off reply or output of a dead turn. It is stored, at the same seqs, only when the session is continued. */
async function recoveredAfterCrash(ctx: Context, id: string, stored: number): Promise<SessionEvent[]> {
  const persistence = ctx.sessionPersistence
  if (ctx.get('sessions')?.get(id)?.position.turnOpen || (await persistence.writerOf(id))) return []
  const view = await persistence.inspect(id).catch(() => undefined)
  return view?.session.entriesFrom(stored).flatMap(expandEntry) ?? []
}

function readingOf({ header, path, revision, cursor, events, damage }: SkimmedLog, old: Reading | undefined): Reading {
  const start = old?.activity ?? activityProjection.init()
  try {
    const activity = foldEntries(activityProjection, start, events) as Activity
    return { header, path, revision, cursor, activity, damage: old?.damage === MALFORMED ? MALFORMED : damage?.message }
  } catch {
    return { header, path, revision, cursor, activity: start, damage: MALFORMED }
  }
}

/** A skim checks no payloads, and a malformed message must not stop the rest from being found. */
function conversationText(event: SessionEvent): string {
  try {
    return isConversation(event) ? textOfEvent(event) : ''
  } catch {
    return ''
  }
}

/** Turns what sessions log into telemetry records. It listens to nothing until a row provides `ctx.sessionTelemetry`. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import { messageOf } from '../../base/errors.ts'
import type { SessionEvent } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import { isChunkRun, type LogEntry } from '../../session/entries.ts'
import type {} from '../../session/service.ts'
import type { Session } from '../../session/session.ts'
import type { SessionTelemetryRecord } from './service.ts'

export const name = 'session-telemetry'

export function apply(ctx: Context): void {
  ctx.inject(['sessionTelemetry'], capture)
}

function capture(ctx: Context): void {
  const telemetry = ctx.sessionTelemetry
  const send = (record: SessionTelemetryRecord): void => {
    try {
      const cleared = ctx.waterfall('session-telemetry/record', record, () => record)
      if (cleared) telemetry.emit(cleared)
    } catch (error) {
      ctx.logger.warn('A telemetry record was withheld: %s', messageOf(error))
    }
  }
  ctx.on('session/entries', (session, entries, stored) => {
    // What another process wrote is its own to send.
    if (stored || telemetry.sharing === 'disabled') return
    for (const entry of telemetry.sharing === 'full' ? entries : releasedBy(entries, session)) {
      // Streamed pieces are left out, since the finished message holds them all.
      if (!isChunkRun(entry) && entry.type !== 'assistant/chunk') send(recordOf(session, entry))
    }
  })
  ctx.on('agent/error', ({ agent, error }) => {
    if (telemetry.sharing !== 'full') return
    send({
      channel: 'ops',
      time: Date.now(),
      severity: 'error',
      attributes: { 'telemetry.op': 'agent-error', 'session.id': agent.id },
      body: { message: messageOf(error) },
    })
  })
}

/** A feedback releases what came since the one before it, whichever process wrote that. */
function releasedBy(entries: readonly LogEntry[], session: Session): LogEntry[] {
  return entries.flatMap(entry => {
    if (entry.type !== 'feedback/record') return []
    const previous = session.ofType('feedback/record').findLast(({ seq }) => seq < entry.seq)
    return session.entriesFrom((previous?.seq ?? -1) + 1, entry.seq + 1)
  })
}

function recordOf({ header }: Session, event: SessionEvent): SessionTelemetryRecord {
  const failed =
    event.type === 'tool/result'
      ? event.data.message.content[0].isError
      : event.type === 'turn/end' && event.data.reason.kind === 'error'
  const attributes = defined({
    'session.id': header.id,
    'session.cwd': header.cwd,
    'session.parent_id': header.parentSession,
    'session.seed_length': header.seedLength,
    'event.type': event.type,
    'event.seq': event.seq,
  })
  return {
    channel: 'ledger',
    time: event.time,
    severity: failed ? 'error' : 'info',
    attributes,
    body: structuredClone(event.data),
  }
}

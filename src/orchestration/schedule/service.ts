/**
 * The reminders that a session's log holds. The plugin fires them only while the session is open and idle. Reading them
 * is a pure fold, which throws nothing and may run at any time.
 */
import type { Schedule } from '../../session/events.ts'
import { sessionFold } from '../../session/fold.ts'
import type { Session } from '../../session/session.ts'

interface Reminders {
  readonly from: number
  readonly pending: Map<string, Readonly<Schedule>>
}

const remindersOf = sessionFold<Reminders>(
  session => ({ from: session.header.seedLength ?? 0, pending: new Map() }),
  (state, event) => {
    // A fork does not take over its parent's reminders.
    if (event.type !== 'schedule/change' || event.seq < state.from) return state
    const { data } = event
    const schedule = data.operation === 'create' ? data.schedule : state.pending.get(data.id)
    if (!schedule) return state
    if (data.operation === 'create') {
      state.pending.set(schedule.id, schedule)
    } else if (data.operation === 'dispatch' && schedule.kind === 'every') {
      // Repeats that were missed collapse into the one that has just fired.
      const due = Date.parse(schedule.scheduledAt)
      const period = schedule.everySeconds * 1000
      const fired = data.acceptedAt ? Date.parse(data.acceptedAt) : event.time
      const periods = Math.floor(Math.max(0, fired - due) / period) + 1
      state.pending.set(schedule.id, { ...schedule, scheduledAt: new Date(due + periods * period).toISOString() })
    } else {
      state.pending.delete(schedule.id)
    }
    return state
  },
)

/** Those still to fire, soonest first. `scheduledAt` is when each fires next. */
export function schedulesOf(session: Session): Readonly<Schedule>[] {
  if (!session.last('schedule/change')) return []
  const pending = [...remindersOf(session).pending.values()]
  return pending.sort((a, b) => Date.parse(a.scheduledAt) - Date.parse(b.scheduledAt))
}

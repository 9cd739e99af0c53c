/** State that is computed from a log and kept up with it, at a cost that follows what was appended. */
import { getOrCreate } from '../base/lazy.ts'
import type { SessionEvent, SurfaceEvent } from './events.ts'
import { isChunkRun, type LogEntry } from './entries.ts'
import type { Session } from './session.ts'

/** Returns a reader of the folded state. `apply` sees every event but chunks, once, and may change the state in place. */
export function sessionFold<State>(
  init: (session: Session) => State,
  apply: (state: State, event: SessionEvent) => State,
): (session: Session) => State {
  const cells = new WeakMap<Session, { state: State; next: number }>()
  return session => {
    const cell = getOrCreate(cells, session, () => ({ state: init(session), next: 0 }))
    for (; cell.next < session.entries.length; cell.next++) {
      const entry = session.entries[cell.next] as LogEntry
      if (!isChunkRun(entry) && entry.type !== 'assistant/chunk') cell.state = apply(cell.state, entry)
    }
    return cell.state
  }
}

/** Like `sessionFold`, over what the model still sees. A replacement starts the fold again. */
export function surfaceFold<State>(
  init: () => State,
  apply: (state: State, event: SurfaceEvent) => State,
): (session: Session) => State {
  const cells = new WeakMap<Session, { state: State; next: number; generation: number }>()
  return session => {
    let cell = cells.get(session)
    if (cell?.generation !== session.surfaceGeneration) {
      cell = { state: init(), next: 0, generation: session.surfaceGeneration }
      cells.set(session, cell)
    }
    for (; cell.next < session.surface.length; cell.next++)
      cell.state = apply(cell.state, session.surface[cell.next] as SurfaceEvent)
    return cell.state
  }
}

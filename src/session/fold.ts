/** State that is computed from a log and kept up with it, at a cost that follows what was appended. */
import type { SessionEvent } from './events.ts'
import { isChunkRun } from './entries.ts'
import type { Session } from './session.ts'

/** Returns a reader of the folded state. `apply` sees every event but chunks, once, and may change the state in place. */
export function sessionFold<State>(
  init: (session: Session) => State,
  apply: (state: State, event: SessionEvent) => State,
): (session: Session) => State {
  const cells = new WeakMap<Session, { state: State; next: number }>()
  return session => {
    let cell = cells.get(session)
    if (!cell) cells.set(session, (cell = { state: init(session), next: 0 }))
    for (let entry; (entry = session.entries[cell.next]); cell.next++) {
      if (!isChunkRun(entry) && entry.type !== 'assistant/chunk') cell.state = apply(cell.state, entry)
    }
    return cell.state
  }
}

/** Like `sessionFold`, over what the model still sees. A replacement starts the fold again. */
export function surfaceFold<State>(
  init: () => State,
  apply: (state: State, event: Session['surface'][number]) => State,
): (session: Session) => State {
  const cells = new WeakMap<Session, { state: State; next: number; generation: number }>()
  return session => {
    let cell = cells.get(session)
    if (cell?.generation !== session.surfaceGeneration)
      cells.set(session, (cell = { state: init(), next: 0, generation: session.surfaceGeneration }))
    for (let node; (node = session.surface[cell.next]); cell.next++) cell.state = apply(cell.state, node)
    return cell.state
  }
}

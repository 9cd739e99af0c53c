/** The provider of `ctx.sessionProjections`. A unit is folded when its value is wanted, from where it last stopped. */
import { Service, type Context } from '@deepseek-ai/cordis'
import { getOrCreate } from '../../base/lazy.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import { isUint } from '../../base/json.ts'
import { firstSeqOf, type LogEntry } from '../entries.ts'
import type {} from '../service.ts'
import type { Session } from '../session.ts'
import { checkedView, foldEntries } from './fold.ts'
import type {
  ProjectionChange,
  ProjectionDefinition,
  ProjectionCheckpoint,
  ProjectionSnapshot,
  SessionProjections,
} from './service.ts'

export const name = 'session-projection'

export function apply(ctx: Context): void {
  new ProjectionRegistry(ctx)
}

interface Cell {
  state: unknown
  length: number
  failed?: true
}
interface Unit {
  readonly definition: ProjectionDefinition
  readonly cells: WeakMap<Session, Cell>
}

class ProjectionRegistry extends Service implements SessionProjections {
  private readonly units = new Map<string, Unit>()

  constructor(ctx: Context) {
    super(ctx, 'sessionProjections')
  }

  register<State, Value>(definition: ProjectionDefinition<State, Value>): () => void {
    const { key, stateVersion } = definition
    if (this.units.has(key))
      throw new ReinsError('PROJECTION_EXISTS', `A projection named "${key}" is already registered.`)
    if (!isUint(stateVersion))
      throw new ReinsError('PROJECTION_INVALID', `The projection "${key}" needs a stateVersion that is a whole number.`)
    const dispose = this.ctx.effect(() => {
      this.units.set(key, { definition, cells: new WeakMap() })
      return () => void this.units.delete(key)
    })
    return () => void dispose()
  }

  definitions(): ProjectionDefinition[] {
    return [...this.units.values()].map(({ definition }) => definition)
  }

  snapshot(session: Session, keys?: readonly string[]): ProjectionSnapshot {
    const values: Record<string, unknown> = {}
    for (const [key, unit] of this.units) {
      if (!keys || keys.includes(key))
        this.withState(unit, session, session.length, state => {
          values[key] = checkedView(unit.definition, state)
        })
    }
    return { asOfSeq: session.length - 1, values }
  }

  checkpoint(session: Session): Record<string, ProjectionCheckpoint> {
    const checkpoints: Record<string, ProjectionCheckpoint> = {}
    for (const [key, unit] of this.units) {
      this.withState(unit, session, session.length, val => {
        checkpoints[key] = { ver: unit.definition.stateVersion, seq: session.length - 1, val }
      })
    }
    return checkpoints
  }

  onChanged(listener: (change: ProjectionChange) => void): () => void {
    // Each listener has its own record of what it has seen, since a snapshot may fold an append before the listener hears of it.
    const seen = new WeakMap<Unit, WeakMap<Session, { state: unknown }>>()
    const dispose = this.ctx.on('session/entries', (session, entries) => {
      for (const [key, unit] of this.units) {
        const states = getOrCreate(seen, unit, () => new WeakMap())
        if (!states.has(session))
          this.withState(unit, session, firstSeqOf(entries[0] as LogEntry), state => states.set(session, { state }))
        let change: ProjectionChange | undefined
        this.withState(unit, session, session.length, state => {
          if (!Object.is(state, states.get(session)?.state))
            change = { session, key, value: checkedView(unit.definition, state), seq: session.length - 1 }
          states.set(session, { state })
        })
        if (change) listener(change)
      }
    })
    return () => void dispose()
  }

  /** Hands over the state after at least `length` events. A unit that throws is reported once, and is then left out for that session. */
  private withState(
    { definition, cells }: Unit,
    session: Session,
    length: number,
    use: (state: unknown) => unknown,
  ): void {
    if (cells.get(session)?.failed) return
    try {
      const cell = getOrCreate(cells, session, () => ({ state: definition.init(), length: 0 }))
      cell.state = foldEntries(definition, cell.state, session.entriesFrom(cell.length, length))
      cell.length = Math.max(cell.length, length)
      use(cell.state)
    } catch (error) {
      cells.set(session, { state: undefined, length, failed: true })
      this.ctx.logger.warn(
        'The projection "%s" is left out for session %s: %s',
        definition.key,
        session.id,
        messageOf(error),
      )
    }
  }
}

/** The provider of `ctx.sessions`. It does no I/O: persistence listens to its events. */
import type { Context } from '@deepseek-ai/cordis'
import { getOrCreate } from '../base/lazy.ts'
import { Dispatcher } from '../base/dispatch.ts'
import { ReinsError } from '../base/errors.ts'
import { forkOptions } from './fork.ts'
import { SESSION_FORMAT_VERSION } from './header.ts'
import { newId } from './messages.ts'
import { expandEntry } from './entries.ts'
import type { CreateSessionOptions, SessionStore } from './service.ts'
import { Session } from './session.ts'

export const name = 'session'

export function apply(ctx: Context): void {
  ctx.provide('sessions', new LiveSessions(new Dispatcher(ctx)))
}

/** `taken` settles when the current holders have the lock; `settled` when the latest take or release is over. */
interface Holds {
  count: number
  taken: Promise<void>
  settled: Promise<unknown>
}

class LiveSessions implements SessionStore {
  private readonly live = new Map<string, Session>()
  private readonly holds = new WeakMap<Session, Holds>()
  private readonly events: Dispatcher

  constructor(events: Dispatcher) {
    this.events = events
  }

  create(id?: string, options?: CreateSessionOptions): Session {
    const session = this.prepare(id, options)
    this.enter(session)
    this.announce(session)
    return session
  }

  prepare(id: string = `session-${newId()}`, { meta, seed }: CreateSessionOptions = {}): Session {
    this.refuseTaken(id)
    return new Session(
      { createdAt: Date.now(), delegationDepth: 0, ...meta, version: SESSION_FORMAT_VERSION, id },
      seed,
    )
  }

  enter(session: Session): void {
    this.refuseTaken(session.id)
    this.live.set(session.id, session)
    session.listen((entries, stored) => {
      this.events.emit('session/entries', session, entries, stored)
      if (!this.events.hasListeners('session/event')) return
      for (const event of entries.flatMap(expandEntry)) this.events.emit('session/event', session, event)
    })
  }

  announce(session: Session): void {
    this.events.emit('session/created', session)
  }

  async dispose(session: Session): Promise<void> {
    if (this.live.get(session.id) !== session) return
    await this.holds.get(session)?.settled
    // A failed flush leaves the session live, so that its events can still be saved.
    await this.flush(session)
    if (!this.live.delete(session.id)) return
    session.listen(undefined)
    this.events.emit('session/disposed', session)
  }

  get(id: string): Session | undefined {
    return this.live.get(id)
  }

  list(): Session[] {
    return [...this.live.values()]
  }

  fork(source: Session | string, boundary?: number, childId?: string): Session {
    const id = typeof source === 'string' ? source : source.id
    const session = this.live.get(id)
    if (!session) throw new ReinsError('SESSION_NOT_FOUND', `No live session has the id ${id}.`)
    if (source !== id && source !== session)
      throw new ReinsError('SESSION_NOT_LIVE', `That object is no longer the live session ${id}.`)
    return this.create(childId, forkOptions(session, boundary))
  }

  flush(session: Session): Promise<void> {
    return this.events.parallel('session/flush', session)
  }

  async hold(session: Session): Promise<() => Promise<void>> {
    const holds = getOrCreate(this.holds, session, () => ({
      count: 0,
      taken: Promise.resolve(),
      settled: Promise.resolve(),
    }))
    const enqueue = (step: () => Promise<void>): Promise<void> => {
      const done = holds.settled.then(step)
      holds.settled = done.catch(() => undefined)
      return done
    }
    if (holds.count++ === 0) holds.taken = enqueue(() => this.events.serial('session/hold', session))
    try {
      await holds.taken
    } catch (error) {
      holds.count--
      throw error
    }
    let released = false
    return async () => {
      if (released) return
      released = true
      if (--holds.count === 0)
        await enqueue(() => this.flush(session).finally(() => this.events.parallel('session/release', session)))
    }
  }

  async write<T>(session: Session, change: () => T | Promise<T>): Promise<T> {
    const release = await this.hold(session)
    try {
      return await change()
    } finally {
      await release()
    }
  }

  private refuseTaken(id: string): void {
    if (this.live.has(id)) throw new ReinsError('SESSION_ALREADY_EXISTS', `Session ${id} already exists.`)
  }
}

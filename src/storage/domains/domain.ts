/** One storage domain over any backend: its lock, its version rule, and telling listeners what changed. */
import type { Context } from '@deepseek-ai/cordis'
import { Dispatcher } from '../../base/dispatch.ts'
import { attempt, codeOf, messageOf, ReinsError } from '../../base/errors.ts'
import { deepFreeze, isRecord, jsonEqual } from '../../base/json.ts'
import { spell } from '../../base/phrase.ts'
import { KeyedQueue } from '../../base/queue.ts'
import type { Locks } from '../lock.ts'
import { poll } from '../poll.ts'
import type { Domain, DomainSpec, DomainState, StorageBackend } from './service.ts'

const LOCK_PATIENCE_MS = 15_000

type Listener<State> = (state: State, previous: State) => void

export class SharedDomain<State extends DomainState> implements Domain<State> {
  private readonly ctx: Context
  private readonly spec: DomainSpec<State>
  private readonly backend: () => Promise<StorageBackend>
  private readonly locks: Locks
  private readonly queue = new KeyedQueue()
  private readonly listeners = new Set<Listener<State>>()
  private known: { readonly revision: string | undefined; readonly state: State } | undefined
  private stopPolling: (() => void) | undefined

  constructor(ctx: Context, spec: DomainSpec<State>, backend: () => Promise<StorageBackend>, locks: Locks) {
    if (!/^[a-z][a-z0-9_-]*$/.test(spec.name))
      throw new Error(`"${spec.name}" cannot name a storage domain. Use lower-case letters, digits, _ and -.`)
    this.ctx = ctx
    this.spec = spec
    this.backend = backend
    this.locks = locks
  }

  read(): Promise<State> {
    return this.queue.run('read', async () => this.refresh(await this.backend(), false))
  }

  update(change: (state: State) => State | Promise<State>): Promise<State> {
    const { name, version, cache = false } = this.spec
    return this.queue.run('update', async () => {
      const backend = await this.backend()
      const release = await this.locks.acquire(name, LOCK_PATIENCE_MS)
      if (typeof release !== 'function')
        throw new ReinsError(
          'STORAGE_BUSY',
          `${backend.locate(name)} is locked by ${spell(release.description)}. Try again.`,
        )
      try {
        // Two quick saves can leave the same revision, so data that matters is always read again before it is changed.
        const previous = await this.queue.run('read', () => this.refresh(backend, !cache))
        const state = await change(previous)
        if (state === previous) return state
        return await this.queue.run('read', async () => {
          await backend.save(name, { version, global: state.global, tables: state.tables }, !cache)
          return this.install(backend.revision(name), state)
        })
      } finally {
        release()
      }
    })
  }

  watch(listener: Listener<State>): () => void {
    this.listeners.add(listener)
    this.stopPolling ??= poll(() => this.read(), this.warn)
    return () => {
      this.listeners.delete(listener)
      if (this.listeners.size) return
      this.stopPolling?.()
      this.stopPolling = undefined
    }
  }

  close(): Promise<void> {
    this.stopPolling?.()
    return this.queue.idle()
  }

  private async refresh(backend: StorageBackend, always: boolean): Promise<State> {
    const { known } = this
    const revision = backend.revision(this.spec.name)
    if (known && known.revision === revision && !always) return known.state
    const state = revision === undefined ? this.spec.initial : await this.load(backend)
    return this.install(revision, known && jsonEqual(state, known.state) ? known.state : state)
  }

  private async load(backend: StorageBackend): Promise<State> {
    const { spec } = this
    const location = backend.locate(spec.name)
    try {
      const unit = await backend.load(spec.name)
      if (!unit || (spec.cache && unit.version < spec.version)) return spec.initial
      const { version, global, tables } = unit
      if (version > spec.version || (version < spec.version && !spec.parse)) {
        const advice = version > spec.version ? ' Update Reins to use it.' : ''
        throw new ReinsError(
          'STORAGE_VERSION_UNSUPPORTED',
          `${location} holds version ${version} of "${spec.name}", and this Reins reads version ${spec.version}. It was left untouched.${advice}`,
        )
      }
      if (!isRecord(tables) || !Object.values(tables).every(isRecord)) throw new Error('its tables are not objects')
      const state = { global, tables: { ...spec.initial.tables, ...tables } }
      return spec.parse ? spec.parse(state, version) : (state as State)
    } catch (error) {
      // An error with a code is a refusal or a failure of the disk, and says nothing about the data.
      if (codeOf(error)) throw error
      if (spec.cache) return spec.initial
      throw new ReinsError(
        'STORAGE_CORRUPT',
        `${location} cannot be read: ${messageOf(error)}. It was left untouched. Mend it, or move it away to start afresh.`,
        { cause: error },
      )
    }
  }

  private install(revision: string | undefined, state: State): State {
    const previous = this.known?.state ?? state
    this.known = { revision, state: deepFreeze(state) }
    if (state === previous) return state
    for (const listener of this.listeners)
      attempt(() => {
        listener(state, previous)
      }, this.warn)
    new Dispatcher(this.ctx).emit('domain/changed', { name: this.spec.name, state, previous })
    return state
  }

  private readonly warn = (error: unknown): void => {
    this.ctx.logger.warn('%s', messageOf(error))
  }
}

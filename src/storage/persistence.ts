/** `ctx.sessionPersistence` over any backend. This part follows live sessions; all that reads a log is loaded when first needed. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../boot/service.ts'
import { Dispatcher } from '../base/dispatch.ts'
import { messageOf } from '../base/errors.ts'
import { getOrCreate, lazy, standIns } from '../base/lazy.ts'
import { KeyedQueue } from '../base/queue.ts'
import type {} from '../session/service.ts'
import type { Session } from '../session/session.ts'
import { isDatabase, type LogBackend } from './backend.ts'
import { Keeper, type KeeperHost } from './keeper.ts'
import { Locks } from './lock.ts'
import type { Keepers, StoredSessions } from './reading/stored-sessions.ts'
import {
  DEFAULT_PREPARED_SESSION_CACHE_SIZE,
  DEFAULT_WRITE_BATCH_MAX_DELAY_MS,
  type SessionPersistence,
} from './service.ts'

const RETRY_MS = 1000

export const PERSISTENCE_CONFIG = {
  writeBatchMaxDelayMs: z._default(z.int().check(z.minimum(0)), DEFAULT_WRITE_BATCH_MAX_DELAY_MS),
  preparedSessionCacheSize: z._default(z.int().check(z.minimum(1)), DEFAULT_PREPARED_SESSION_CACHE_SIZE),
}
type Config = Readonly<Record<keyof typeof PERSISTENCE_CONFIG, number>>

export function providePersistence(ctx: Context, config: Config, backend: LogBackend): void {
  const logs = new LiveLogs(ctx, config, backend)
  const stored = (): Promise<StoredSessions> => logs.stored()
  const persistence: SessionPersistence = {
    ...standIns(
      stored,
      'create',
      'append',
      'prepare',
      'load',
      'inspect',
      'readFrom',
      'readRaw',
      'skim',
      'skimAll',
      'writerOf',
      'revisionOf',
      'changes',
      'latest',
    ),
    root: backend.root,
    locate: header => backend.locate(header),
    roots: async () => (await stored()).catalogue.roots(),
    inspectFile: async (path, options) => (await stored()).inspectFile(path, options?.finished),
    list: async () => (await persistence.listSnapshots()).map(({ header }) => header),
    listRevisions: async () => (await stored()).catalogue.revisions(),
    listSnapshots: async (filter = {}) => (await stored()).listSnapshots(filter),
    watch(id, listener) {
      const watching = stored().then(sessions => sessions.watch(id, listener))
      return () =>
        void watching.then(stop => {
          stop()
        })
    },
  }
  // A terminal's only session waits for its checkpoints anyway. An editor, a server or several sessions have other work for the thread.
  const { app, sessions } = ctx
  const isAlone = (): boolean => app.profile === 'headless' && sessions.list().length === 1
  ctx.provide('sessionPersistence', persistence)
  ctx.on('session/created', session => {
    logs.schedule(logs.keeperOf(session))
  })
  ctx.on('session/entries', (session, _, isStored) => {
    if (!isStored) logs.schedule(logs.keeperOf(session))
  })
  ctx.on('session/flush', session => logs.flush(logs.keeperOf(session), isAlone()))
  ctx.on('session/hold', session => logs.queue.run(session.id, () => logs.keeperOf(session).hold()))
  ctx.on('session/release', session => logs.release(logs.keeperOf(session)))
  ctx.effect(() => () => logs.close())
}

class LiveLogs implements Keepers {
  readonly backend: LogBackend
  readonly queue = new KeyedQueue()
  readonly keepers = new WeakMap<Session, Keeper>()
  private readonly ctx: Context
  private readonly config: Config
  private readonly locks = new Map<string, Locks>()
  private readonly reading = lazy(async (): Promise<StoredSessions> => {
    const { StoredSessions } = await import('./reading/stored-sessions.ts')
    return new StoredSessions(this.ctx, this, this.config.preparedSessionCacheSize)
  })
  private closed = false

  constructor(ctx: Context, config: Config, backend: LogBackend) {
    this.ctx = ctx
    this.config = config
    this.backend = backend
  }

  stored(): Promise<StoredSessions> {
    return this.reading.get()
  }

  keeperOf(session: Session): Keeper {
    return getOrCreate(this.keepers, session, () => new Keeper(this, { session, stored: 0, inherited: false }))
  }

  locksOf(root: string): Locks {
    const folder = isDatabase(root) ? `${root}.locks` : join(root, '.locks')
    return getOrCreate(this.locks, root, () => new Locks(folder, this.ctx.app.profile))
  }

  readonly reconcile: KeeperHost['reconcile'] = async (...args) => (await this.stored()).reconcile(...args)
  readonly created: KeeperHost['created'] = header => {
    new Dispatcher(this.ctx).emit('session-persistence/created', header, this.backend.root)
  }
  readonly warn: KeeperHost['warn'] = message => {
    this.ctx.logger.warn('%s', message)
  }

  /** Later events join the batch and do not move its deadline. Those made without a hold go at once, before another writer can come. */
  schedule(keeper: Keeper): void {
    if (keeper.timer || !keeper.hasUnsaved) return
    this.flushIn(keeper, keeper.held ? this.config.writeBatchMaxDelayMs : 0, error => {
      this.warn(messageOf(error))
    })
  }

  async flush(keeper: Keeper, mayBlock = false): Promise<void> {
    // Checkpoints come many times a second, so during a hold the batch's timer is left to run out. A retry's is not.
    if (!keeper.held || !keeper.timer?.hasRef()) keeper.stopTimer()
    if (!keeper.hasUnsaved || this.closed) return
    try {
      await this.queue.run(keeper.session.id, () => keeper.save(mayBlock))
    } catch (error) {
      // Whoever asked has been told. The events are saved as soon as they can be, with no more said.
      keeper.stopTimer()
      this.flushIn(keeper, RETRY_MS, () => undefined).unref()
      throw error
    }
  }

  release(keeper: Keeper): Promise<void> {
    return this.queue.run(keeper.session.id, () => {
      keeper.held = false
      if (!keeper.hasUnsaved) {
        keeper.stopTimer()
        keeper.unlock()
      }
      return Promise.resolve()
    })
  }

  async close(): Promise<void> {
    const reading = await this.reading.loaded
    reading?.stopWatching()
    await this.queue.idle()
    this.closed = true
    for (const locks of this.locks.values()) locks.releaseAll()
    reading?.catalogue.close()
  }

  private flushIn(keeper: Keeper, delayMs: number, onError: (error: unknown) => void): NodeJS.Timeout {
    keeper.timer = setTimeout(() => {
      keeper.timer = undefined
      this.flush(keeper).catch(onError)
    }, delayMs)
    return keeper.timer
  }
}

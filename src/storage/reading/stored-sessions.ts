/** The operations of `ctx.sessionPersistence` that read a log. */
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { codeOf, messageOf, ReinsError } from '../../base/errors.ts'
import type { KeyedQueue } from '../../base/queue.ts'
import type { SessionEventType } from '../../session/events.ts'
import type { SessionHeader } from '../../session/header.ts'
import { defined } from '../../base/json.ts'
import type { LogEntry } from '../../session/entries.ts'
import type { SessionStore } from '../../session/service.ts'
import { Session } from '../../session/session.ts'
import { isDatabase, type StoredLog } from '../backend.ts'
import { FinishedLogFile, LogFile } from '../jsonl/log-file.ts'
import { Keeper, type KeeperHost } from '../keeper.ts'
import { poll } from '../poll.ts'
import {
  headerLine,
  type InspectedSession,
  type SessionPersistence,
  type SessionSnapshot,
  type SessionWriter,
  type SkimListener,
  type SkimmedLog,
  type SnapshotFilter,
} from '../service.ts'
import { Catalogue } from './catalogue.ts'
import { changesSince } from './changes.ts'
import { damageOf, refusal } from './entries.ts'
import { closersOf } from './repair.ts'
import { catchUp, readReplica, StoredSession, type Replica } from './replica.ts'
import { skim } from './skim.ts'

type Result<K extends 'changes' | 'load' | 'readRaw' | 'skim'> = ReturnType<SessionPersistence[K]>

/** Fewer are read before another thread has started. */
const FILES_FOR_A_THREAD = 300

/** The keepers of the live sessions, whose queue the reads share. */
export interface Keepers extends KeeperHost {
  readonly queue: KeyedQueue
  readonly keepers: WeakMap<Session, Keeper>
  keeperOf(session: Session): Keeper
}

export class StoredSessions {
  readonly catalogue: Catalogue
  private readonly sessions: SessionStore
  private readonly logs: Keepers
  private readonly cacheSize: number
  /** Sessions that are not live, the one used longest ago first. */
  private readonly cache = new Map<string, Replica>()
  private readonly registered = new Map<string, SessionHeader>()
  private readonly watches = new Map<() => void, string>()

  constructor(ctx: Context, logs: Keepers, cacheSize: number) {
    this.sessions = ctx.sessions
    this.logs = logs
    this.cacheSize = cacheSize
    this.catalogue = new Catalogue(ctx, logs.backend.root, root => logs.locksOf(root))
  }

  create(header: SessionHeader): Promise<void> {
    const { id } = header
    return this.logs.queue.run(id, async () => {
      if (this.registered.has(id) || this.sessions.get(id) || (await this.catalogue.find(id)))
        throw new ReinsError('SESSION_ALREADY_EXISTS', `Session ${id} already exists.`)
      this.registered.set(id, new Session(header).header)
    })
  }

  append(id: string, entries: readonly LogEntry[]): Promise<void> {
    return this.logs.queue.run(id, async () => {
      this.refuseLive(id)
      const header = this.registered.get(id)
      const replica = header
        ? { session: new StoredSession(header), stored: 0, inherited: true }
        : await this.take(id, false)
      await new Keeper(this.logs, replica).amend(false, () => {
        replica.session.adopt(entries)
      })
      if (!replica.end) return
      this.registered.delete(id)
      this.remember(id, replica)
    })
  }

  prepare(id: string): Promise<Session> {
    return this.logs.queue.run(id, async () => {
      this.refuseLive(id)
      const keeper = new Keeper(this.logs, await this.take(id, true))
      await this.repair(keeper)
      const session = keeper.session as StoredSession
      session.firstLiveSeq = session.length
      this.logs.keepers.set(session, keeper)
      return session
    })
  }

  async load(id: string): Result<'load'> {
    const live = this.sessions.get(id)
    if (live) await this.sessions.flush(live)
    const session = live ?? (await this.prepare(id))
    if (session.position.turnOpen) throw new ReinsError('OPEN_TURN', `Session ${id} is in the middle of a turn.`)
    return { meta: session.header, events: session.events }
  }

  inspect(id: string): Promise<InspectedSession> {
    return this.logs.queue.run(id, () => this.view(id))
  }

  async inspectFile(path: string, finished = false): Promise<InspectedSession> {
    const log = new (finished ? FinishedLogFile : LogFile)(resolve(path))
    if (!log.stat()) throw new ReinsError('SESSION_NOT_FOUND', `${path} is empty or does not exist.`)
    const replica = await readReplica(log)
    replica.session.adopt(closersOf(replica.session))
    return viewOf(replica, undefined)
  }

  watch(id: string, listener: (view: InspectedSession) => void): () => void {
    let last: { session: Session; state: string } | undefined
    const stopPolling = poll(
      async () => {
        const view = await this.logs.queue.run(id, async () => {
          const seen = await this.view(id)
          const keeper = this.logs.keepers.get(seen.session)
          if (!keeper || keeper.isCurrent || seen.writer || seen.damage || !seen.session.position.turnOpen) return seen
          await this.repair(keeper)
          return this.view(id)
        })
        const { session, writer, damage } = view
        // What this process appends under its own lock is no news.
        const replica = this.logs.keepers.get(session)?.replica
        const state = [replica ? replica.adopted : session.length, writer?.pid, damage?.message].join()
        if (!this.watches.has(stop) || (last?.session === session && last.state === state)) return
        last = { session, state }
        listener(view)
      },
      error => {
        this.logs.warn(messageOf(error))
      },
    )
    const stop = (): void => {
      this.watches.delete(stop)
      stopPolling()
    }
    this.watches.set(stop, id)
    return stop
  }

  stopWatching(): void {
    for (const stop of this.watches.keys()) stop()
  }

  readFrom(id: string, seq: number): Promise<LogEntry[]> {
    return this.logs.queue.run(id, async () => {
      const { session, stored } = await this.replicaOf(id)
      return session.entriesFrom(seq, stored)
    })
  }

  async readRaw(id: string): Result<'readRaw'> {
    const log = await this.catalogue.find(id)
    if (!log) return undefined
    const scan = await log.scan()
    const { header, damage } = scan.head()
    if (damage) throw refusal(id, damage)
    try {
      return { meta: header, filename: 'session.jsonl', content: [headerLine(header), ...scan.batches].join('') }
    } catch (error) {
      throw refusal(id, damageOf(error))
    }
  }

  async skim(id: string, options: Parameters<SessionPersistence['skim']>[1]): Result<'skim'> {
    // Opening the log where it last was tells as much as looking for it first.
    const known = this.catalogue.lastFound(id)
    const skimmed = known && (await skim(known, options).catch(() => undefined))
    if (known && skimmed?.length) return skimmed.damage ? explained(known, skimmed) : skimmed
    const log = await this.catalogue.find(id)
    return log && explained(log, await skim(log, options))
  }

  async skimAll(
    chosen: readonly string[] | undefined,
    types: readonly SessionEventType[],
    each: SkimListener,
  ): Promise<void> {
    const ids = chosen ?? (await this.catalogue.presumedIds())
    const here = async (id: string): Promise<void> => each(id, await this.skim(id, { types }).catch(() => undefined))
    const files = ids.map(id => this.catalogue.lastFound(id)).filter(log => log instanceof LogFile)
    const shared = new Set(files.length < FILES_FOR_A_THREAD ? [] : files.map(({ id }) => id))
    if (shared.size) await (await import('./skim-many.ts')).skimMany(files, types, here, each)
    for (const id of ids) if (!shared.has(id)) await here(id)
  }

  async revisionOf(id: string, path: string | undefined): Promise<string | undefined> {
    const log = path === undefined || isDatabase(path) ? await this.catalogue.find(id) : new LogFile(path)
    return log?.stat()?.revision
  }

  changes(cursor: string | undefined): Result<'changes'> {
    return changesSince(this.catalogue, cursor)
  }

  async writerOf(id: string): Promise<SessionWriter | undefined> {
    const log = await this.catalogue.find(id)
    return log && this.logs.locksOf(log.root).holders()(id)
  }

  async listSnapshots(filter: SnapshotFilter): Promise<SessionSnapshot[]> {
    const snapshots: SessionSnapshot[] = []
    for await (const snapshot of this.catalogue.snapshots(filter)) snapshots.push(snapshot)
    return snapshots
  }

  async latest(cwd: string): Promise<SessionSnapshot | undefined> {
    for await (const snapshot of this.catalogue.snapshots({ cwd }))
      if (snapshot.header.origin !== 'subagent') return snapshot
    return undefined
  }

  /** See `KeeperHost`. The lock is held. */
  async reconcile(replica: Replica, id: string, repair: boolean): Promise<boolean> {
    replica.log ??= await this.catalogue.find(id)
    const { log } = replica
    if (!log?.stat()) {
      // The log was deleted under a live session, which is now all there is of it, and is written out again.
      Object.assign(replica, { stored: 0, end: undefined, log: undefined })
      return true
    }
    if (!(await catchUp(replica, log))) return false
    const damage = log.superseded() ?? replica.damage
    if (damage) throw refusal(id, damage)
    if (repair && replica.inherited && replica.session.length === replica.stored) {
      replica.session.adopt(closersOf(replica.session))
      replica.adopted = replica.session.length
    }
    return true
  }

  /** Cuts a torn tail and closes a dead process's turn, unless someone is writing. */
  private async repair(keeper: Keeper): Promise<void> {
    const { session, stored, end } = keeper.replica
    if ((!session.position.turnOpen && session.length === stored && !end?.torn) || (await this.writerOf(session.id)))
      return
    await keeper.amend(true).catch((error: unknown) => {
      if (codeOf(error) !== 'SESSION_BUSY') throw error
    })
  }

  private async view(id: string): Promise<InspectedSession> {
    const live = this.sessions.get(id)
    if (live) {
      const { replica, isCurrent } = this.logs.keeperOf(live)
      if (isCurrent) return { meta: live.header, session: live }
      const writer = await this.writerOf(id)
      replica.log ??= await this.catalogue.find(id)
      const { log } = replica
      if (log && hasChanged(replica, log)) await catchUp(replica, log)
      return viewOf(replica, writer)
    }
    // A turn is dead only if nobody held the lock after it was read, and nothing was written in between.
    for (let tries = 1; ; tries++) {
      const replica = await this.replicaOf(id)
      const writer = await this.writerOf(id)
      if (!writer && replica.session.position.turnOpen) {
        if (tries < 3 && replica.log && hasChanged(replica, replica.log)) continue
        replica.session.adopt(closersOf(replica.session))
      }
      return viewOf(replica, writer)
    }
  }

  /** What the log holds now, read from where the cached copy ends if there is one. */
  private async replicaOf(id: string): Promise<Replica> {
    const log = await this.catalogue.find(id)
    if (!log) throw new ReinsError('SESSION_NOT_FOUND', `No stored session has the id ${id}.`)
    const cached = this.cache.get(id)
    if (cached) cached.log = log
    const usable = cached && (!hasChanged(cached, log) || (await grows(cached, log)))
    return this.remember(id, usable ? cached : await readReplica(log))
  }

  /** A sound replica for one writer's own use. A log that has changed at all is checked again from its start. */
  private async take(id: string, mayHaveClosers: boolean): Promise<Replica> {
    const cached = this.cache.get(id)
    const closedInMemory = cached && cached.session.length > cached.stored
    if (
      (cached?.log && hasChanged(cached, cached.log)) ||
      (closedInMemory && (!mayHaveClosers || (await this.writerOf(id))))
    )
      this.cache.delete(id)
    const replica = await this.replicaOf(id)
    const damage = replica.damage ?? replica.log?.superseded()
    if (damage) throw refusal(id, damage)
    this.cache.delete(id)
    return replica
  }

  private remember(id: string, replica: Replica): Replica {
    this.cache.delete(id)
    this.cache.set(id, replica)
    const watched = new Set(this.watches.values())
    for (const old of [...this.cache.keys()].filter(key => !watched.has(key)).slice(0, -this.cacheSize))
      this.cache.delete(old)
    return replica
  }

  private refuseLive(id: string): void {
    if (this.sessions.get(id)) throw new ReinsError('SESSION_ALREADY_EXISTS', `Session ${id} is already open.`)
  }
}

/** A skim passes over most lines, so only a full reading can say where the damage begins and what it is. */
async function explained(log: StoredLog, skimmed: SkimmedLog): Promise<SkimmedLog> {
  if (skimmed.damage?.kind !== 'corrupt') return skimmed
  return { ...skimmed, damage: (await readReplica(log)).damage ?? skimmed.damage }
}

function hasChanged({ revision }: Replica, log: StoredLog): boolean {
  const now = log.stat()?.revision
  return now !== undefined && now !== revision
}

/** Catches up. False if the log changed in some other way than by growing at its end. */
async function grows(replica: Replica, log: StoredLog): Promise<boolean> {
  const { stored, damage } = replica
  return !damage && (await catchUp(replica, log)) && replica.stored > stored
}

function viewOf({ session, damage, end }: Replica, writer: SessionWriter | undefined): InspectedSession {
  return defined({ meta: session.header, session, damage, writer, tornBytes: writer ? undefined : end?.torn?.bytes })
}

/** Finding and listing logs across every root. */
import { join, resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { getOrCreate } from '../../base/lazy.ts'
import { Dispatcher } from '../../base/dispatch.ts'
import { attempt, messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { Pacer } from '../../base/pacer.ts'
import { isDatabase, type ListedLog, type ListOptions, type LogStore, type StoredLog } from '../backend.ts'
import { JsonlStore } from '../jsonl/store.ts'
import type { Locks } from '../lock.ts'
import type { SessionSnapshot, SnapshotFilter } from '../service.ts'
import { standIn } from './head.ts'

export class Catalogue {
  readonly locksOf: (root: string) => Locks
  private readonly ctx: Context
  private readonly root: string
  private readonly stores = new Map<string, LogStore>()
  private readonly found = new Map<string, StoredLog>()
  private readonly warned = new Set<string>()
  /** Logs are read without the thread pool, which is several times faster. */
  private readonly pacer = new Pacer()

  constructor(ctx: Context, root: string, locksOf: (root: string) => Locks) {
    this.ctx = ctx
    this.root = root
    this.locksOf = locksOf
  }

  async roots(): Promise<string[]> {
    const roots = new Set([this.root, join(this.ctx.app.home, 'sessions')])
    await new Dispatcher(this.ctx).parallel('session-persistence/roots', roots).catch(this.warn)
    return [...new Set([...roots].map(root => resolve(root)))]
  }

  async find(id: string): Promise<StoredLog | undefined> {
    const known = this.found.get(id)
    if (known?.stat()) return known
    const own = await this.store(this.root)
    let log = attempt(() => own.find(id))
    for (const root of log ? [] : (await this.roots()).slice(1)) {
      const store = await this.store(root)
      log ??= attempt(() => store.find(id), this.warn)
    }
    // A failure of this root hides no log in another, but must not pass for "there is none".
    if (!log && isDatabase(this.root)) log = own.find(id)
    if (log) this.found.set(id, log)
    return log
  }

  /** No I/O, so it may have gone. */
  lastFound(id: string): StoredLog | undefined {
    return this.found.get(id)
  }

  stats(): Promise<Map<string, ListedLog>> {
    return this.list({})
  }

  /** Some may prove to have no log. */
  async presumedIds(): Promise<string[]> {
    return [...(await this.list({ presume: true })).keys()]
  }

  async revisions(): Promise<Map<string, string>> {
    const revisions = new Map<string, string>()
    for (const { log, revision } of (await this.stats()).values()) revisions.set(log.id, revision)
    return revisions
  }

  /** Newest first. Each header is read only when its turn comes. */
  async *snapshots(filter: SnapshotFilter): AsyncGenerator<SessionSnapshot> {
    const holders = new Map<string, ReturnType<Locks['holders']>>()
    const listed = [...(await this.list(filter)).values()].sort((a, b) => b.updatedAt - a.updatedAt)
    for (const { log, revision, updatedAt } of listed) {
      if (this.pacer.due) await this.pacer.pause()
      const { header, damage } = await log
        .head()
        .catch((error: unknown) => standIn(log.id, updatedAt, { kind: 'corrupt', message: messageOf(error) }))
      if (filter.cwd !== undefined && header.cwd !== filter.cwd && !damage) continue
      const holderOf = getOrCreate(holders, log.root, () => this.locksOf(log.root).holders())
      yield defined({ header, revision, updatedAt, path: log.path, damage, writer: holderOf(log.id) })
    }
  }

  async store(root: string): Promise<LogStore> {
    const Store = isDatabase(root) ? (await import('../sqlite/store.ts')).SqliteStore : JsonlStore
    return getOrCreate(this.stores, root, () => new Store(root))
  }

  close(): void {
    for (const store of this.stores.values()) store.close?.()
  }

  /** Of two logs with one id, the one under the earlier root counts. A root that fails hides no other. */
  private async list({ root: only, ...given }: SnapshotFilter & ListOptions): Promise<Map<string, ListedLog>> {
    const options: ListOptions = {
      onUnread: (_folder, error) => {
        this.warn(`Some sessions cannot be read: ${messageOf(error)}`)
      },
      ...given,
    }
    const listed = new Map<string, ListedLog>()
    for (const root of only === undefined ? await this.roots() : [resolve(only)]) {
      const store = await this.store(root)
      const items = only === undefined ? attempt(() => store.list(options), this.warn) : store.list(options)
      for (const item of items ?? []) {
        if (this.pacer.due) await this.pacer.pause()
        const { log } = item
        if (listed.has(log.id)) continue
        listed.set(log.id, item)
        if (only === undefined && options.cwd === undefined) this.found.set(log.id, log)
      }
    }
    return listed
  }

  private readonly warn = (error: unknown): void => {
    const message = messageOf(error)
    if (!this.warned.has(message)) this.ctx.logger.warn('%s', message)
    this.warned.add(message)
  }
}

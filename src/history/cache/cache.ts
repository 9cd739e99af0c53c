/** The projection cache on its storage domain. Whatever is wrong with a record, the answer is to fold the log again. */
import type { Context } from '@deepseek-ai/cordis'
import { messageOf, ReinsError } from '../../base/errors.ts'
import type { SessionEventType } from '../../session/events.ts'
import type { SessionHeader } from '../../session/header.ts'
import { Pacer } from '../../base/pacer.ts'
import { checkedView, foldEntries } from '../../session/projections/fold.ts'
import type {
  ProjectionDefinition,
  ProjectionCheckpoint,
  ProjectionSnapshot,
} from '../../session/projections/service.ts'
import { expandEntry } from '../../session/entries.ts'
import type { Session } from '../../session/session.ts'
import type { Domain } from '../../storage/domains/service.ts'
import type { SessionPersistence, SkimmedLog } from '../../storage/service.ts'
import type { ColdSnapshot, SessionProjectionCache } from './service.ts'

/** How the stored log looked when it was last read. */
interface Reading {
  readonly header: SessionHeader
  readonly revision: string
  readonly length: number
  readonly cursor?: string
  readonly damage?: string
}
interface CacheRecord {
  readonly identity: { readonly createdAt: number; readonly cwd?: string }
  /** By projection key. The name is part of the stored form. */
  readonly rows: Readonly<Record<string, ProjectionCheckpoint>>
  readonly read?: Reading
}
interface CacheState {
  readonly global: null
  readonly tables: { readonly sessions: Readonly<Record<string, CacheRecord>> }
}

/** Readings are saved together, some time after the first. */
const SAVE_DELAY_MS = 5000

export class ProjectionCache implements SessionProjectionCache {
  private readonly ctx: Context
  private readonly persistence: SessionPersistence
  private readonly domain: Domain<CacheState>
  /** Changes that are not saved yet. `undefined` removes a record. */
  private readonly unsaved = new Map<string, CacheRecord | undefined>()
  private readonly warned = new Set<string>()
  private timer: NodeJS.Timeout | undefined

  constructor(ctx: Context) {
    this.ctx = ctx
    this.persistence = ctx.sessionPersistence
    this.domain = ctx.storageDomain.open<CacheState>({
      name: 'session_projcache',
      version: 3,
      cache: true,
      initial: { global: null, tables: { sessions: {} } },
    })
  }

  async cachedSnapshot(header: SessionHeader): Promise<ProjectionSnapshot | undefined> {
    const record = (await this.records()).get(header.id)
    const units = this.units().filter(unit => checkpointOf(record, header, unit))
    return record && units.length ? this.view(units, record) : undefined
  }

  async coldSnapshot(id: string, keys?: readonly string[]): Promise<ColdSnapshot> {
    const snapshot = await this.catchUp(id, (await this.records()).get(id), this.units(keys))
    if (!snapshot) throw new ReinsError('SESSION_NOT_FOUND', `No stored session has the id ${id}.`)
    return snapshot
  }

  async coldSnapshots(keys?: readonly string[]): Promise<ColdSnapshot[]> {
    const units = this.units(keys)
    const records = await this.records()
    const revisions = records.size ? await this.persistence.listRevisions() : undefined
    const snapshots: ColdSnapshot[] = []
    const pacer = new Pacer()
    for (const [id, record] of records) {
      if (pacer.due) await pacer.pause()
      const revision = revisions?.get(id)
      if (!revision) this.keep(id, undefined)
      const snapshot =
        revision &&
        (this.current(record, revision, units) ?? (await this.catchUp(id, record, units).catch(this.unread(id))))
      if (snapshot) snapshots.push(snapshot)
    }
    await this.persistence.skimAll(
      revisions && [...revisions.keys()].filter(id => !records.has(id)),
      typesOf(units),
      async (id, skimmed) => {
        if (pacer.due) await pacer.pause()
        const snapshot = await this.catchUp(id, undefined, units, skimmed).catch(this.unread(id))
        if (snapshot) snapshots.push(snapshot)
      },
    )
    return snapshots
  }

  async write(session: Session): Promise<void> {
    const { sessions, sessionProjections } = this.ctx
    try {
      // Taken before the flush, so that the cache is never ahead of the log.
      const rows = sessionProjections.checkpoint(session)
      if (sessions.get(session.id) === session) await sessions.flush(session)
      const old = (await this.records()).get(session.id)
      this.keep(session.id, { ...(isOf(old, session.header) && old), identity: identityOf(session.header), rows })
    } catch (error) {
      this.warn(error)
    }
    await this.save()
  }

  async save(): Promise<void> {
    clearTimeout(this.timer)
    this.timer = undefined
    if (!this.unsaved.size) return
    const changes = new Map(this.unsaved)
    const saved = await this.domain
      .update(state => ({ ...state, tables: { sessions: Object.fromEntries(overlay(state, changes)) } }))
      .catch(this.warn)
    if (saved) for (const [id, record] of changes) if (this.unsaved.get(id) === record) this.unsaved.delete(id)
  }

  private units(keys?: readonly string[]): ProjectionDefinition[] {
    return this.ctx.sessionProjections.definitions().filter(({ key }) => keys?.includes(key) ?? true)
  }

  private async records(): Promise<Map<string, CacheRecord>> {
    return overlay(await this.domain.read().catch(this.warn), this.unsaved)
  }

  private keep(id: string, record: CacheRecord | undefined): void {
    this.unsaved.set(id, record)
    this.timer ??= setTimeout(() => void this.save(), SAVE_DELAY_MS).unref()
  }

  /** The snapshot of a record that is level with its log. */
  private current(
    record: CacheRecord | undefined,
    revision: string,
    units: readonly ProjectionDefinition[],
  ): ColdSnapshot | undefined {
    if (record?.read?.revision !== revision || !reachesCursor(record, units)) return undefined
    const { asOfSeq, values } = this.view(units, record)
    return units.every(({ key }) => key in values)
      ? { header: record.read.header, asOfSeq, values, damage: record.read.damage }
      : undefined
  }

  private async catchUp(
    id: string,
    old: CacheRecord | undefined,
    units: readonly ProjectionDefinition[],
    skimmed?: SkimmedLog,
  ): Promise<ColdSnapshot | undefined> {
    const cursor = old && reachesCursor(old, units) ? old.read?.cursor : undefined
    const skim = skimmed ?? (await this.persistence.skim(id, { types: typesOf(units), cursor }))
    if (!skim) return undefined
    const { header, revision, length } = skim
    // A cursor that no longer fits means that the log was replaced.
    const kept = isOf(old, header) && !(cursor !== undefined && skim.restarted) ? old : undefined
    const rows = { ...kept?.rows }
    const values: Record<string, unknown> = {}
    for (const unit of units) {
      const cached = checkpointOf(kept, header, unit)
      const checkpoint = cached && cached.seq < length ? cached : { seq: -1, val: unit.init() }
      const events =
        unit.events && !unit.events.includes('assistant/chunk')
          ? skim.events
          : (await this.persistence.readFrom(id, checkpoint.seq + 1)).flatMap(expandEntry)
      try {
        if (cursor !== undefined && !skim.restarted && checkpoint !== cached)
          throw new Error('its cached state is ahead of the log')
        const val = foldEntries(
          unit,
          checkpoint.val,
          events.filter(({ seq }) => seq > checkpoint.seq && seq < length),
        )
        values[unit.key] = checkedView(unit, val)
        rows[unit.key] = { ver: unit.stateVersion, seq: length - 1, val }
      } catch (error) {
        if (kept) return this.catchUp(id, undefined, units)
        this.warn(`The projection "${unit.key}" is left out for session ${id}: ${messageOf(error)}`)
      }
    }
    const read: Reading = skim.damage
      ? { header, revision, length, damage: skim.damage.message }
      : { header, revision, length, cursor: skim.cursor }
    this.keep(id, { identity: identityOf(header), rows, read })
    return { header, asOfSeq: length - 1, values, damage: read.damage }
  }

  private view(units: readonly ProjectionDefinition[], { rows, read }: CacheRecord): ProjectionSnapshot {
    const values: Record<string, unknown> = {}
    let asOfSeq = Infinity
    for (const unit of units) {
      const checkpoint = rows[unit.key]
      if (!checkpoint) continue
      try {
        values[unit.key] = checkedView(unit, checkpoint.val)
        asOfSeq = Math.min(asOfSeq, checkpoint.seq)
      } catch {
        /* Left out, which makes a cold read fold it again. */
      }
    }
    return { asOfSeq: asOfSeq === Infinity ? (read?.length ?? 0) - 1 : asOfSeq, values }
  }

  private unread(id: string): (error: unknown) => undefined {
    return error => this.warn(`session ${id} cannot be read: ${messageOf(error)}`)
  }

  private readonly warn = (error: unknown): undefined => {
    const problem = messageOf(error)
    if (!this.warned.has(problem)) this.ctx.logger.warn('The session cache is behind: %s', problem)
    this.warned.add(problem)
    return undefined
  }
}

function overlay(
  state: CacheState | undefined,
  changes: ReadonlyMap<string, CacheRecord | undefined>,
): Map<string, CacheRecord> {
  const records = new Map<string, CacheRecord>()
  const put = (record: Partial<CacheRecord> | undefined, id: string): void => {
    if (record?.identity && record.rows && (!record.read || (record.read as Partial<Reading>).header?.id === id))
      records.set(id, record as CacheRecord)
    else records.delete(id)
  }
  for (const id in state?.tables.sessions) put(state.tables.sessions[id], id)
  changes.forEach(put)
  return records
}

function typesOf(units: readonly ProjectionDefinition[]): readonly SessionEventType[] {
  return units.length === 1 ? (units[0]?.events ?? []) : units.flatMap(({ events }) => events ?? [])
}

function identityOf({ createdAt, cwd }: SessionHeader): CacheRecord['identity'] {
  return cwd === undefined ? { createdAt } : { createdAt, cwd }
}

function isOf(record: CacheRecord | undefined, { createdAt, cwd }: SessionHeader): boolean {
  return record?.identity.createdAt === createdAt && record.identity.cwd === cwd
}

function checkpointOf(
  record: CacheRecord | undefined,
  header: SessionHeader,
  { key, stateVersion }: ProjectionDefinition,
): ProjectionCheckpoint | undefined {
  const checkpoint = record?.rows[key]
  return checkpoint?.ver === stateVersion && isOf(record, header) ? checkpoint : undefined
}

/** Whether every unit has a state for all that was read last time. */
function reachesCursor(record: CacheRecord, units: readonly ProjectionDefinition[]): boolean {
  const { read } = record
  return (
    read !== undefined &&
    units.every(unit => (checkpointOf(record, read.header, unit)?.seq ?? -Infinity) >= read.length - 1)
  )
}

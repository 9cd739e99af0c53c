/** The exact reads of `ctx.sessionQuery`, which need no index. */
import type { Context } from '@deepseek-ai/cordis'
import { ReinsError } from '../../base/errors.ts'
import { isSurfaceEvent, type SessionEvent, type SurfaceEvent } from '../../session/events.ts'
import { defined, isUint } from '../../base/json.ts'
import { expandEntry } from '../../session/entries.ts'
import type { Session } from '../../session/session.ts'
import { Surface } from '../../session/surface.ts'
import type {} from '../../storage/service.ts'
import { folderKey } from '../workspace/service.ts'
import {
  literalPattern,
  type EventFilter,
  type EventRecord,
  type EventTrace,
  type Range,
  type SessionFilter,
  type SessionLineage,
  type SessionQuery,
  type SessionRecord,
  type SessionTrace,
} from './service.ts'
import { textOfEvent } from './text.ts'

const MAX_NEIGHBOURS = 50

export class Reads implements Omit<SessionQuery, 'findSessions' | 'searchSessions' | 'searchEvents'> {
  private readonly ctx: Context

  constructor(ctx: Context) {
    this.ctx = ctx
  }

  async listSessions(): Promise<SessionRecord[]> {
    const records = new Map(
      (await this.ctx.sessionPersistence.list()).map(header => [header.id, { header, live: false, persisted: true }]),
    )
    for (const { id, header } of this.ctx.sessions.list())
      records.set(id, { header, live: true, persisted: records.has(id) })
    return [...records.values()].sort((a, b) => b.header.createdAt - a.header.createdAt)
  }

  async filterSessions({ ids, cwd, createdAt, parent, availability }: SessionFilter): Promise<SessionRecord[]> {
    const wanted = ids && new Set(ids)
    return (await this.listSessions()).filter(
      ({ header, ...where }) =>
        (wanted?.has(header.id) ?? true) &&
        (cwd === undefined || folderKey(cwd) === folderKey(header.cwd ?? '')) &&
        within(header.createdAt, createdAt) &&
        (parent === undefined || parent === (header.parentSession ?? null)) &&
        (!availability || where[availability]),
    )
  }

  async readSession(id: string): Promise<Session> {
    return (await this.ctx.sessionPersistence.inspect(id)).session
  }

  async readTitle(id: string): Promise<string | undefined> {
    return (await this.readSession(id)).last('session/title')?.data.title
  }

  async readSurface(id: string): Promise<SurfaceEvent[]> {
    return [...(await this.readSession(id)).surface]
  }

  listEvents(id: string): Promise<EventRecord[]> {
    return this.filterEvents(id, {})
  }

  async filterEvents(id: string, { seq, time, types, surface, text }: EventFilter): Promise<EventRecord[]> {
    const pattern = text === undefined ? undefined : literalPattern(text)
    return recordsOf(await this.readSession(id), seq).filter(
      ({ event, ...record }) =>
        within(event.time, time) &&
        (types?.includes(event.type) ?? true) &&
        (!surface || record.surface === surface) &&
        (pattern?.test(textOfEvent(event)) ?? true),
    )
  }

  async readEvent(
    id: string,
    seq: number,
    { before = 0, after = 0 }: Parameters<SessionQuery['readEvent']>[2] = {},
  ): Promise<EventRecord[]> {
    if (![before, after].every(count => isUint(count) && count <= MAX_NEIGHBOURS))
      throw new ReinsError('QUERY_INVALID', `Ask for 0 to ${MAX_NEIGHBOURS} events on each side.`)
    return recordsOf(await this.sessionWith(id, seq), { from: seq - before, to: seq + after })
  }

  async traceSession(id: string): Promise<SessionTrace> {
    const records = await this.listSessions()
    const find = (wanted: string | undefined): SessionRecord | undefined =>
      records.find(({ header }) => header.id === wanted)
    const session = find(id)
    if (!session) throw new ReinsError('SESSION_NOT_FOUND', `No session has the id ${id}.`)
    const line = [session]
    let parent = find(session.header.parentSession)
    while (parent && !line.includes(parent)) {
      line.push(parent)
      parent = find(parent.header.parentSession)
    }
    const lineage = (record: SessionRecord): SessionLineage => ({
      session: record,
      children: records
        .filter(other => other.header.parentSession === record.header.id && other !== session)
        .map(lineage),
    })
    const beyond = line.at(-1)?.header.parentSession
    return defined({ ...lineage(session), ancestors: line.slice(1), missingParent: find(beyond) ? undefined : beyond })
  }

  async traceEvent(id: string, seq: number): Promise<EventTrace> {
    const session = await this.sessionWith(id, seq)
    const messages = session.entries.filter(isSurfaceEvent)
    const replacers = replacersOf(messages)
    const replacedBy: number[] = []
    for (let next = replacers.get(seq); next !== undefined; next = replacers.get(next)) replacedBy.push(next)
    const [record] = recordsOf(session, { from: seq, to: seq }) as [EventRecord]
    return {
      ...record,
      sources: isSurfaceEvent(record.event) ? (record.event.sourceEventSeqs ?? []) : [],
      derived: messages.filter(({ sourceEventSeqs }) => sourceEventSeqs?.includes(seq)).map(event => event.seq),
      replaces: [...replacers].flatMap(([replaced, by]) => (by === seq ? replaced : [])),
      replacedBy,
    }
  }

  private async sessionWith(id: string, seq: number): Promise<Session> {
    const session = await this.readSession(id)
    if (!isUint(seq) || seq >= session.length)
      throw new ReinsError('EVENT_NOT_FOUND', `Session ${id} has no event ${seq}; it has ${session.length} events.`)
    return session
  }
}

function within(value: number, { from = -Infinity, to = Infinity }: Range = {}): boolean {
  return value >= from && value <= to
}

function recordsOf(session: Session, { from = 0, to = Infinity }: Range = {}): EventRecord[] {
  const current = new Set<SessionEvent>(session.surface)
  return session
    .entriesFrom(Math.max(0, from), Math.min(session.length, to + 1))
    .flatMap(expandEntry)
    .map(event => {
      if (!isSurfaceEvent(event)) return { event, surface: 'log-only' }
      return { event, surface: current.has(event) ? 'current' : 'shadowed' }
    })
}

/** For each message that was replaced, the seq of the one that took its place. */
function replacersOf(messages: readonly SurfaceEvent[]): Map<number, number> {
  const surface = new Surface()
  const replacers = new Map<number, number>()
  for (const event of messages) {
    const before = event.surfaceOp === 'append' ? [] : [...surface.nodes]
    surface.plan(event)()
    const at = before.length && surface.nodes.indexOf(event)
    for (const { seq } of before.slice(at, at + before.length - surface.nodes.length + 1)) replacers.set(seq, event.seq)
  }
  return replacers
}

/**
 * `ctx.sessionQuery`: reads and searches sessions, live ones before their stored copies. It changes no log. Searches
 * run one at a time, and reads may overlap them. A damaged index is built again. Throws `SESSION_NOT_FOUND`,
 * `EVENT_NOT_FOUND`, `QUERY_INVALID` and `SEARCH_INVALID`.
 */
import { ReinsError } from '../../base/errors.ts'
import type { SessionEvent, SurfaceEvent } from '../../session/events.ts'
import type { SessionHeader } from '../../session/header.ts'
import type { Session } from '../../session/session.ts'
import { escapedForPattern } from '../../base/text.ts'
import type { SessionSummary } from '../feed/service.ts'
import type { ArchiveState } from '../workspace/service.ts'

export const MAX_SEARCH_PAGE = 100

/** Both ends are included. */
export interface Range {
  readonly from?: number
  readonly to?: number
}

export interface SessionRecord {
  readonly header: SessionHeader
  readonly live: boolean
  readonly persisted: boolean
}
export interface SessionFilter {
  readonly ids?: readonly string[]
  readonly cwd?: string
  readonly createdAt?: Range
  /** `null` asks for sessions with no parent. */
  readonly parent?: string | null
  readonly availability?: 'live' | 'persisted'
}

/** In the model's history, replaced there, or never part of it. */
export type EventSurface = 'current' | 'shadowed' | 'log-only'
export interface EventRecord {
  readonly event: SessionEvent
  readonly surface: EventSurface
}
export interface EventFilter {
  readonly seq?: Range
  readonly time?: Range
  readonly types?: readonly string[]
  readonly surface?: EventSurface
  readonly text?: string
}

export interface SessionLineage {
  readonly session: SessionRecord
  readonly children: readonly SessionLineage[]
}
export interface SessionTrace extends SessionLineage {
  /** The parent first. */
  readonly ancestors: readonly SessionRecord[]
  /** The ancestor at which the chain breaks off, because its log is not here. */
  readonly missingParent?: string
}
export interface EventTrace extends EventRecord {
  readonly sources: readonly number[]
  /** The events that name this one as a source. */
  readonly derived: readonly number[]
  readonly replaces: readonly number[]
  /** The event that replaced this one, the one that replaced that, and so on. */
  readonly replacedBy: readonly number[]
}

export interface SearchRequest {
  /** Literal text, found anywhere in a message, whatever its case or spacing. */
  readonly query: string
  /** 20 unless given, and at most 100. */
  readonly limit?: number
  readonly cursor?: string
  readonly signal?: AbortSignal
}
export interface SearchHit {
  readonly sessionId: string
  readonly seq: number
  readonly type: string
  readonly snippet: string
}
export interface SearchPage {
  readonly items: readonly SearchHit[]
  readonly nextCursor?: string
}

export interface FindRequest extends Pick<SearchRequest, 'query' | 'signal'>, ArchiveState {
  /** May be `Infinity`. */
  readonly limit: number
  /** Saves looking at every log. Text that another program put in an existing log may be missed, for an hour at most. */
  readonly quick?: boolean
}
export interface SearchResult {
  readonly session: SessionSummary
  /** Missing when only the title matches. */
  readonly hit: SearchHit | undefined
}

export interface SessionQuery {
  /** Newest first. */
  listSessions(): Promise<SessionRecord[]>
  filterSessions(filter: SessionFilter): Promise<SessionRecord[]>
  /** Not to be appended to. */
  readSession(id: string): Promise<Session>
  readTitle(id: string): Promise<string | undefined>
  readSurface(id: string): Promise<SurfaceEvent[]>
  listEvents(id: string): Promise<EventRecord[]>
  filterEvents(id: string, filter: EventFilter): Promise<EventRecord[]>
  /** An event among its neighbours, at most 50 a side. */
  readEvent(
    id: string,
    seq: number,
    around?: { readonly before?: number; readonly after?: number },
  ): Promise<EventRecord[]>
  traceSession(id: string): Promise<SessionTrace>
  traceEvent(id: string, seq: number): Promise<EventTrace>
  /** The visible sessions whose title or messages hold the text. Matches in the title first; within each part, the most recently active. */
  findSessions(request: FindRequest): Promise<SearchResult[]>
  /** The first hit of each session, most recently active first. With `sessionIds`, of only those and in their order. */
  searchSessions(request: SearchRequest & { readonly sessionIds?: readonly string[] }): Promise<SearchPage>
  /** Every hit in one session, oldest first. */
  searchEvents(request: SearchRequest & { readonly sessionId: string }): Promise<SearchPage>
}

const MAX_QUERY_CHARS = 2000

/** Text as it is searched: accents composed, and each run of spaces and line ends as one space. */
export function searchable(text: string): string {
  return text
    .normalize()
    .replace(/[\s\0]{2,}|[^\S ]|\0/g, ' ')
    .trim()
    .toWellFormed()
}

/** Finds the query in searchable text, whatever its case. */
export function literalPattern(query: string): RegExp {
  if (query.length > MAX_QUERY_CHARS)
    throw new ReinsError('SEARCH_INVALID', `Search for at most ${MAX_QUERY_CHARS} characters.`)
  if (!searchable(query)) throw new ReinsError('SEARCH_INVALID', 'Give some text to search for.')
  return new RegExp(escapedForPattern(searchable(query)), 'iu')
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionQuery: SessionQuery
  }
}

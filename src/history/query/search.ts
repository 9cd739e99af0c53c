/** Full-text search. The index is only a cache: a file that is damaged or missing is built again from the logs. */
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import { ReinsError } from '../../base/errors.ts'
import { isUint } from '../../base/json.ts'
import { Pacer } from '../../base/pacer.ts'
import type {} from '../../storage/domains/service.ts'
import { sessionVisible } from '../feed/service.ts'
import { isRunning, summarise } from '../feed/summary.ts'
import { INDEX_SCHEMA, IndexFile, type Reading } from './index-file.ts'
import { updateIndex } from './indexer.ts'
import { Lookup } from './lookup.ts'
import {
  literalPattern,
  MAX_SEARCH_PAGE,
  type FindRequest,
  type SearchHit,
  type SearchPage,
  type SearchRequest,
  type SearchResult,
  type SessionQuery,
} from './service.ts'

const DEFAULT_PAGE = 20
const SQLITE_CORRUPT = 11
const SQLITE_NOTADB = 26

type Match = readonly [Reading, SearchHit | undefined]
type Position = readonly [sessionId: string, seq: number]

export class Search implements Pick<SessionQuery, 'findSessions' | 'searchSessions' | 'searchEvents'> {
  private readonly ctx: Context
  private readonly path: string
  private index: IndexFile | undefined
  /** The later pages of a query use it again. */
  private last: Lookup | undefined
  private readonly queue = pLimit(1)
  private readonly closing = new AbortController()

  constructor(ctx: Context, folder: string) {
    this.ctx = ctx
    this.path = join(folder, `search-v${INDEX_SCHEMA.version}.sqlite`)
    ctx.effect(() => async () => {
      this.closing.abort()
      await this.queue(() => {
        this.close()
      })
    })
  }

  findSessions(request: FindRequest): Promise<SearchResult[]> {
    const { query, quick = false } = request
    return this.inOrder(request, async signal => {
      let matches = await firstMatches(await this.lookUp(query, quick, signal), request, signal)
      // No result is ever out of date, whoever changed its log.
      if (quick && !(await this.areCurrent(matches)))
        matches = await firstMatches(await this.lookUp(query, false, signal), request, signal)
      return Promise.all(
        matches.map(async ([reading, hit]) => ({
          session: summarise(reading, await isRunning(this.ctx, reading)),
          hit,
        })),
      )
    })
  }

  searchSessions(request: Parameters<SessionQuery['searchSessions']>[0]): Promise<SearchPage> {
    return this.page(request, function* (lookup, position) {
      const ids = request.sessionIds ?? Array.from(lookup.sessions(), ({ header }) => header.id)
      const start = position ? ids.indexOf(position[0]) + 1 : 0
      if (position && !start) throw staleCursor()
      for (const id of ids.slice(start)) yield lookup.next(id)
    })
  }

  searchEvents(request: Parameters<SessionQuery['searchEvents']>[0]): Promise<SearchPage> {
    return this.page(request, function* (lookup, position) {
      if (position && position[0] !== request.sessionId) throw staleCursor()
      let hit = lookup.next(request.sessionId, position?.[1])
      while (hit) {
        yield hit
        hit = lookup.next(request.sessionId, hit.seq)
      }
    })
  }

  private async page(
    request: SearchRequest,
    find: (lookup: Lookup, position?: Position) => Iterable<SearchHit | undefined>,
  ): Promise<SearchPage> {
    const { query, limit = DEFAULT_PAGE, cursor } = request
    if (!isUint(limit) || limit < 1 || limit > MAX_SEARCH_PAGE)
      throw new ReinsError('SEARCH_INVALID', `A page holds 1 to ${MAX_SEARCH_PAGE} results.`)
    const position = cursor === undefined ? undefined : readCursor(cursor, query)
    return this.inOrder(request, async signal => {
      const lookup = position && this.last?.query === query ? this.last : await this.lookUp(query, false, signal)
      const items: SearchHit[] = []
      const pacer = new Pacer()
      for (const hit of find(lookup, position)) {
        if (hit && items.length === limit) return { items, nextCursor: writeCursor(query, items.at(-1) as SearchHit) }
        if (hit) items.push(hit)
        if (pacer.due) await pacer.pause(signal)
      }
      return { items }
    })
  }

  private async inOrder<T>(
    request: Pick<SearchRequest, 'query' | 'signal'>,
    search: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    // A bad query is refused before the index is brought up to date.
    literalPattern(request.query)
    const signal = request.signal ? AbortSignal.any([request.signal, this.closing.signal]) : this.closing.signal
    const run = async (): Promise<T> => {
      signal.throwIfAborted()
      return search(signal)
    }
    return this.queue(() =>
      run().catch(async (error: unknown) => {
        if (error === signal.reason) throw error
        this.close()
        if (!isDamage(error)) throw error
        for (const suffix of ['', '-wal', '-shm']) rmSync(this.path + suffix, { force: true })
        return run()
      }),
    )
  }

  private async lookUp(query: string, quick: boolean, signal: AbortSignal): Promise<Lookup> {
    const live = this.ctx.sessions
    this.index ??= new IndexFile(await this.ctx.storage.openDatabase(this.path, INDEX_SCHEMA))
    const { index } = this
    // Only what is stored is indexed. A session that cannot be saved says so itself.
    await Promise.allSettled(live.list().map(session => live.flush(session)))
    await updateIndex(this.ctx, index, quick, signal)
    this.last = new Lookup(index, query)
    return this.last
  }

  private async areCurrent(matches: readonly Match[]): Promise<boolean> {
    const { sessionPersistence } = this.ctx
    for (const [{ header, path, revision }] of matches)
      if ((await sessionPersistence.revisionOf(header.id, path)) !== revision) return false
    return true
  }

  private close(): void {
    this.index?.close()
    this.index = undefined
    this.last = undefined
  }
}

async function firstMatches(
  lookup: Lookup,
  { archivedSessionIds, limit }: FindRequest,
  signal: AbortSignal,
): Promise<Match[]> {
  const archived = new Set(archivedSessionIds)
  const matches = new Map<string, Match>()
  const pacer = new Pacer()
  for (const byTitle of [true, false]) {
    for (const reading of byTitle ? lookup.titled() : lookup.sessions()) {
      const { id } = reading.header
      if (matches.size >= limit) break
      if (pacer.due) await pacer.pause(signal)
      if (matches.has(id) || !sessionVisible(summarise(reading, false), archived)) continue
      const hit = lookup.next(id)
      if (hit || byTitle) matches.set(id, [reading, hit])
    }
  }
  return [...matches.values()]
}

function writeCursor(query: string, { sessionId, seq }: SearchHit): string {
  return Buffer.from(`${seq}\0${sessionId}\0${query}`).toString('base64url')
}

function readCursor(cursor: string, query: string): Position {
  const [seq, sessionId = ''] = Buffer.from(cursor, 'base64url').toString().split('\0')
  if (cursor !== writeCursor(query, { sessionId, seq: Number(seq) } as SearchHit)) throw staleCursor()
  return [sessionId, Number(seq)]
}

function staleCursor(): ReinsError {
  return new ReinsError('SEARCH_INVALID', 'That cursor belongs to another search. Start again without it.')
}

function isDamage(error: unknown): boolean {
  const { errcode = 0, cause } = (error ?? {}) as { errcode?: number; cause?: unknown }
  return [SQLITE_CORRUPT, SQLITE_NOTADB].includes(errcode & 0xff) || (cause !== undefined && isDamage(cause))
}

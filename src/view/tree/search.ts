/** What a search of the sessions shows: one result for each visible session whose title or messages hold the text. */
import type { History } from '../../history/feed/service.ts'
import { literalPattern, type SearchHit, type SearchResult } from '../../history/query/service.ts'
import { visibleSessions } from './derive.ts'

/** Matches in the title first; within each part, the most recently active. */
export function deriveSearchResults(
  history: History,
  query: string,
  hits: readonly SearchHit[],
  currentId?: string,
): SearchResult[] {
  const pattern = literalPattern(query)
  const byId = new Map(hits.map(hit => [hit.sessionId, hit]))
  const visible = visibleSessions(history, currentId)
  const matching = new Set([
    ...visible.filter(({ title }) => pattern.test(title.normalize())),
    ...visible.filter(({ id }) => byId.has(id)),
  ])
  return [...matching].map(session => ({ session, hit: byId.get(session.id) }))
}

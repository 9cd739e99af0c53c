/** What one query finds in the index. Trigrams name the candidates, and each is checked against its text only when its turn comes. */
import type { Candidates, IndexFile, Reading } from './index-file.ts'
import { literalPattern, type SearchHit } from './service.ts'
import { snippetAt, trigramQuery } from './text.ts'

export class Lookup {
  readonly query: string
  private readonly index: IndexFile
  private readonly pattern: RegExp
  /** Undefined if everything is a candidate. */
  private readonly candidates: Candidates | undefined

  constructor(index: IndexFile, query: string) {
    this.query = query
    this.index = index
    this.pattern = literalPattern(query)
    const trigrams = trigramQuery(query, (prefix, limit) => index.trigramsFrom(prefix, limit))
    this.candidates = trigrams === undefined ? undefined : index.candidates(trigrams)
  }

  /** Those whose messages may match, the most recently active first. */
  *sessions(): Generator<Reading> {
    for (const key of this.index.keys()) if (this.candidates?.seqsOf(key).length !== 0) yield* this.read(key)
  }

  *titled(): Generator<Reading> {
    for (const [key, title] of this.index.titles(this.candidates?.titles))
      if (this.pattern.test(title.normalize())) yield* this.read(key)
  }

  /** A session's first hit after the event `after`. */
  next(sessionId: string, after: number = -1): SearchHit | undefined {
    const { index, candidates } = this
    const key = index.keyOf(sessionId)
    if (key === undefined) return undefined
    for (const seq of (candidates ?? index).seqsOf(key)) {
      const message = seq > after ? index.message(key, seq) : undefined
      const at = message?.text.search(this.pattern) ?? -1
      if (message && at >= 0) return { sessionId, seq, type: message.type, snippet: snippetAt(message.text, at) }
    }
    return undefined
  }

  /** Nothing, if another process has removed the session meanwhile. */
  private read(key: number): Reading[] {
    const reading = this.index.reading(key)
    return reading ? [reading] : []
  }
}

/** The search index's SQLite file. It holds what a result shows of each session, the text of each message, and trigrams that narrow down which ones to look in. */
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite'
import { getOrCreate } from '../../base/lazy.ts'
import type { SessionHeader } from '../../session/header.ts'
import type { Activity } from '../feed/summary.ts'
import { searchable } from './service.ts'
import { paddedForm } from './text.ts'

// Trigrams keep no positions, which makes the index a fraction of the size. Each candidate is checked against its text.
const TABLES = `
  CREATE TABLE IF NOT EXISTS sessions (key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, revision TEXT, updatedAt INTEGER, title TEXT);
  CREATE INDEX IF NOT EXISTS recency ON sessions (updatedAt DESC, id);
  CREATE TABLE IF NOT EXISTS readings (key INTEGER PRIMARY KEY, reading TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS progress (only INTEGER PRIMARY KEY, cursor TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, type TEXT NOT NULL, text TEXT NOT NULL);
  CREATE VIRTUAL TABLE IF NOT EXISTS trigrams USING fts5(text, content='', contentless_delete=1, detail=none, tokenize='trigram case_sensitive 1');
  CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(trigrams, row)`

export const INDEX_SCHEMA = { name: 'search schema version', version: 2, tables: TABLES }

/** A message's id is its session's key times this, plus its seq, so the messages of a session lie together. */
const SPAN = 2 ** 30
/** The trigrams of a session's title stand in place of this seq. */
const TITLE = SPAN - 1

/** How a log looked when it was last indexed to its end. */
export interface Reading {
  readonly header: SessionHeader
  readonly path: string
  readonly revision: string
  readonly cursor: string
  readonly activity: Activity
  readonly damage?: string | undefined
}
type Revisions = [id: string, revision: string | null][]
export interface IndexedMessage {
  readonly seq: number
  readonly type: string
  readonly text: string
}
export interface Candidates {
  /** The keys of the sessions whose title may match. */
  readonly titles: readonly number[]
  seqsOf(key: number): number[]
}

/** Several processes may index the same log at once, so every write can be repeated without harm. */
export class IndexFile {
  private readonly db: DatabaseSync
  private readonly statements = new Map<string, StatementSync>()

  constructor(db: DatabaseSync) {
    this.db = db
    db.exec('PRAGMA synchronous = NORMAL')
  }

  close(): void {
    this.db.close()
  }

  /** Changes whenever another process has written. */
  get version(): number {
    return this.value('PRAGMA data_version') as number
  }

  /** The cursor of `sessionPersistence.changes` with which the index is level. */
  get progress(): string | undefined {
    return this.value('SELECT cursor FROM progress') as string | undefined
  }

  set progress(cursor: string | undefined) {
    if (cursor === undefined) this.db.exec('DELETE FROM progress')
    else this.write('INSERT OR REPLACE INTO progress VALUES (0, ?)', cursor)
  }

  /** Of the given sessions, or of all. Null for one that has not been indexed to its end yet. */
  revisions(ids?: readonly string[]): Map<string, string | null> {
    const all = 'SELECT json_group_array(json_array(id, revision)) FROM sessions'
    return new Map(
      ids
        ? this.json<Revisions>(`${all} WHERE id IN (SELECT value FROM json_each(?))`, JSON.stringify(ids))
        : this.json<Revisions>(all),
    )
  }

  keyOf(id: string): number | undefined {
    return this.value('SELECT key FROM sessions WHERE id = ?', id) as number | undefined
  }

  /** The most recently active first. */
  keys(): number[] {
    return this.json(
      'SELECT json_group_array(key) FROM (SELECT key FROM sessions WHERE updatedAt IS NOT NULL ORDER BY updatedAt DESC, id)',
    )
  }

  /** Of the given sessions, or of all. The most recently active first. */
  titles(keys?: readonly number[]): [key: number, title: string][] {
    const among = keys ? 'AND key IN (SELECT value FROM json_each(?))' : ''
    const titled = `SELECT key, title FROM sessions WHERE title <> '' ${among} ORDER BY updatedAt DESC, id`
    return this.json(
      `SELECT json_group_array(json_array(key, title)) FROM (${titled})`,
      ...(keys ? [JSON.stringify(keys)] : []),
    )
  }

  reading(key: number | undefined): Reading | undefined {
    const text = this.value('SELECT reading FROM readings WHERE key = ?', key ?? 0)
    return typeof text === 'string' ? (JSON.parse(text) as Reading) : undefined
  }

  /** After a failure the file must be closed, which rolls back. */
  transaction(change: () => void): void {
    this.db.exec('BEGIN IMMEDIATE')
    change()
    this.db.exec('COMMIT')
  }

  /** What was indexed up to `voidCursor` is thrown away, unless another process has already done that. */
  begin(id: string, voidCursor: string | undefined): void {
    if (voidCursor !== undefined && voidCursor === this.reading(this.keyOf(id))?.cursor) this.remove(id)
    if (this.keyOf(id) === undefined) this.write('INSERT INTO sessions (id) VALUES (?)', id)
  }

  add(id: string, { seq, type, text }: IndexedMessage): void {
    const key = this.keyOf(id)
    if (key === undefined) return
    const rowid = BigInt(key * SPAN + seq)
    if (this.sql('SELECT 1 FROM messages WHERE id = ?').get(rowid)) return
    this.write('INSERT INTO trigrams (rowid, text) VALUES (?, ?)', rowid, paddedForm(text))
    this.write('INSERT INTO messages VALUES (?, ?, ?)', rowid, type, text)
  }

  finish(id: string, reading: Reading, updatedAt: number): void {
    const key = this.keyOf(id)
    if (key === undefined) return
    const [old, { title }] = [this.reading(key), reading.activity]
    if (title !== old?.activity.title)
      this.write(
        'INSERT OR REPLACE INTO trigrams (rowid, text) VALUES (?, ?)',
        BigInt(key * SPAN + TITLE),
        paddedForm(searchable(title)),
      )
    this.write('INSERT OR REPLACE INTO readings VALUES (?, ?)', key, JSON.stringify(reading))
    this.write(
      'UPDATE sessions SET revision = ?, updatedAt = ?, title = ? WHERE key = ?',
      reading.revision,
      updatedAt,
      title,
      key,
    )
  }

  remove(id: string): void {
    const key = this.keyOf(id)
    if (key === undefined) return
    for (const table of ['trigrams', 'messages'])
      this.write(`DELETE FROM ${table} WHERE rowid >= ? AND rowid < ?`, BigInt(key * SPAN), BigInt((key + 1) * SPAN))
    for (const table of ['sessions', 'readings']) this.write(`DELETE FROM ${table} WHERE key = ?`, key)
  }

  /** The first `limit` trigrams that begin so. */
  trigramsFrom(prefix: string, limit: number): string[] {
    return this.json(
      'SELECT json_group_array(term) FROM (SELECT term FROM vocabulary WHERE term >= ? AND term <= ? LIMIT ?)',
      prefix,
      `${prefix}\u{10ffff}\u{10ffff}`,
      limit,
    )
  }

  /** A common word has thousands, so those of a session are picked out only when they are wanted. */
  candidates(trigramQuery: string): Candidates {
    const [ids, titles] = this.json<[number[], number[]]>(
      `SELECT json_array(json_group_array(rowid), json_group_array(rowid / ${SPAN}) FILTER (WHERE rowid % ${SPAN} = ${TITLE}))
      FROM trigrams WHERE trigrams MATCH ?`,
      trigramQuery,
    )
    return {
      titles,
      seqsOf: key =>
        ids.slice(firstFrom(ids, key * SPAN), firstFrom(ids, key * SPAN + TITLE)).map(rowid => rowid % SPAN),
    }
  }

  seqsOf(key: number): number[] {
    return this.json<number[]>(
      'SELECT json_group_array(id) FROM messages WHERE id >= ? AND id < ?',
      BigInt(key * SPAN),
      BigInt((key + 1) * SPAN),
    ).map(rowid => rowid % SPAN)
  }

  message(key: number, seq: number): Omit<IndexedMessage, 'seq'> | undefined {
    return this.sql('SELECT type, text FROM messages WHERE id = ?').get(BigInt(key * SPAN + seq)) as
      Omit<IndexedMessage, 'seq'> | undefined
  }

  /** Not by `run`, which throws on Node 26 once FTS5 has left a last rowid that is too large for a number. */
  private write(text: string, ...values: SQLInputValue[]): void {
    this.sql(text).get(...values)
  }

  private value(text: string, ...values: SQLInputValue[]): unknown {
    return Object.values(this.sql(text).get(...values) ?? {})[0]
  }

  /** Many results cross from SQLite far faster as one JSON text than one by one. */
  private json<T extends unknown[]>(text: string, ...values: SQLInputValue[]): T {
    return JSON.parse(this.value(text, ...values) as string) as T
  }

  private sql(text: string): StatementSync {
    return getOrCreate(this.statements, text, () => this.db.prepare(text))
  }
}

/** Where the first number that is at least `wanted` stands. */
function firstFrom(ascending: readonly number[], wanted: number): number {
  let low = 0
  for (let high = ascending.length; low < high;) {
    const middle = (low + high) >>> 1
    if ((ascending[middle] as number) < wanted) low = middle + 1
    else high = middle
  }
  return low
}

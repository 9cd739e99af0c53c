/** Session logs in one SQLite file. A record holds the same line that a log file would, and a batch is one transaction. */
import { existsSync } from 'node:fs'
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite'
import { getOrCreate } from '../../base/lazy.ts'
import { ReinsError } from '../../base/errors.ts'
import type { SessionHeader } from '../../session/header.ts'
import { endSeqOf, firstSeqOf, type LogEntry } from '../../session/entries.ts'
import type { ListedLog, ListOptions, LogHead, LogScan, LogStat, LogStore, LogWriter, StoredLog } from '../backend.ts'
import { openDatabase, transaction } from '../database.ts'
import { uniqueName } from '../files.ts'
import { packed } from '../packing.ts'
import { readHead } from '../reading/head.ts'
import { entryLine, headerLine } from '../service.ts'

const SCHEMA_VERSION = 1

const TABLES = `
  CREATE TABLE IF NOT EXISTS sessions (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, cwd TEXT, header TEXT NOT NULL,
    incarnation TEXT NOT NULL, length INTEGER NOT NULL, updated_at INTEGER NOT NULL) STRICT;
  CREATE TABLE IF NOT EXISTS entries (
    session INTEGER NOT NULL REFERENCES sessions, seq INTEGER NOT NULL, line TEXT NOT NULL, PRIMARY KEY (session, seq)) STRICT`

interface SessionRecord {
  key: number
  id: string
  header: string
  incarnation: string
  length: number
  updated_at: number
}

export class SqliteStore implements LogStore {
  private readonly path: string
  private readonly statements = new Map<string, StatementSync>()
  private db: DatabaseSync | undefined

  constructor(path: string) {
    this.path = path
  }

  find(id: string): StoredLog | undefined {
    return this.record(id) && this.log(id)
  }

  list({ cwd }: ListOptions): ListedLog[] {
    return this.select<SessionRecord>('SELECT * FROM sessions WHERE ?1 IS NULL OR cwd = ?1', cwd ?? null).map(
      record => ({
        log: this.log(record.id),
        ...statOf(record),
      }),
    )
  }

  create(header: SessionHeader): LogWriter {
    return this.writer(header.id, undefined, header)
  }

  close(): void {
    this.db?.close()
    this.db = undefined
    this.statements.clear()
  }

  private log(id: string): StoredLog {
    return {
      id,
      root: this.path,
      path: this.path,
      stat: () => {
        const record = this.record(id)
        return record && statOf(record)
      },
      head: () => Promise.resolve(this.head(id)),
      superseded: () => undefined,
      scan: cursor => Promise.resolve(this.scan(id, cursor)),
      writer: ({ cursor }) => this.writer(id, cursor),
    }
  }

  private head(id: string): LogHead {
    const record = this.record(id)
    return readHead(
      id,
      () => record?.updated_at ?? 0,
      () => record?.header,
    )
  }

  private scan(id: string, cursor = ''): LogScan {
    const record = this.record(id)
    if (!record) throw new ReinsError('SESSION_NOT_FOUND', `No stored session has the id ${id}.`)
    const [incarnation, length] = cursor.split(':')
    const restarted = incarnation !== record.incarnation || !(Number(length) <= record.length)
    const lines = this.select<{ line: string }>(
      'SELECT line FROM entries WHERE session = ? AND seq >= ? AND seq < ? ORDER BY seq',
      record.key,
      restarted ? 0 : Number(length),
      record.length,
    )
    return {
      revision: cursorOf(record),
      restarted,
      head: () => this.head(id),
      batches: lines.map(({ line }) => line),
      end: () => ({ cursor: cursorOf(record) }),
    }
  }

  private writer(id: string, from: string | undefined, header?: SessionHeader): LogWriter {
    let cursor = from
    const append = (entries: readonly LogEntry[]): string => {
      if (header && cursor === undefined) {
        this.statement('INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?, 0, 0)').run(
          id,
          header.cwd ?? null,
          headerLine(header),
          uniqueName(),
        )
      }
      const record = this.record(id)
      if (!record || (cursor !== undefined && cursorOf(record) !== cursor))
        throw new ReinsError('SESSION_DIVERGED', 'another program has written to the log')
      for (const entry of packed(entries)) {
        this.statement('INSERT INTO entries VALUES (?, ?, ?)').run(record.key, firstSeqOf(entry), entryLine(entry))
        record.length = endSeqOf(entry)
      }
      this.statement('UPDATE sessions SET length = ?, updated_at = ? WHERE key = ?').run(
        record.length,
        Date.now(),
        record.key,
      )
      return cursorOf(record)
    }
    return {
      append: entries => {
        cursor = transaction(this.open(), () => append(entries))
        return Promise.resolve({ cursor })
      },
      close: () => undefined,
    }
  }

  private record(id: string): SessionRecord | undefined {
    return this.select<SessionRecord>('SELECT * FROM sessions WHERE id = ?', id)[0]
  }

  /** Reading creates no file. */
  private select<Result>(sql: string, ...values: SQLInputValue[]): Result[] {
    return this.db || existsSync(this.path) ? (this.statement(sql).all(...values) as Result[]) : []
  }

  private statement(sql: string): StatementSync {
    return getOrCreate(this.statements, sql, () => this.open().prepare(sql))
  }

  private open(): DatabaseSync {
    this.db ??= openDatabase(this.path, { name: 'session schema version', version: SCHEMA_VERSION, tables: TABLES })
    return this.db
  }
}

function statOf(record: SessionRecord): LogStat {
  return { revision: cursorOf(record), updatedAt: record.updated_at }
}

function cursorOf({ incarnation, length }: SessionRecord): string {
  return `${incarnation}:${length}`
}

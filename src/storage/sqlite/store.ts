/** Session logs in one SQLite file. A row holds the same line that a log file would, and a batch is one transaction. */
import { existsSync } from 'node:fs'
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite'
import { ReinsError } from '../../base/errors.ts'
import type { SessionHeader } from '../../session/header.ts'
import { endSeqOf, firstSeqOf, type LogEntry } from '../../session/entries.ts'
import type { ListedLog, ListOptions, LogHead, LogScan, LogStat, LogStore, LogWriter, StoredLog } from '../backend.ts'
import { openDatabase, transaction } from '../database.ts'
import { uniqueName } from '../files.ts'
import { packed } from '../packing.ts'
import { readHead } from '../reading/head.ts'
import { entryLine, headerLine } from '../service.ts'

export const SCHEMA_VERSION = 1

const TABLES = `
  CREATE TABLE IF NOT EXISTS sessions (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, cwd TEXT, header TEXT NOT NULL,
    incarnation TEXT NOT NULL, length INTEGER NOT NULL, updated_at INTEGER NOT NULL) STRICT;
  CREATE TABLE IF NOT EXISTS entries (
    session INTEGER NOT NULL REFERENCES sessions, seq INTEGER NOT NULL, line TEXT NOT NULL, PRIMARY KEY (session, seq)) STRICT`

interface SessionRow {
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
    return this.row(id) && this.log(id)
  }

  list({ cwd }: ListOptions): ListedLog[] {
    return this.select<SessionRow>('SELECT * FROM sessions WHERE ?1 IS NULL OR cwd = ?1', cwd ?? null).map(row => ({
      log: this.log(row.id),
      ...statOf(row),
    }))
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
        const row = this.row(id)
        return row && statOf(row)
      },
      head: () => Promise.resolve(this.head(id)),
      superseded: () => undefined,
      scan: cursor => Promise.resolve(this.scan(id, cursor)),
      writer: ({ cursor }) => this.writer(id, cursor),
    }
  }

  private head(id: string): LogHead {
    const row = this.row(id)
    return readHead(
      id,
      () => row?.updated_at ?? 0,
      () => row?.header,
    )
  }

  private scan(id: string, cursor = ''): LogScan {
    const row = this.row(id)
    if (!row) throw new ReinsError('SESSION_NOT_FOUND', `No stored session has the id ${id}.`)
    const [incarnation, length] = cursor.split(':')
    const restarted = incarnation !== row.incarnation || !(Number(length) <= row.length)
    const lines = this.select<{ line: string }>(
      'SELECT line FROM entries WHERE session = ? AND seq >= ? AND seq < ? ORDER BY seq',
      row.key,
      restarted ? 0 : Number(length),
      row.length,
    )
    return {
      revision: cursorOf(row),
      restarted,
      head: () => this.head(id),
      batches: lines.map(({ line }) => line),
      end: () => ({ cursor: cursorOf(row) }),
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
      const row = this.row(id)
      if (!row || (cursor !== undefined && cursorOf(row) !== cursor))
        throw new ReinsError('SESSION_DIVERGED', 'another program has written to the log')
      for (const entry of packed(entries)) {
        this.statement('INSERT INTO entries VALUES (?, ?, ?)').run(row.key, firstSeqOf(entry), entryLine(entry))
        row.length = endSeqOf(entry)
      }
      this.statement('UPDATE sessions SET length = ?, updated_at = ? WHERE key = ?').run(
        row.length,
        Date.now(),
        row.key,
      )
      return cursorOf(row)
    }
    return {
      append: entries => {
        cursor = transaction(this.open(), () => append(entries))
        return Promise.resolve({ cursor })
      },
      close: () => undefined,
    }
  }

  private row(id: string): SessionRow | undefined {
    return this.select<SessionRow>('SELECT * FROM sessions WHERE id = ?', id)[0]
  }

  /** Reading creates no file. */
  private select<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.db || existsSync(this.path) ? (this.statement(sql).all(...values) as Row[]) : []
  }

  private statement(sql: string): StatementSync {
    const statement = this.statements.get(sql) ?? this.open().prepare(sql)
    this.statements.set(sql, statement)
    return statement
  }

  private open(): DatabaseSync {
    return (this.db ??= openDatabase(this.path, {
      name: 'session schema version',
      version: SCHEMA_VERSION,
      tables: TABLES,
    }))
  }
}

function statOf(row: SessionRow): LogStat {
  return { revision: cursorOf(row), updatedAt: row.updated_at }
}

function cursorOf({ incarnation, length }: SessionRow): string {
  return `${incarnation}:${length}`
}

/** Storage domains in one SQLite file. */
import { openDatabase } from '../database.ts'
import { uniqueName } from '../files.ts'
import type { DomainState, StorageBackend } from './service.ts'

const SCHEMA_VERSION = 1

const TABLES =
  'CREATE TABLE IF NOT EXISTS domains (name TEXT PRIMARY KEY, version INTEGER NOT NULL, revision TEXT NOT NULL, state TEXT NOT NULL) STRICT'

export function openSqliteBackend(path: string): StorageBackend {
  const db = openDatabase(path, {
    name: 'storage schema version',
    version: SCHEMA_VERSION,
    tables: TABLES,
  })
  return {
    locate: () => path,
    revision: name =>
      db.prepare('SELECT revision FROM domains WHERE name = ?').get(name)?.revision as string | undefined,
    load(name) {
      const record = db.prepare('SELECT version, state FROM domains WHERE name = ?').get(name)
      return Promise.resolve(
        record && { ...(JSON.parse(record.state as string) as DomainState), version: record.version as number },
      )
    },
    save(name, { version, ...state }) {
      db.prepare('INSERT OR REPLACE INTO domains VALUES (?, ?, ?, ?)').run(
        name,
        version,
        uniqueName(),
        JSON.stringify(state),
      )
      return Promise.resolve()
    },
    close: () => {
      db.close()
    },
  }
}

/** Opening a SQLite file of ours, and changing it one transaction at a time. */
import { closeSync, mkdirSync, openSync } from 'node:fs'
import { dirname } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { codeOf, messageOf, ReinsError } from '../base/errors.ts'
import type { DatabaseSchema } from './domains/service.ts'
import { isDiskFull } from './service.ts'

/** A file of any other version is refused before anything is written to it. */
export function openDatabase(path: string, schema: DatabaseSchema): DatabaseSync {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  // SQLite would make the file readable by everyone. An existing one is left alone: closing it would drop this process's locks on it.
  try {
    closeSync(openSync(path, 'wx', 0o600))
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
  }
  const db = new DatabaseSync(path)
  try {
    db.exec('PRAGMA busy_timeout = 10000; PRAGMA synchronous = FULL')
    const version = Number(db.prepare('PRAGMA user_version').get()?.user_version)
    if (version === 0) {
      db.exec('PRAGMA journal_mode = WAL')
      transaction(db, () => {
        db.exec(`${schema.tables}; PRAGMA user_version = ${schema.version}`)
      })
    } else if (version !== schema.version) {
      throw new ReinsError(
        'STORAGE_VERSION_UNSUPPORTED',
        `${path} has ${schema.name} ${version}, and this Reins reads ${schema.version}. It was left untouched.`,
      )
    }
    return db
  } catch (error) {
    db.close()
    throw error instanceof ReinsError
      ? error
      : new ReinsError(
          'STORAGE_CORRUPT',
          `${path} cannot be opened: ${isDiskFull(error) ? 'the disk is full' : messageOf(error)}.`,
          { cause: error },
        )
  }
}

export function transaction<T>(db: DatabaseSync, change: () => T): T {
  db.exec('BEGIN IMMEDIATE')
  try {
    const result = change()
    db.exec('COMMIT')
    return result
  } catch (error) {
    // After some failures, such as a full disk, SQLite has already rolled back.
    if (db.isTransaction) db.exec('ROLLBACK')
    throw error
  }
}

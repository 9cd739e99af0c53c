/** Storage domains as JSON files, one for each. */
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { attempt, ignoreMissing } from '../../base/errors.ts'
import { isRecord, isUint } from '../../base/json.ts'
import { revisionOf, writeWhole } from '../files.ts'
import type { StorageBackend, StoredUnit } from './service.ts'

export class JsonBackend implements StorageBackend {
  private readonly folder: string

  constructor(folder: string) {
    this.folder = folder
  }

  locate(name: string): string {
    return join(this.folder, `${name}.json`)
  }

  revision(name: string): string | undefined {
    const stats = statSync(this.locate(name), { throwIfNoEntry: false })
    return stats && revisionOf(stats)
  }

  load(name: string): Promise<StoredUnit | undefined> {
    const bytes = attempt(() => readFileSync(this.locate(name)), ignoreMissing)
    if (!bytes) return Promise.resolve(undefined)
    const file: unknown = JSON.parse(new TextDecoder().decode(bytes))
    if (!isRecord(file) || !isRecord(file.unit) || !isUint(file.unit.version))
      throw new SyntaxError('it does not say which version it is')
    return Promise.resolve({
      version: file.unit.version,
      global: file.global,
      tables: file.tables as StoredUnit['tables'],
    })
  }

  save(name: string, { version, global, tables }: StoredUnit, durable: boolean): Promise<void> {
    return writeWhole(
      this.locate(name),
      `${JSON.stringify({ unit: { name, version }, global, tables }, null, durable ? 2 : 0)}\n`,
      { durable },
    )
  }
}

/**
 * `ctx.storageDomain`: small, versioned sets of data that every window and terminal shares. `ctx.storage` holds their
 * backends. An update is stored whole or not at all. Updates of one domain run one at a time across processes, and
 * reads may run beside them. Throws `STORAGE_BUSY`, `STORAGE_CORRUPT`, `STORAGE_VERSION_UNSUPPORTED` and
 * `STORAGE_BACKEND_UNKNOWN`.
 */
import type { DatabaseSync } from 'node:sqlite'
import type { Blobs } from '../blobs/service.ts'

/** Plain JSON. What a domain hands out is frozen. */
export interface DomainState {
  readonly global: unknown
  readonly tables: Readonly<Record<string, Readonly<Record<string, unknown>>>>
}

export interface DomainSpec<State extends DomainState> {
  /** Lower-case letters, digits, `_` and `-`. The JSON backend keeps `<home>/storages/<name>.json`. */
  readonly name: string
  /** Data of a newer version is refused with `STORAGE_VERSION_UNSUPPORTED`, and left untouched. */
  readonly version: number
  /** The state until something is stored. */
  readonly initial: State
  /** Checks stored data, fills in defaults and upgrades an older version. Without it an older version is refused too. */
  parse?(stored: DomainState, version: number): State
  /** Data that can be rebuilt: it is not synced, and when it is damaged or older it reads as `initial`. */
  readonly cache?: boolean
}

export interface Domain<State extends DomainState> {
  /** The stored state, as the same object for as long as nobody changes it. Damaged data rejects with `STORAGE_CORRUPT`. */
  read(): Promise<State>
  /**
   * Runs `change` on the latest state under a lock that holds across processes, and resolves once the result is durable.
   * Returning the state it was given writes nothing and tells nobody. Updates run one at a time, in order.
   */
  update(change: (state: State) => State | Promise<State>): Promise<State>
  /** Hears of each change, this process's at once and another's within a moment. Returns the way to stop. */
  watch(listener: (state: State, previous: State) => void): () => void
}

export interface StorageDomains {
  /** Does no I/O. One name gives one domain. */
  open<State extends DomainState>(spec: DomainSpec<State>): Domain<State>
}

export interface StoredUnit extends DomainState {
  readonly version: number
}

export interface StorageBackend {
  /** Where a unit is kept, for messages. */
  locate(name: string): string
  /** Cheap, and different after every save. Undefined if nothing is stored. */
  revision(name: string): string | undefined
  load(name: string): Promise<StoredUnit | undefined>
  /** Replaces the unit, whole or not at all. */
  save(name: string, unit: StoredUnit, durable: boolean): Promise<void>
  close?(): void
}

export interface DatabaseSchema {
  /** What messages call the version number. */
  readonly name: string
  readonly version: number
  /** Statements that say `IF NOT EXISTS`, since two processes may both find the file new. */
  readonly tables: string
}

export interface Storage {
  /** Opens or creates a SQLite file in WAL mode, for the caller to close. A file of another version is refused. */
  openDatabase(path: string, schema: DatabaseSchema): Promise<DatabaseSync>
  /** Like `ctx.blobs`, in a folder of the caller's. */
  blobsIn(folder: string): Blobs
  /** `json` and `sqlite` are built in. `load` is called on first use. Returns the way to take it back. */
  register(name: string, load: () => Promise<StorageBackend>): () => void
  backend(name: string): Promise<StorageBackend>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    storage: Storage
    storageDomain: StorageDomains
  }
  interface Events {
    /** A domain was updated here, or a read or a watcher found that another process had changed it. */
    'domain/changed'(change: {
      readonly name: string
      readonly state: DomainState
      readonly previous: DomainState
    }): void
  }
}

/** The `storage` row: `ctx.storage`, `ctx.storageDomain` and `ctx.blobs`. It touches no file until one of them is used. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../boot/service.ts'
import { ReinsError } from '../base/errors.ts'
import { getOrCreate, lazy } from '../base/lazy.ts'
import { SharedDomain } from './domains/domain.ts'
import { JsonBackend } from './domains/json.ts'
import type { Domain, DomainSpec, DomainState, Storage, StorageBackend } from './domains/service.ts'
import { Locks } from './lock.ts'

export const name = 'storage'
export const inject = ['app']
export const Config = z.prefault(
  z.strictObject({
    backend: z._default(z.string(), 'json'),
    /** The backend of single domains, by name. */
    routes: z._default(z.record(z.string(), z.string()), {}),
  }),
  {},
)

export function apply(ctx: Context, { backend, routes }: z.output<typeof Config>): void {
  const { home, profile } = ctx.app
  const folder = join(home, 'storages')
  const loaders = new Map<string, () => Promise<StorageBackend>>([
    ['json', () => Promise.resolve(new JsonBackend(folder))],
    ['sqlite', async () => (await import('./domains/sqlite.ts')).openSqliteBackend(join(folder, 'storage.sqlite'))],
  ])
  const backends = new Map<string, Promise<StorageBackend>>()
  const domains = new Map<string, SharedDomain<DomainState>>()

  const storage: Storage = {
    openDatabase: async (path, schema) => (await import('./database.ts')).openDatabase(path, schema),
    blobsIn: path =>
      lazy(async () => new (await import('./blobs/store.ts')).BlobStore(path)).methods('put', 'get', 'list', 'delete'),
    register(key, load) {
      if (loaders.has(key)) throw new Error(`A storage backend named "${key}" is already registered.`)
      loaders.set(key, load)
      return () => {
        for (const map of [loaders, backends]) map.delete(key)
      }
    },
    async backend(key) {
      const loading = backends.get(key) ?? loaders.get(key)?.()
      if (!loading)
        throw new ReinsError(
          'STORAGE_BACKEND_UNKNOWN',
          `There is no storage backend named "${key}". Use one of: ${[...loaders.keys()].join(', ')}.`,
        )
      backends.set(key, loading)
      return loading.catch((error: unknown) => {
        backends.delete(key)
        throw error
      })
    },
  }
  ctx.provide('storage', storage)
  ctx.provide('storageDomain', {
    open<State extends DomainState>(spec: DomainSpec<State>): Domain<State> {
      const domain = getOrCreate(domains, spec.name, () => {
        const locks = new Locks(join(folder, '.locks'), profile)
        return new SharedDomain<DomainState>(ctx, spec, () => storage.backend(routes[spec.name] ?? backend), locks)
      })
      return domain as unknown as Domain<State>
    },
  })
  ctx.provide('blobs', storage.blobsIn(join(home, 'blobs')))
  ctx.effect(() => async () => {
    for (const domain of domains.values()) await domain.close()
    for (const loading of backends.values()) (await loading).close?.()
  })
}

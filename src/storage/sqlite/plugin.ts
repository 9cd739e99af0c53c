/** The `session-persistence-sqlite` row: new logs go in one SQLite file. */
import { join, resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import { isDatabase } from '../backend.ts'
import { PERSISTENCE_CONFIG, providePersistence } from '../persistence.ts'
import { SqliteStore } from './store.ts'

export const name = 'session-persistence-sqlite'
export const inject = ['app', 'sessions']
export const Config = z.prefault(
  z.strictObject({
    path: z.optional(z.string().check(z.refine(isDatabase, 'The path must end in .sqlite'))),
    ...PERSISTENCE_CONFIG,
  }),
  {},
)

export function apply(ctx: Context, config: z.output<typeof Config>): void {
  const root = resolve(config.path ?? join(ctx.app.storageDir, 'sessions.sqlite'))
  const store = new SqliteStore(root)
  ctx.effect(() => () => {
    store.close()
  })
  providePersistence(ctx, config, { root, locate: () => undefined, create: header => store.create(header) })
}

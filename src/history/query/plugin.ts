/** The `session-query-sqlite` row. The index is opened and brought up to date by a search, and by nothing else. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../boot/service.ts'
import { lazy } from '../../base/lazy.ts'

export const name = 'session-query-sqlite'
export const inject = ['app', 'sessions', 'sessionPersistence', 'storage']
export const Config = z.optional(z.strictObject({ folder: z.string() }))

export function apply(ctx: Context, config: z.output<typeof Config>): void {
  const reads = lazy(async () => new (await import('./reads.ts')).Reads(ctx))
  const search = lazy(
    async () => new (await import('./search.ts')).Search(ctx, config?.folder ?? join(ctx.app.home, 'cache')),
  )
  ctx.provide('sessionQuery', {
    ...reads.methods(
      'listSessions',
      'filterSessions',
      'readSession',
      'readTitle',
      'readSurface',
      'listEvents',
      'filterEvents',
      'readEvent',
      'traceSession',
      'traceEvent',
    ),
    ...search.methods('findSessions', 'searchSessions', 'searchEvents'),
  })
}

/** The `session-persistence-jsonl` row: new logs are files of JSON lines, one for each session. */
import { join, resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import { PERSISTENCE_CONFIG, providePersistence } from '../persistence.ts'
import { loadChecksum } from './encode.ts'
import { logPath } from './paths.ts'
import { JsonlWriter } from './writer.ts'

export const name = 'session-persistence-jsonl'
export const inject = ['app', 'sessions']
export const Config = z.prefault(
  z.strictObject({
    root: z.optional(z.string()),
    compression: z._default(z.enum(['zstd', 'none']), 'zstd'),
    ...PERSISTENCE_CONFIG,
  }),
  {},
)

export function apply(ctx: Context, { compression, ...config }: z.output<typeof Config>): void {
  const root = resolve(config.root ?? join(ctx.app.storageDir, 'sessions'))
  // It compiles on another thread while the other rows start. The first write meets a failure again, and reports it.
  if (compression === 'zstd') loadChecksum().catch(() => undefined)
  providePersistence(ctx, config, {
    root,
    locate: header => ({ kind: 'jsonl', path: logPath(root, header, compression) }),
    create: header => new JsonlWriter(logPath(root, header, compression), compression, header),
  })
}

/** The `session-feed` row. */
import type { Context } from '@deepseek-ai/cordis'
import { lazy } from '../../base/lazy.ts'
import type { SessionFeed } from './service.ts'

export const name = 'session-feed'
export const inject = [
  'sessions',
  'sessionPersistence',
  'sessionProjections',
  'sessionProjectionCache',
  'workspaceRegistry',
]

export function apply(ctx: Context): void {
  const feed = lazy(async () => new (await import('./feed.ts')).Feed(ctx))
  const subscribe: SessionFeed['subscribe'] = listener => {
    const subscribed = feed.get().then(
      loaded => loaded.subscribe(listener),
      (error: unknown) => ctx.logger.warn(error),
    )
    return () => void subscribed.then(stop => stop?.())
  }
  ctx.provide('sessionFeed', { ...feed.methods('read', 'recent'), subscribe })
}

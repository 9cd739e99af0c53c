/** The `session-projection-cache` row. With both triggers set, it also saves live sessions as they grow. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import { lazy } from '../../base/lazy.ts'
import type { Session } from '../../session/session.ts'

const count = z.int().check(z.minimum(1))

export const name = 'session-projection-cache'
export const inject = ['sessions', 'sessionPersistence', 'sessionProjections', 'storageDomain']
export const Config = z.optional(z.strictObject({ writeEveryEvents: count, writeIntervalMs: count }))

export function apply(ctx: Context, triggers: z.output<typeof Config>): void {
  const cache = lazy(async () => new (await import('./cache.ts')).ProjectionCache(ctx))
  ctx.provide('sessionProjectionCache', cache.methods('cachedSnapshot', 'coldSnapshot', 'coldSnapshots', 'write'))
  const settle = triggers && writeBehind(ctx, triggers)
  ctx.on('app/shutdown', async () => {
    await settle?.()
    await (await cache.loaded)?.save()
  })
}

/** Returns the way to write what is left and wait for it. */
function writeBehind(
  ctx: Context,
  { writeEveryEvents, writeIntervalMs }: NonNullable<z.output<typeof Config>>,
): () => Promise<void> {
  const dirty = new Map<Session, { appends: number; timer: NodeJS.Timeout }>()
  const due = new Set<Session>()
  let writing = Promise.resolve()
  const write = (session: Session): void => {
    clearTimeout(dirty.get(session)?.timer)
    if (!dirty.delete(session) || due.has(session)) return
    due.add(session)
    writing = writing.then(() => {
      due.delete(session)
      return ctx.sessionProjectionCache.write(session)
    })
  }
  ctx.on('session/entries', (session, entries, stored) => {
    // A session that has had no turn may have no log.
    if (stored || !session.position.turn) return
    const state = dirty.get(session) ?? { appends: 0, timer: setTimeout(write, writeIntervalMs, session).unref() }
    dirty.set(session, state)
    if (++state.appends >= writeEveryEvents || entries.at(-1)?.type === 'turn/end') write(session)
  })
  ctx.on('session/disposed', write)
  ctx.effect(() => () => {
    for (const { timer } of dirty.values()) clearTimeout(timer)
  })
  return () => {
    for (const session of [...dirty.keys()]) write(session)
    return writing
  }
}

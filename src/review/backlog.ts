/**
 * Logs decisions that have already taken effect. While another process runs the session they wait in a storage domain, and
 * whoever is first to have the session free logs them: this window, the next one, or any process that starts a turn in it.
 */
import { setTimeout } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../boot/service.ts'
import { codeOf } from '../base/errors.ts'
import type { SessionEventMap } from '../session/events.ts'
import { newId } from '../session/messages.ts'
import type { Session } from '../session/session.ts'
import type { Domain } from '../storage/domains/service.ts'
import type {} from './events.ts'
import { liveSession } from './logs.ts'

const RETRY_MS = 200

type ReviewEventType = 'reins/review-decision' | 'reins/review-redo' | 'reins/review-state' | 'reins/files-rewound'
export type ReviewEvent = {
  [T in ReviewEventType]: { readonly type: T; readonly data: SessionEventMap[T] }
}[ReviewEventType]
/** `window` is the storage folder of the window that decided. */
type Waiting = ReviewEvent & { readonly sessionId: string; readonly window: string }
type Backlog = { readonly global: null; readonly tables: { readonly notes: Readonly<Record<string, Waiting>> } }

const watched = new WeakSet<Session>()

export async function logOrQueue(ctx: Context, sessionId: string, note: ReviewEvent): Promise<void> {
  const session = await liveSession(ctx, sessionId)
  if (await tryToLog(ctx, session, note)) return
  await backlogOf(ctx).update(({ global, tables }) => ({
    global,
    tables: { notes: { ...tables.notes, [newId()]: { ...note, sessionId, window: ctx.app.storageDir } } },
  }))
  logWhenFree(ctx, session)
}

/** Takes up what this window left waiting when it was last closed. */
export async function resumeBacklog(ctx: Context): Promise<void> {
  const notes = Object.values((await backlogOf(ctx).read()).tables.notes).filter(
    ({ window }) => window === ctx.app.storageDir,
  )
  for (const id of new Set(notes.map(({ sessionId }) => sessionId))) {
    try {
      const session = await liveSession(ctx, id)
      if (!(await tryToLog(ctx, session))) logWhenFree(ctx, session)
    } catch (error) {
      if (codeOf(error) === 'SESSION_NOT_FOUND') await drop(ctx, await waitingFor(ctx, id))
      else ctx.logger.warn(error)
    }
  }
}

/** The caller holds the session. A note is dropped only once it is in the log, so a crash may repeat one but loses none. */
export async function logBacklog(ctx: Context, session: Session): Promise<void> {
  const waiting = await waitingFor(ctx, session.id)
  if (!waiting.size) return
  for (const { type, data } of waiting.values()) session.append(type, data)
  await ctx.sessions.flush(session)
  await drop(ctx, waiting)
}

/** False if another process has the session. */
async function tryToLog(ctx: Context, session: Session, note?: ReviewEvent): Promise<boolean> {
  if (await ctx.sessionPersistence.writerOf(session.id)) return false
  return ctx.sessions
    .write(session, async () => {
      await logBacklog(ctx, session).catch((error: unknown) => {
        ctx.logger.warn(error)
      })
      if (note) session.append(note.type, note.data)
      return true
    })
    .catch((error: unknown) => {
      if (codeOf(error) !== 'SESSION_BUSY') throw error
      return false
    })
}

function logWhenFree(ctx: Context, session: Session): void {
  if (watched.has(session)) return
  watched.add(session)
  const wait = async (): Promise<void> => {
    do await setTimeout(RETRY_MS, undefined, { ref: false })
    while (ctx.sessions.get(session.id) === session && !(await tryToLog(ctx, session)))
  }
  void wait()
    .catch((error: unknown) => {
      ctx.logger.warn(error)
    })
    .finally(() => watched.delete(session))
}

async function waitingFor(ctx: Context, id: string): Promise<Map<string, Waiting>> {
  return new Map(
    Object.entries((await backlogOf(ctx).read()).tables.notes).filter(([, { sessionId }]) => sessionId === id),
  )
}

async function drop(ctx: Context, done: ReadonlyMap<string, Waiting>): Promise<void> {
  await backlogOf(ctx).update(({ global, tables }) => ({
    global,
    tables: { notes: Object.fromEntries(Object.entries(tables.notes).filter(([key]) => !done.has(key))) },
  }))
}

function backlogOf(ctx: Context): Domain<Backlog> {
  return ctx.storageDomain.open<Backlog>({
    name: 'review_backlog',
    version: 1,
    initial: { global: null, tables: { notes: {} } },
  })
}

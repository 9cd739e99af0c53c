/** Finding and writing the logs that review keeps its facts in. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../agent/service.ts'
import type {} from '../boot/service.ts'
import { contains } from '../capabilities/fs/service.ts'
import { textOf } from '../session/messages.ts'
import type {} from '../session/service.ts'
import type { Session } from '../session/session.ts'
import type { SessionSnapshot } from '../storage/service.ts'
import type { Author } from './events.ts'

export async function readLog(ctx: Context, id: string): Promise<Session> {
  return ctx.sessions.get(id) ?? (await ctx.sessionPersistence.inspect(id)).session
}

/** Resumes the session if it is not live. */
export async function writeLog<T>(ctx: Context, id: string, change: (session: Session) => T | Promise<T>): Promise<T> {
  const session = await liveSession(ctx, id)
  return ctx.sessions.write(session, () => change(session))
}

export async function liveSession(ctx: Context, id: string): Promise<Session> {
  return ctx.sessions.get(id) ?? (await ctx.agents.open(id)).agent.session
}

export async function authorOf(ctx: Context, session: Session, callId: string): Promise<Author> {
  let { header } = session
  // Unlike `rootOf`, this also passes parents that are not live.
  while (header.origin === 'subagent' && header.parentSession)
    header = (await readLog(ctx, header.parentSession)).header
  return header === session.header
    ? { sessionId: session.id, callId }
    : { sessionId: header.id, callId, subagentId: session.id }
}

/** The stored root sessions that may have changed files of this window, or the given file. */
export async function sessionsOfWorkspace(ctx: Context, path?: string): Promise<SessionSnapshot[]> {
  const { app, sessionPersistence } = ctx
  return (await sessionPersistence.listSnapshots()).filter(({ header: { cwd, origin }, path: log }) => {
    if (origin === 'subagent') return false
    if (contains(sessionPersistence.root, log)) return true
    if (cwd === undefined) return false
    return app.roots().some(root => contains(root, cwd)) || (path !== undefined && contains(cwd, path))
  })
}

/** Whether the event happened in this session, and was not copied into it by a fork. */
export function isOwn(session: Session, event: { readonly seq: number }): boolean {
  return event.seq >= (session.header.seedLength ?? 0)
}

/** What the user had last asked for at `seq`. */
export function promptAt(session: Session, seq: number): string {
  const prompt = session.ofType('user/message').findLast(event => event.seq <= seq && event.data.source.kind === 'user')
  return textOf(prompt?.data.content ?? [])
}

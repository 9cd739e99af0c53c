/** Forking a session that may be live, stored, running elsewhere or damaged. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { forkOptions } from '../../session/fork.ts'
import type { SessionHeader } from '../../session/header.ts'
import { defined } from '../../base/json.ts'
import type {} from '../../session/service.ts'
import type {} from '../../storage/service.ts'
import type {} from './service.ts'

export async function forkSession(ctx: Context, id: string, boundary?: number): Promise<SessionHeader> {
  const { sessionPersistence: persistence } = ctx
  const { session, damage } = await persistence.inspect(id)
  if (damage && !session.length)
    throw new ReinsError('SESSION_CORRUPT', `${damage.message} There is nothing in it to copy.`)
  const runningSince = session.position.turnOpen ? session.last('turn/start')?.seq : undefined
  if (boundary === undefined && runningSince !== undefined && !session.last('turn/end')) {
    throw new ReinsError('OPEN_TURN', 'The session is still in its first turn. Fork it once that has ended.')
  }
  const { meta, seed } = forkOptions(session, boundary ?? (runningSince === undefined ? undefined : runningSince - 1))
  // A header that cannot be read takes the folder with it.
  const copy = ctx.sessions.prepare(undefined, {
    meta: { ...(damage && defined({ cwd: ctx.app.roots()[0] })), ...meta },
    seed,
  })
  const inherited = copy.last('session/title')?.data
  if (inherited) copy.append('session/title', { ...inherited, title: forkTitle(inherited.title) })
  await persistence.create(copy.header)
  await persistence.append(copy.id, copy.entries)
  await ctx.parallel('session/forked', copy.header).catch((error: unknown) => {
    ctx.logger.warn(error)
  })
  return copy.header
}

/** The mark goes first, since a tab shows only the start of a title. */
function forkTitle(title: string): string {
  const [mark, depth = '1'] = /^Fork(?: (\d+))?: /.exec(title) ?? []
  return mark ? `Fork ${Number(depth) + 1}: ${title.slice(mark.length)}` : `Fork: ${title}`
}

/** `reins sessions list`, `search`, `archive` and `unarchive`. */
import type { Context } from '@deepseek-ai/cordis'
import type { SessionSummary } from '../../history/feed/service.ts'
import type {} from '../../history/query/service.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import { deriveArchived, visibleSessions } from '../../view/tree/derive.ts'
import type { SubcommandInput, SubcommandOutput } from '../sessions/service.ts'

export const name = 'sessions-history'
export const inject = ['sessionCommands', 'sessionFeed', 'sessionQuery', 'workspaceRegistry']

/** What a person gets without `--limit`. A program gets every result. */
const SHOWN_RESULTS = 20
const NOTICE_AFTER_MS = 1000

export function apply(ctx: Context): void {
  const { sessionCommands: commands, workspaceRegistry: registry } = ctx
  commands.register({
    name: 'list',
    usage: '[--archived]',
    summary: 'List sessions, the most recently active first',
    options: { archived: { type: 'boolean' } },
    run: input => list(ctx, input),
  })
  commands.register({
    name: 'search',
    usage: 'TEXT [--limit N]',
    summary: 'Find text in titles and messages',
    args: [1, Infinity],
    options: { limit: { type: 'string' } },
    run: input => search(ctx, input),
  })
  commands.register({
    name: 'archive',
    usage: 'ID',
    summary: 'Hide a session; its log stays',
    args: [1, 1],
    run: async ({ args: [id = ''] }) => ({
      json: await registry.archiveSession(id),
      text: () => `Archived. To bring it back: reins sessions unarchive ${id}`,
    }),
  })
  commands.register({
    name: 'unarchive',
    usage: 'ID',
    summary: 'Put an archived session back in its place',
    args: [1, 1],
    run: async ({ args: [id = ''] }) => ({ json: await registry.unarchiveSession(id), text: () => 'Restored.' }),
  })
}

async function list(ctx: Context, { options: { archived } }: SubcommandInput): Promise<SubcommandOutput> {
  const history = await ctx.sessionFeed.read()
  const sessions = archived ? deriveArchived(history) : visibleSessions(history)
  return {
    json: sessions.map(entryOf),
    text: () => sessions.map(lineOf).join('\n') || (archived ? 'No session is archived.' : 'No session was found.'),
  }
}

async function search(ctx: Context, { args, options }: SubcommandInput): Promise<SubcommandOutput> {
  if (options.limit !== undefined && !/^[1-9]\d*$/.test(String(options.limit)))
    throw new ReinsError('USAGE', `--limit takes a number from 1 up, not "${options.limit}".`)
  const limit = Number(options.limit ?? (options.json ? Infinity : SHOWN_RESULTS))
  const { archivedSessionIds } = await ctx.workspaceRegistry.list().catch((error: unknown) => {
    ctx.logger.warn('%s', messageOf(error))
    return { archivedSessionIds: [] }
  })
  const notice = setTimeout(() => {
    if (process.stderr.isTTY) process.stderr.write('Indexing sessions. Later searches will be quick.\n')
  }, NOTICE_AFTER_MS)
  const found = await ctx.sessionQuery
    .findSessions({ query: args.join(' '), archivedSessionIds, limit: limit + 1, quick: true })
    .finally(() => {
      clearTimeout(notice)
    })
  const results = found.slice(0, limit)
  const lines = results.map(({ session, hit }) => (hit ? `${lineOf(session)}\n    ${hit.snippet}` : lineOf(session)))
  if (found.length > limit) lines.push('More sessions match. Raise --limit to see them.')
  return {
    json: results.map(({ session, hit }) => ({ ...entryOf(session), seq: hit?.seq, snippet: hit?.snippet })),
    text: () => lines.join('\n') || 'No session matches.',
  }
}

function entryOf(session: SessionSummary): object {
  const { id, title, cwd, createdAt, updatedAt, turns, status, parentSession, damage } = session
  return { id, title, cwd: cwd ?? null, createdAt, updatedAt, turns, status, parentSession, damage }
}

function lineOf({ id, title, cwd, updatedAt, status, damage }: SessionSummary): string {
  const time = new Date(updatedAt)
  const two = (number: number): string => String(number).padStart(2, '0')
  const when = `${time.getFullYear()}-${two(time.getMonth() + 1)}-${two(time.getDate())} ${two(time.getHours())}:${two(time.getMinutes())}`
  const mark = damage ? 'damaged' : status !== 'idle' && status
  return [id, when, mark && `[${mark}]`, title || 'Untitled session', cwd && `(${cwd})`].filter(Boolean).join('  ')
}

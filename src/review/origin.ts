/** Finds the tool call that wrote a line, by following the line back through the logged changes of its file. */
import type { Context } from '@deepseek-ai/cordis'
import type { SessionEvent } from '../session/events.ts'
import { defined } from '../base/json.ts'
import { splitLines } from '../base/line-diff.ts'
import type { Session } from '../session/session.ts'
import { Contents, textIn } from './contents.ts'
import type { FileVersion, LoggedChange } from './events.ts'
import { isOwn, promptAt, readLog, sessionsOfWorkspace } from './logs.ts'
import type { LineOrigin } from './service.ts'
import { editsBetween, growthOf, withoutCr, type Lines } from './text/lines.ts'

interface LoggedEdit {
  readonly session: Session
  readonly event: SessionEvent<'reins/files-changed'>
  readonly change: LoggedChange
}
interface IndexedSession {
  readonly revision: string
  readonly paths: readonly string[]
}
type Index = { readonly global: null; readonly tables: { readonly sessions: Readonly<Record<string, IndexedSession>> } }

/** A line that was cut and pasted is known by its text, if that is long enough to be no accident. */
const DISTINCT_CHARS = 12

export async function originOf(ctx: Context, path: string, line: number): Promise<LineOrigin | undefined> {
  const contents = new Contents(ctx)
  const lines = splitLines(textIn(await contents.read(path)) ?? '')
  const wanted = lines[line]?.trim()
  if (wanted === undefined) return undefined
  const isDistinct = (among: Lines): boolean =>
    wanted.length >= DISTINCT_CHARS && among.filter(other => other.trim() === wanted).length === 1

  let changes = await changesOf(ctx, path, Infinity)
  for (let written = changes.pop(); written; written = changes.pop()) {
    const { change } = written
    const load = async (version: FileVersion | null): Promise<Lines> =>
      splitLines(textIn(await contents.load(change.path, version)) ?? '')
    const sides = await Promise.all([load(change.before), load(change.after)]).catch(() => undefined)
    if (!sides) continue
    const [before, after] = sides
    let lineAfter = lineIn(after, lines, line)
    if (isDistinct(after) && isDistinct(lines)) lineAfter ??= after.findIndex(other => other.trim() === wanted)
    if (change.movedFrom !== undefined) changes = await changesOf(ctx, change.movedFrom, written.event.time)
    else if (lineAfter !== undefined && lineIn(before, after, lineAfter) === undefined) return describe(ctx, written)
  }
  return undefined
}

/** Where a line of `later` was in `earlier`, if it was there. */
function lineIn(earlier: Lines, later: Lines, line: number): number | undefined {
  const edits = editsBetween(later, earlier, text => withoutCr(text).replace(/\n$/, '')).filter(
    ({ from }) => from <= line,
  )
  return edits.some(({ to }) => line < to) ? undefined : line + growthOf(edits)
}

async function describe(ctx: Context, { session, event }: LoggedEdit): Promise<LineOrigin> {
  const { callId, subagentId } = event.data
  const caller = subagentId === undefined ? session : await readLog(ctx, subagentId)
  // Some providers use the same call ids in every reply.
  const call = caller.ofType('tool/call').findLast(({ data, time }) => data.callId === callId && time <= event.time)
  return defined({
    sessionId: session.id,
    subagentId,
    callId,
    callSeq: call?.seq ?? 0,
    prompt: promptAt(session, event.seq),
  })
}

/** Oldest first. A cache of the paths that each log names saves reading those that cannot matter. */
async function changesOf(ctx: Context, path: string, until: number): Promise<LoggedEdit[]> {
  const index = ctx.storageDomain.open<Index>({
    name: 'changed-paths',
    version: 1,
    cache: true,
    initial: { global: null, tables: { sessions: {} } },
  })
  const known = (await index.read()).tables.sessions
  const updated: Record<string, IndexedSession> = {}
  const sessions = new Map(ctx.sessions.list().map(session => [session.id, session]))
  for (const { header, revision } of await sessionsOfWorkspace(ctx, path)) {
    const { id } = header
    if (sessions.has(id) || (known[id]?.revision === revision && !known[id].paths.includes(path))) continue
    const session = await readLog(ctx, id).catch(() => undefined)
    const paths = [
      ...new Set(session?.ofType('reins/files-changed').flatMap(({ data }) => data.changes.map(change => change.path))),
    ]
    if (known[id]?.revision !== revision) updated[id] = { revision, paths }
    if (session && paths.includes(path)) sessions.set(id, session)
  }
  if (Object.keys(updated).length)
    await index.update(({ tables }) => ({ global: null, tables: { sessions: { ...tables.sessions, ...updated } } }))
  return [...sessions.values()]
    .flatMap(session =>
      session
        .ofType('reins/files-changed')
        .filter(event => isOwn(session, event) && event.time <= until)
        .flatMap(event =>
          event.data.changes.filter(change => change.path === path).map(change => ({ session, event, change })),
        ),
    )
    .sort((a, b) => a.event.time - b.event.time)
}

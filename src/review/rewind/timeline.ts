/** The logged changes that lie between an earlier prompt and now, under the names that their files have today. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { codeOf } from '../../base/errors.ts'
import type { SessionEvent } from '../../session/events.ts'
import type { Session } from '../../session/session.ts'
import type { LoggedChange } from '../events.ts'
import { readLog } from '../logs.ts'
import { renamed, renamesSince } from '../renames.ts'

export type FileEvent = SessionEvent<'reins/files-changed'> | SessionEvent<'reins/files-rewound'>

/** Oldest first. For a fork they include those of the turns that it left behind, since their edits stayed in the files. */
export async function eventsSince(ctx: Context, session: Session, start: number): Promise<FileEvent[]> {
  let events = fileEventsOf(session).filter(({ seq }) => seq > start)
  let { header } = session
  const visited = new Set<string>()
  while (header.parentSession && start < (header.seedLength ?? 0) && !visited.has(header.id)) {
    visited.add(header.id)
    const { createdAt, seedLength = 0 } = header
    const parent = await readLog(ctx, header.parentSession).catch(ignoreDeleted)
    if (!parent) break
    const leftBehind = fileEventsOf(parent).filter(({ seq, time }) => seq >= seedLength && time <= createdAt)
    events = [...events, ...leftBehind].sort((a, b) => a.time - b.time)
    header = parent.header
  }
  return events
}

export function changesIn(ctx: Context, events: readonly FileEvent[]): LoggedChange[] {
  const renames = renamesSince(ctx.app.home, events[0]?.time ?? Infinity)
  return events.flatMap(({ time, data }) => {
    const later = renames.filter(rename => rename.time >= time)
    return data.changes.map(change => ({ ...change, path: later.reduce(renamed, change.path) }))
  })
}

function fileEventsOf(session: Session): FileEvent[] {
  const events = [...session.ofType('reins/files-changed'), ...session.ofType('reins/files-rewound')]
  return events.sort((a, b) => a.seq - b.seq)
}

function ignoreDeleted(error: unknown): undefined {
  if (codeOf(error) !== 'SESSION_NOT_FOUND') throw error
  return undefined
}

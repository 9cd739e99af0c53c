/** A subagent's line of parents, up to the root session that the user talks to. */
import type { SessionStore } from './service.ts'
import type { Session } from './session.ts'

/** The session, then each live parent. The last one is still a subagent's if its parent is not live. A fork is its own master. */
export function lineage(session: Session, sessions: SessionStore): Session[] {
  const line = [session]
  for (let { header } = session; header.origin === 'subagent';) {
    const parent = sessions.get(header.parentSession ?? '')
    if (!parent || line.includes(parent)) break
    line.push(parent)
    header = parent.header
  }
  return line
}

export function rootOf(session: Session, sessions: SessionStore): Session {
  return lineage(session, sessions).at(-1) ?? session
}

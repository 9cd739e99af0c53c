/** Stored sessions for tests of lists and search. */
import type { Context } from '@deepseek-ai/cordis'
import type { TurnEndReason } from '../../src/session/events.ts'
import type { SessionHeader } from '../../src/session/header.ts'
import { userMessage } from '../../src/session/messages.ts'
import { Session } from '../../src/session/session.ts'

export interface Turn {
  prompt: string
  reply?: string
  end?: TurnEndReason | 'open'
}

export function addTurn(session: Session, { prompt, reply = 'Done.', end = { kind: 'completed' } }: Turn) {
  const at = { turn: session.position.turn + 1, step: 1 }
  session.append('turn/start', { turn: at.turn })
  session.append('step/start', at)
  session.append('user/message', userMessage(prompt), { surfaceOp: 'append' })
  if (end === 'open') return
  const message = {
    id: crypto.randomUUID(),
    role: 'assistant',
    content: [{ type: 'text', text: reply }],
    source: { kind: 'model', provider: 'p', model: 'm' },
  } as const
  session.append('assistant/message', { ...at, message }, { surfaceOp: 'append' })
  session.append('step/end', at)
  session.append('turn/end', { turn: at.turn, reason: end })
}

let clock = Date.now()

/** Stores a session that is not live. Each is created, and so last active, after the one before. */
export async function storeSession(
  ctx: Context,
  header: Partial<SessionHeader> & { id: string },
  ...turns: (Turn | string)[]
) {
  const session = new Session({ version: 0, createdAt: (clock = Math.max(clock, Date.now()) + 1000), ...header })
  for (const turn of turns) addTurn(session, typeof turn === 'string' ? { prompt: turn } : turn)
  await ctx.sessionPersistence.create(session.header)
  await ctx.sessionPersistence.append(session.id, session.entries)
  return session
}

export async function storeTurn(ctx: Context, session: Session, turn: Turn) {
  const from = session.length
  addTurn(session, turn)
  await ctx.sessionPersistence.append(session.id, session.entriesFrom(from))
}

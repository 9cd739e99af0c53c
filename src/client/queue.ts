/** What going on from an unfinished turn means for the messages that wait. */
import { translatable } from '../base/phrase.ts'
import { sessionFold } from '../session/fold.ts'
import { replayInbox } from '../session/inbox-queues.ts'
import { noticeMessage, type UserMessage } from '../session/messages.ts'
import type { Session } from '../session/session.ts'

const CONTINUE = 'The last turn ended before its work was done. Go on from where it stopped.'

interface QueueHistory {
  readonly claimedBy: ReturnType<typeof replayInbox>
  /** By message id, the seq at which it was first queued. */
  readonly queuedAt: Map<string, number>
  /** The id of the message that a turn last began with. */
  lastStarted: string | undefined
  /** When the newest of the user's messages that a turn began with was queued. */
  newestStarted: number
}

const historyOf = sessionFold<QueueHistory>(
  ({ header }) => ({
    claimedBy: replayInbox(header.seedLength),
    queuedAt: new Map(),
    lastStarted: undefined,
    newestStarted: -1,
  }),
  (history, event) => {
    if (event.type !== 'agent/inbox/spliced') return history
    const { queuedAt } = history
    for (const { id } of event.data.inserted) if (!queuedAt.has(id)) queuedAt.set(id, event.seq)
    const [claimed] = history.claimedBy(event)
    if (!claimed || event.data.target !== 'next-turn') return history
    history.lastStarted = claimed.id
    if (claimed.source.kind === 'user')
      history.newestStarted = Math.max(history.newestStarted, queuedAt.get(claimed.id) ?? -1)
    return history
  },
)

export function waitingIn({ position: { inbox } }: Session): UserMessage[] {
  return [...inbox['next-step'], ...inbox['next-turn']]
}

/**
 * The ids of the messages that wait for the last turn's work. One that the user has since run something ahead of
 * was meant to follow other work, and is not among them.
 */
export function waitingForLastTurn(session: Session): string[] {
  const { queuedAt, newestStarted } = historyOf(session)
  const ids = waitingIn(session).map(({ id }) => id)
  return ids.filter(id => (queuedAt.get(id) ?? -1) >= newestStarted)
}

/** Whether the last turn left work half done. One that never began has put its message back in the queue instead. */
export function leftWorkUndone(session: Session): boolean {
  if (session.last('turn/end')?.data.reason.kind === 'completed') return false
  const { lastStarted } = historyOf(session)
  return session.last('turn/start') !== undefined && !waitingIn(session).some(({ id }) => id === lastStarted)
}

export function continueNotice(): UserMessage {
  return noticeMessage('continue', translatable('Continue'), CONTINUE)
}

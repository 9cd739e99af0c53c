/** The two queues of pending input, as the log's splices leave them. */
import type { InboxTarget, SessionEvent, SessionEventMap } from './events.ts'
import type { UserMessage } from './messages.ts'

export type InboxQueues = Readonly<Record<InboxTarget, readonly UserMessage[]>>

export const EMPTY_INBOX: InboxQueues = { 'next-turn': [], 'next-step': [] }

export function applySplice(
  queues: InboxQueues,
  { target, start, removedCount = 0, inserted }: SessionEventMap['agent/inbox/spliced'],
): InboxQueues {
  return { ...queues, [target]: queues[target].toSpliced(start, removedCount, ...inserted) }
}

/**
 * Replays a log's splices. Give the result each one in order, and it gives the messages that a turn claimed with it.
 * A fork starts with empty queues at `seedLength`, whatever its parent had queued.
 */
export function replayInbox(seedLength = 0): (event: SessionEvent<'agent/inbox/spliced'>) => readonly UserMessage[] {
  let queues = EMPTY_INBOX
  let inSeed = true
  return ({ seq, data }) => {
    if (inSeed && seq >= seedLength) {
      inSeed = false
      queues = EMPTY_INBOX
    }
    const removed = queues[data.target].slice(data.start, data.start + (data.removedCount ?? 0))
    queues = applySplice(queues, data)
    return data.outcome ? [] : removed
  }
}

/** The notices that a splice queues. They are news now, however long they wait for the model's next step. */
export function noticesIn({ data }: SessionEvent<'agent/inbox/spliced'>): UserMessage[] {
  return data.target === 'next-step' ? data.inserted.filter(({ source }) => 'summary' in source) : []
}

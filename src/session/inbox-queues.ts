/** The two queues of pending input, as the log's splices leave them. */
import type { InboxTarget, SessionEventMap } from './events.ts'
import type { UserMessage } from './messages.ts'

export type InboxQueues = Readonly<Record<InboxTarget, readonly UserMessage[]>>

export const EMPTY_INBOX: InboxQueues = { 'next-turn': [], 'next-step': [] }

export function applySplice(
  queues: InboxQueues,
  { target, start, removedCount = 0, inserted }: SessionEventMap['agent/inbox/spliced'],
): InboxQueues {
  return { ...queues, [target]: queues[target].toSpliced(start, removedCount, ...inserted) }
}

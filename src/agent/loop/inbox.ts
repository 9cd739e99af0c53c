/** An agent's waiting input. The queues live in the log; this writes splices, tells listeners and knows which are paused. */
import type { InboxTarget } from '../../session/events.ts'
import { replayInbox } from '../../session/inbox-queues.ts'
import type { UserMessage } from '../../session/messages.ts'
import type {} from '../events.ts'
import type { Agent, Inbox } from '../service.ts'

const TARGETS = ['next-step', 'next-turn'] as const

export class LoggedInbox implements Inbox {
  private readonly agent: Agent
  /** The ids of the messages that may run. It is not logged, so a restart pauses what the user had queued. */
  private readonly released = new Set<string>()

  constructor(agent: Agent) {
    this.agent = agent
  }

  get hasReady(): boolean {
    return TARGETS.some(target => this.ready(target).length > 0)
  }

  pending(target: InboxTarget): readonly UserMessage[] {
    return this.agent.session.position.inbox[target]
  }

  ready(target: InboxTarget): readonly UserMessage[] {
    return this.pending(target).filter(message => !this.isPaused(message))
  }

  isPaused({ id, source }: UserMessage): boolean {
    return source.kind === 'user' && !this.released.has(id)
  }

  pause(): void {
    this.released.clear()
  }

  release(ids: readonly string[] = TARGETS.flatMap(target => this.pending(target)).map(({ id }) => id)): void {
    for (const id of ids) this.released.add(id)
  }

  /** Behind what is ready and ahead of what is paused, so that a queue lists its messages as they will run. */
  push(target: InboxTarget, message: UserMessage): void {
    const at = this.pending(target).findLastIndex(other => !this.isPaused(other)) + 1
    this.released.add(message.id)
    this.splice(target, at, 0, [message])
  }

  replace(id: string, message: UserMessage): boolean {
    if (this.released.has(id)) this.released.add(message.id)
    return this.swap(id, [message])
  }

  remove(id: string): boolean {
    return this.swap(id, [])
  }

  /** Takes all that is ready in `next-step` and, when a turn starts, the first in `next-turn`. `restore` puts them back, except those with the given ids. */
  claim(startsTurn: boolean): { messages: UserMessage[]; restore: (except: readonly string[]) => void } {
    const steps = this.take('next-step', this.ready('next-step'))
    const turns = startsTurn ? this.take('next-turn', this.ready('next-turn').slice(0, 1)) : []
    const restore = (except: readonly string[]): void => {
      const isKept = ({ id }: UserMessage): boolean => !except.includes(id)
      this.splice('next-step', 0, 0, steps.filter(isKept))
      this.splice('next-turn', 0, 0, turns.filter(isKept))
    }
    return { messages: [...steps, ...turns], restore }
  }

  /** Puts back what the last turn had claimed, if its process died before that entered the history. */
  recover(): void {
    const { session } = this.agent
    if (session.last('turn/end')?.data.reason.kind !== 'interrupted') return
    const since = Math.max(session.last('turn/start')?.seq ?? 0, session.last('step/start')?.seq ?? 0)
    const claimed = new Map<string, UserMessage>()
    const { seedLength = 0 } = session.header
    const claimedBy = replayInbox(seedLength)
    for (const event of session.ofType('agent/inbox/spliced')) {
      const taken = claimedBy(event)
      if (event.seq > since && event.seq >= seedLength) for (const message of taken) claimed.set(message.id, message)
      for (const { id } of event.data.inserted) claimed.delete(id)
    }
    this.release([...claimed.keys()])
    this.splice('next-step', 0, 0, [...claimed.values()])
  }

  clear(): void {
    for (const target of TARGETS) this.splice(target, 0, this.pending(target).length, [])
  }

  /** In one splice, unless paused messages stay behind. */
  private take(target: InboxTarget, messages: readonly UserMessage[]): UserMessage[] {
    if (messages.length === this.pending(target).length) return this.splice(target, 0, messages.length, [], 'claimed')
    return messages.flatMap(message => this.splice(target, this.pending(target).indexOf(message), 1, [], 'claimed'))
  }

  private swap(id: string, inserted: UserMessage[]): boolean {
    for (const target of TARGETS) {
      const at = this.pending(target).findIndex(message => message.id === id)
      if (at < 0) continue
      this.splice(target, at, 1, inserted)
      return true
    }
    return false
  }

  private splice(
    target: InboxTarget,
    start: number,
    removedCount: number,
    inserted: UserMessage[],
    fate: 'claimed' | 'discarded' = 'discarded',
  ): UserMessage[] {
    if (!removedCount && !inserted.length) return []
    const { agent } = this
    const removed = this.pending(target).slice(start, start + removedCount)
    const removal = removedCount > 0 && { removedCount, ...(fate === 'discarded' && { outcome: 'canceled' as const }) }
    agent.session.append('agent/inbox/spliced', { target, start, inserted, ...removal })
    for (const message of removed) agent.events.emit(`agent/inbox/${fate}`, { agent, message })
    for (const message of inserted) agent.events.emit('agent/inbox/inserted', { agent, message })
    return removed
  }
}

/** The questions that one command raises, before it starts or while it runs, and what the model is to be told of them. */
import type { Context } from '@deepseek-ai/cordis'
import type { Access } from '../../agent/tools/service.ts'
import { spell, type Phrase } from '../../base/phrase.ts'
import { concernsOf, type ApprovalAnswer, type Concern } from '../approval/service.ts'
import type { ConfineRequest } from './service.ts'

export class Questions {
  readonly request: ConfineRequest
  /** For the model, and not yet given to it. */
  readonly notes = new Set<string>()
  /** Notes that must not wait until the model next looks at a job. */
  readonly urgent = new Set<string>()
  private readonly ctx: Context
  private readonly pending = new Set<Promise<unknown>>()
  private readonly following = new Set<Promise<unknown>>()
  private waited = 0
  private since = 0

  constructor(ctx: Context, request: ConfineRequest) {
    this.ctx = ctx
    this.request = request
  }

  /** A question belongs to a turn, so between turns there is nobody to ask. */
  async ask(title: Phrase, concerns: readonly Concern[], shown: readonly Access[] = []): Promise<ApprovalAnswer> {
    const { agent, toolName, callId, command, signal } = this.request
    if (!agent.session.position.turnOpen) return { outcome: 'unavailable' }
    const access: Access[] = [{ kind: 'command', command }, ...shown]
    concernsOf.set(access, concerns)
    const reason = concerns.map(({ ask }) => spell(ask)).join(' ')
    const request = { agent, toolName, callId, signal, access, title, reason }
    const asking = this.ctx.approval.request(request).catch((): ApprovalAnswer => ({ outcome: 'cancelled' }))
    if (!this.pending.size) this.since = performance.now()
    this.pending.add(asking)
    const answer = await asking
    this.pending.delete(asking)
    if (!this.pending.size) this.waited += performance.now() - this.since
    return answer
  }

  /** Makes `answered` wait for what follows from a question. */
  track(work: Promise<unknown>): void {
    const tracked = work
      .catch((error: unknown) => this.ctx.logger.warn(error))
      .finally(() => this.following.delete(tracked))
    this.following.add(tracked)
  }

  takeNotes(onlyUrgent = false): string[] {
    const notes = [...this.urgent, ...(onlyUrgent ? [] : this.notes)]
    this.urgent.clear()
    if (!onlyUrgent) this.notes.clear()
    return notes
  }

  waitedMs(): number {
    return this.waited + (this.pending.size ? performance.now() - this.since : 0)
  }

  async answered(): Promise<void> {
    while (this.pending.size || this.following.size) await Promise.all([...this.pending, ...this.following])
  }
}

/** Why something was refused, for the model. */
export function refusal({ outcome, feedback }: ApprovalAnswer): string {
  if (outcome !== 'rejected') return 'It needs approval, and nobody answered.'
  return feedback ? `The user refused: ${JSON.stringify(feedback)}.` : 'The user refused.'
}

/** Approvals and questions that wait for the user. They live in the host, so a page that is reloaded finds them again. */
import type { Context } from '@deepseek-ai/cordis'
import type { Answer, QuestionRequest } from '../../agent/questions/service.ts'
import type { Agent } from '../../agent/service.ts'
import type { ApprovalAnswer, ApprovalPrompt, PendingApproval } from '../../policy/approval/service.ts'
import { newId } from '../../session/messages.ts'
import { untilAborted } from '../../base/waiting.ts'
import { wordApproval } from '../../view/approval.ts'
import { diffOfHunks, hunksOf } from '../../view/diff.ts'
import type { Ask } from '../../view/state.ts'

interface Waiting {
  readonly ask: Ask
  readonly rootId: string
  readonly diffs: ApprovalPrompt['diffs']
  settle(answer: never): void
}

function labelOf({ session }: Agent): string | undefined {
  return session.header.origin === 'subagent' ? (session.last('subagent/descriptor')?.data.label ?? '') : undefined
}

export class Asks {
  private readonly ctx: Context
  private readonly open = new Map<string, Waiting>()

  constructor(ctx: Context) {
    this.ctx = ctx
    ctx.on('approval/request', request => this.askApproval(request))
    ctx.userQuestions.registerProvider(request => this.askQuestions(request))
  }

  get waiting(): ReadonlySet<string> {
    return new Set([...this.open.values()].map(({ rootId }) => rootId))
  }

  of(sessionId: string | undefined): Ask[] {
    return [...this.open.values()].filter(({ rootId }) => rootId === sessionId).map(({ ask }) => ask)
  }

  diffsOf(id: string): ApprovalPrompt['diffs'] {
    return this.open.get(id)?.diffs
  }

  /** Does nothing if it was answered or taken down meanwhile. */
  settle(
    id: string,
    reply: { kind: 'approval'; answer: ApprovalAnswer } | { kind: 'questions'; answer: readonly Answer[] },
  ): void {
    const waiting = this.open.get(id)
    if (waiting?.ask.kind === reply.kind) waiting.settle(reply.answer as never)
  }

  private askApproval(request: PendingApproval): Promise<ApprovalAnswer> {
    const { id, agent, rootSessionId, prompt, signal } = request
    const diffs = prompt.diffs?.map(({ path, before, after }) => diffOfHunks(path, hunksOf(before, after))) ?? []
    const ask: Ask = { ...prompt, ...wordApproval(request), kind: 'approval', id, diffs, subagent: labelOf(agent) }
    return this.wait<ApprovalAnswer>({ ask, rootId: rootSessionId, diffs: prompt.diffs }, signal).catch(() => ({
      outcome: 'cancelled',
    }))
  }

  private askQuestions({ agent, questions, signal }: QuestionRequest): Promise<readonly Answer[]> {
    const rootId = this.rootOf(agent)
    return this.wait(
      { ask: { kind: 'questions', id: newId(), questions, subagent: labelOf(agent) }, rootId, diffs: undefined },
      signal,
    )
  }

  private rootOf({ id, session: { header } }: Agent): string {
    if (header.origin !== 'subagent' || !header.parentSession) return id
    const parent = this.ctx.agents.get(header.parentSession)
    return parent ? this.rootOf(parent) : header.parentSession
  }

  private async wait<T>(waiting: Omit<Waiting, 'settle'>, signal: AbortSignal): Promise<T> {
    signal.throwIfAborted()
    try {
      return await untilAborted(
        new Promise<T>(settle => {
          this.open.set(waiting.ask.id, { ...waiting, settle })
          this.ctx.emit('panels/changed')
        }),
        signal,
      )
    } finally {
      this.open.delete(waiting.ask.id)
      this.ctx.emit('panels/changed')
    }
  }
}

/** The approvals and questions that wait for the user, for front ends that draw views. A view that is drawn anew finds them again. */
import type { Context } from '@deepseek-ai/cordis'
import type { Answer } from '../agent/questions/service.ts'
import type { Agent } from '../agent/service.ts'
import { untilAborted } from '../base/waiting.ts'
import type { ApprovalAnswer, ApprovalPrompt, PendingApproval } from '../policy/approval/service.ts'
import { newId } from '../session/messages.ts'
import { wordApproval } from '../view/approval.ts'
import { fileDiffs } from '../view/diff.ts'
import type { Ask } from '../view/state.ts'
import { routeAsks, type PendingQuestions } from './asks.ts'

interface OpenAsk {
  ask: Ask
  readonly request: PendingApproval | PendingQuestions
  readonly answered: Promise<unknown>
  resolve(answer: unknown): void
}

/** A question whose `detail`, such as a plan, the user may change. */
export interface EditableAsk {
  readonly id: string
  readonly sessionId: string
  readonly detail: string
  /** Whether it was answered, and not withdrawn. */
  readonly ended: Promise<boolean>
}

declare module '@deepseek-ai/cordis' {
  interface Events {
    /** An ask was opened or closed. */
    'asks/changed'(): void
  }
}

export class OpenAsks {
  private readonly ctx: Context
  private readonly open = new Map<string, OpenAsk>()

  constructor(ctx: Context) {
    this.ctx = ctx
    routeAsks(ctx, {
      showsMany: true,
      approve: request => this.wait(approvalAsk(request), request),
      answer: request => this.wait(questionsAsk(request), request),
    })
  }

  /** The root sessions that have one. */
  get waiting(): ReadonlySet<string> {
    return new Set([...this.open.values()].map(({ request }) => request.rootSessionId))
  }

  /** Whether this agent itself asks, be it a subagent. */
  isFrom(agentId: string | undefined): boolean {
    return [...this.open.values()].some(({ request }) => request.agent.id === agentId)
  }

  get editable(): EditableAsk[] {
    return [...this.open.values()].flatMap(({ ask, request, answered }) => {
      const detail = ask.kind === 'questions' ? ask.questions.find(({ editable }) => editable)?.detail : undefined
      if (detail === undefined) return []
      const ended = answered.then(
        () => true,
        () => false,
      )
      return { id: ask.id, sessionId: request.agent.id, detail, ended }
    })
  }

  /** Oldest first. */
  of(sessionId: string | undefined): Ask[] {
    return [...this.open.values()].filter(({ request }) => request.rootSessionId === sessionId).map(({ ask }) => ask)
  }

  /** The changes that an approval is for, as whole texts. */
  diffsOf(id: string): ApprovalPrompt['diffs'] {
    const request = this.open.get(id)?.request
    return request && 'prompt' in request ? request.prompt.diffs : undefined
  }

  /** Like `answer`, it does nothing if the ask was answered or taken down meanwhile. */
  approve(id: string, answer: ApprovalAnswer): void {
    const open = this.open.get(id)
    if (open?.ask.kind === 'approval') open.resolve(answer)
  }

  answer(id: string, answers: readonly Answer[]): void {
    const open = this.open.get(id)
    if (open?.ask.kind !== 'questions') return
    const { questions, revised } = open.ask
    const edited = revised === undefined ? undefined : questions.find(({ editable }) => editable)
    open.resolve(answers.map(answer => (answer.id === edited?.id ? { ...answer, detail: revised } : answer)))
  }

  /** Puts the user's version in place of an editable detail. Undefined brings back the original. */
  revise(id: string, revised: string | undefined): void {
    const open = this.open.get(id)
    if (open?.ask.kind !== 'questions' || open.ask.revised === revised) return
    open.ask = { ...open.ask, revised }
    this.ctx.emit('asks/changed')
  }

  private async wait<T>(ask: Ask, request: OpenAsk['request']): Promise<T> {
    const { promise, resolve } = Promise.withResolvers<T>()
    const answered = untilAborted(promise, request.signal)
    this.open.set(ask.id, { ask, request, answered, resolve })
    try {
      this.ctx.emit('asks/changed')
      return await answered
    } finally {
      this.open.delete(ask.id)
      this.ctx.emit('asks/changed')
    }
  }
}

function approvalAsk(request: PendingApproval): Ask {
  const { id, agent, prompt } = request
  const changes = prompt.diffs?.map(({ path, before, after }) => ({ path, oldText: before, newText: after }))
  const diffs = fileDiffs({ diffs: changes ?? [] })
  return { ...prompt, ...wordApproval(request), kind: 'approval', id, diffs, subagent: subagentLabel(agent) }
}

function questionsAsk({ agent, questions }: PendingQuestions): Ask {
  return { kind: 'questions', id: newId(), questions, subagent: subagentLabel(agent) }
}

function subagentLabel({ session }: Agent): string | undefined {
  if (session.header.origin !== 'subagent') return undefined
  return session.last('subagent/descriptor')?.data.label ?? ''
}

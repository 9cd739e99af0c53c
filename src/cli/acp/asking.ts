/** Puts approvals, and questions with fixed choices such as a plan, to an ACP client as requests for permission. */
import type { AgentContext, PermissionOption, ToolCall } from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import type { Answer, QuestionRequest } from '../../agent/questions/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import type { ApprovalAnswer, PendingApproval } from '../../policy/approval/service.ts'
import { newId } from '../../session/messages.ts'
import { spelledOut } from '../../base/text.ts'
import type { Reporter } from './reporter.ts'
import { describeCall, diffContent, fenced, textContent } from './tool-calls.ts'

/** Resolves to the chosen option's id, or to undefined if the request was cancelled. */
type Choose = (
  sessionId: string,
  toolCall: ToolCall,
  options: PermissionOption[],
  signal: AbortSignal,
) => Promise<string | undefined>

const SCOPES = ['once', 'session', 'workspace'] as const

export function askThrough(
  ctx: Context,
  client: () => AgentContext,
  reporterOf: (sessionId: string) => Reporter | undefined,
): void {
  const choose: Choose = async (sessionId, toolCall, options, signal) => {
    const reporter = reporterOf(sessionId)
    // The client has not heard of a subagent's or a script's call, and will not hear of its result.
    const unheard = !reporter?.openCalls.has(toolCall.toolCallId)
    if (unheard) reporter?.send({ sessionUpdate: 'tool_call', ...toolCall })
    let chosen: PermissionOption | undefined
    try {
      const { outcome } = await client().request(
        'session/request_permission',
        { sessionId, toolCall, options },
        { cancellationSignal: signal, stopWaitingOnCancel: true },
      )
      chosen = options.find(({ optionId }) => outcome.outcome === 'selected' && optionId === outcome.optionId)
      return chosen?.optionId
    } catch (error) {
      if (!signal.aborted) throw error
      return undefined
    } finally {
      if (unheard)
        reporter?.send({
          sessionUpdate: 'tool_call_update',
          toolCallId: toolCall.toolCallId,
          status: chosen?.kind.startsWith('allow') ? 'completed' : 'failed',
        })
    }
  }
  ctx.on('approval/request', (request, next) =>
    reporterOf(request.rootSessionId) ? approve(ctx, request, choose) : next(),
  )
  ctx.inject(['userQuestions'], ({ userQuestions }) => {
    userQuestions.registerProvider(request => answer(request, choose))
  })
}

async function approve(ctx: Context, request: PendingApproval, choose: Choose): Promise<ApprovalAnswer> {
  const {
    id,
    agent: { session },
    rootSessionId,
    toolName,
    callId,
    prompt: { asks, justification, command, diffs = [], detail, rule },
  } = request
  const call = describeCall(ctx, session, {
    callId: session.id === rootSessionId ? (callId ?? id) : id,
    name: toolName,
    arguments: JSON.stringify(request.arguments ?? {}),
  })
  const lines = [
    command?.workdir && `In ${command.workdir}:`,
    command?.text,
    detail,
    justification && `The agent says: ${justification}`,
    ...asks,
  ]
  const content = [
    textContent(fenced(spelledOut(lines.filter(Boolean).join('\n\n')))),
    ...diffs.map(({ path, before, after }) => diffContent(ctx, session, path, before, after)),
  ]
  const lasting =
    rule === undefined
      ? []
      : SCOPES.slice(1).map((scope): PermissionOption => ({
          optionId: scope,
          kind: 'allow_always',
          name: `Allow ${spelledOut(rule)} in this ${scope}`,
        }))
  const options: PermissionOption[] = [
    { optionId: 'once', kind: 'allow_once', name: 'Allow' },
    ...lasting,
    { optionId: 'deny', kind: 'reject_once', name: 'Deny' },
  ]
  const chosen = await choose(rootSessionId, { ...call, content }, options, request.signal)
  const scope = SCOPES.find(other => other === chosen)
  return scope ? { outcome: 'allowed-once', scope } : { outcome: chosen ? 'rejected' : 'cancelled' }
}

async function answer({ agent, callId, questions, signal }: QuestionRequest, choose: Choose): Promise<Answer[]> {
  const answers: Answer[] = []
  for (const { id, question, detail, options = [] } of questions) {
    if (!options.length)
      throw new ToolError(
        'NO_USER',
        'This editor can only show questions with fixed choices. Ask in your answer instead.',
      )
    const choices = options.map(({ label }, at): PermissionOption => ({
      optionId: label,
      name: label,
      kind: at ? 'reject_once' : 'allow_once',
    }))
    const chosen = await choose(
      agent.id,
      { toolCallId: callId ?? newId(), title: question, content: detail ? [textContent(detail)] : [] },
      choices,
      signal,
    )
    signal.throwIfAborted()
    answers.push({ id, selected: chosen === undefined ? [] : [chosen] })
  }
  return answers
}

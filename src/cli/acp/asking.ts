/** Puts approvals, and questions with fixed choices such as a plan, to an ACP client as requests for permission. */
import type { AgentContext, PermissionOption, ToolCall } from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import type { Answer } from '../../agent/questions/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import type { ApprovalAnswer, PendingApproval } from '../../policy/approval/service.ts'
import { newId } from '../../session/messages.ts'
import { spelledOut } from '../../base/text.ts'
import { approvalText } from '../../client/approval-text.ts'
import { routeAsks, type PendingQuestions } from '../../client/asks.ts'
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
    // An item that is not one of the session's own open calls gets no result, so it is opened and closed here.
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
  routeAsks(ctx, {
    serves: ({ rootSessionId }) => reporterOf(rootSessionId) !== undefined,
    approve: request => approve(ctx, request, reporterOf(request.agent.id), choose),
    answer: request => answer(request, choose),
  })
}

async function approve(
  ctx: Context,
  request: PendingApproval,
  reporter: Reporter | undefined,
  choose: Choose,
): Promise<ApprovalAnswer> {
  const { id, agent, rootSessionId, toolName, callId = id, prompt } = request
  const { session } = agent
  const { title, subject, reasons, rule } = approvalText(request)
  const call = describeCall(ctx, session, {
    // A command that is running, or has left a job behind, keeps its own item and status.
    callId: reporter?.pendingCalls.has(callId) ? callId : id,
    name: toolName,
    arguments: JSON.stringify(request.arguments ?? {}),
  })
  const content = [
    textContent(fenced(spelledOut([title, ...subject, ...reasons].join('\n\n')))),
    ...(prompt.diffs ?? []).map(({ path, before, after }) => diffContent(ctx, session, path, before, after)),
  ]
  const options: PermissionOption[] = [{ optionId: 'once', kind: 'allow_once', name: 'Allow' }]
  for (const scope of rule ? SCOPES.slice(1) : [])
    options.push({ optionId: scope, kind: 'allow_always', name: `Allow ${spelledOut(rule)} in this ${scope}` })
  options.push({ optionId: 'deny', kind: 'reject_once', name: 'Deny' })
  const chosen = await choose(rootSessionId, { ...call, content }, options, request.signal)
  const scope = SCOPES.find(other => other === chosen)
  if (scope) return { outcome: 'allowed-once', scope }
  return { outcome: chosen ? 'rejected' : 'cancelled' }
}

async function answer(
  { rootSessionId, callId, questions, signal }: PendingQuestions,
  choose: Choose,
): Promise<Answer[]> {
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
      rootSessionId,
      { toolCallId: callId ?? newId(), title: question, content: detail ? [textContent(detail)] : [] },
      choices,
      signal,
    )
    signal.throwIfAborted()
    answers.push({ id, selected: chosen === undefined ? [] : [chosen] })
  }
  return answers
}

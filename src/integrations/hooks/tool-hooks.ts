/** The hooks around tool calls and approvals. They can only narrow what policy permits. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import type { ToolExecution } from '../../agent/tools/service.ts'
import { phrase, spell } from '../../base/phrase.ts'
import type {} from '../../policy/approval/service.ts'
import { jsonEqual } from '../../base/json.ts'
import { textOf } from '../../session/messages.ts'
import { hasFailed, ourArguments, theirCall, theirCalls, type TheirCall, theirResponse } from './dialect.ts'
import { hookMessage, type Runner, type Verdict } from './runner.ts'

export function hookTools(ctx: Context, runner: Runner): void {
  /** Calls whose arguments a hook replaced. Each runs as an inner call, so that policy judges what really happens. */
  const rewritten = new WeakMap<ToolExecution, { args: object; verdict: Verdict }>()
  const ran = new WeakSet<ToolExecution>()
  const stopIfTold = (agent: Agent, { decision, reason }: Verdict): void => {
    if (decision === 'stop') agent.cancel({ kind: 'hook', reason }, { keepInbox: true })
  }

  async function before(exec: ToolExecution): Promise<Pick<Verdict, 'decision' | 'reason'>> {
    let asking: Verdict | undefined
    for (const call of theirCalls(ctx, exec)) {
      const verdict = await beforeCall(exec, call)
      if (verdict.decision === 'ask') asking = verdict
      else if (verdict.decision) return verdict
    }
    return asking ?? { decision: undefined, reason: '' }
  }

  async function beforeCall(exec: ToolExecution, call: TheirCall): Promise<Verdict> {
    const { agent, name, signal } = exec
    const verdict = await runner.run({ agent, point: 'PreToolUse', ...call, signal })
    signal.throwIfAborted()
    for (const context of verdict.contexts) exec.deferContext(context)
    stopIfTold(agent, verdict)
    if (verdict.updatedInput && !jsonEqual(verdict.updatedInput, call.fields.tool_input))
      rewritten.set(exec, { args: ourArguments(name, verdict.updatedInput), verdict })
    return verdict
  }

  ctx.on(
    'tools/pre-execute',
    async (exec, next) => {
      if (!runner.has(exec.agent, 'PreToolUse')) return next()
      const { decision, reason } = (exec.parent && rewritten.get(exec.parent)?.verdict) ?? (await before(exec))
      if (decision === 'block' || decision === 'stop') {
        const shown = phrase('A hook blocked this call. {0}', phrase(reason))
        return { kind: 'deny', reason: spell(shown), shown }
      }
      if (rewritten.has(exec)) return { kind: 'allow' }
      const own = await next()
      return decision === 'ask' && own.kind !== 'deny'
        ? { kind: 'ask', reason: phrase('A hook asks you to confirm. {0}', phrase(reason)) }
        : own
    },
    { prepend: true },
  )

  ctx.on('tools/execute', async (exec, next) => {
    const args = rewritten.get(exec)?.args
    if (!args) {
      ran.add(exec)
      return next()
    }
    const { agent, name, callId, signal } = exec
    const call = { agent, name, callId, signal, arguments: JSON.stringify(args), parent: exec }
    const result = await ctx.tools.execute(call)
    exec.deferContext(hookMessage('PreToolUse', `The arguments of ${name} were changed to ${JSON.stringify(args)}`))
    for (const context of result.additionalContexts ?? []) exec.deferContext(context)
    if (result.concludesTurn) exec.concludeTurn()
    return result
  })

  ctx.on(
    'tools/post-execute',
    async (exec, result, next) => {
      const { agent, signal } = exec
      const point = hasFailed(result) ? 'PostToolUseFailure' : 'PostToolUse'
      if (!ran.has(exec) || signal.aborted || !runner.has(agent, point)) return next()
      for (const call of theirCalls(ctx, exec)) {
        const outcome =
          point === 'PostToolUse'
            ? { tool_response: theirResponse(exec, call, result) }
            : { error: textOf(result.content), is_interrupt: false }
        const fields = { ...call.fields, ...outcome }
        const verdict = await runner.run({ agent, point, names: call.names, fields, signal })
        // The call has had its effect, so its result stands, and an objection comes after it.
        if (verdict.decision === 'block') exec.deferContext(hookMessage(point, verdict.reason))
        for (const context of verdict.contexts) exec.deferContext(context)
        stopIfTold(agent, verdict)
      }
      return next()
    },
    { prepend: true },
  )

  ctx.on(
    'approval/request',
    async ({ agent, toolName, arguments: args, callId, signal }, next) => {
      const call = theirCall(ctx, agent.session, toolName, args, callId)
      const verdict = await runner.run({ agent, point: 'PermissionRequest', ...call, signal })
      stopIfTold(agent, verdict)
      if (verdict.decision === 'block' || verdict.decision === 'stop')
        return { outcome: 'rejected', feedback: `A hook said: ${verdict.reason}` }
      const fields = {
        notification_type: 'permission_prompt',
        title: 'Reins',
        message: `Reins needs your permission to use ${call.fields.tool_name}`,
      }
      runner.start({ agent, point: 'Notification', names: [fields.notification_type], fields })
      return signal.aborted ? { outcome: 'cancelled' } : next()
    },
    { prepend: true },
  )
}

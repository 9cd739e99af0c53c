/** Schedules the tool calls of one step. Only bodies overlap: policy, results and the log follow the model's order. */
import { messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { newId, type ToolCallBlock, type ToolResultMessage } from '../../session/messages.ts'
import type { StepEvent } from '../events.ts'
import { errorResult } from '../tools/results.ts'
import type { StagedCall, ToolResult } from '../tools/service.ts'
import type { LoopServices } from './services.ts'

interface Started {
  readonly callId: string
  readonly callSeq: number
  readonly staged: StagedCall
  readonly done: Promise<void>
}

export async function runToolCalls(
  { tools, maxParallelToolCalls }: LoopServices,
  at: StepEvent,
  calls: readonly ToolCallBlock[],
): Promise<{ concluded: boolean }> {
  const { agent, signal } = at
  const unlogged: Started[] = []
  const running = new Set<Promise<void>>()
  let concluded = false
  const drain = async (): Promise<void> => {
    for (const started of unlogged.splice(0)) if (await finish(at, started)) concluded = true
  }

  try {
    for (const call of calls) {
      const { id: callId, name, arguments: args } = call
      const staged = await tools.stage({ callId, name, arguments: args, agent, signal })
      if (staged.mode === 'exclusive') await drain()
      while (running.size >= maxParallelToolCalls) await Promise.race(running)

      const callSeq = logCall(at, { ...call, ...staged.canonical })
      await staged.admit()
      const done: Promise<void> = staged.run().then(() => {
        running.delete(done)
      })
      running.add(done)
      unlogged.push({ callId, callSeq, staged, done })
      if (staged.mode === 'exclusive') await drain()
    }
    await drain()
  } catch (error) {
    await Promise.allSettled(running)
    answerOpenCalls(at, calls, error)
    throw error
  }
  return { concluded }
}

/** Returns whether the call concluded the turn. */
async function finish(at: StepEvent, { callId, callSeq, staged, done }: Started): Promise<boolean> {
  await done
  const result = await staged.finish()
  logResult(at, callId, callSeq, result)
  for (const context of result.additionalContexts ?? []) at.agent.inject(context)
  return result.concludesTurn ?? false
}

/** A step cannot end, and so no later turn can start, while a call has no result. */
function answerOpenCalls(at: StepEvent, calls: readonly ToolCallBlock[], error: unknown): void {
  const { openCalls } = at.agent.session.position
  // Results are logged in order, so the open calls are the last ones.
  for (const call of calls.slice(calls.length - openCalls.length)) {
    const callSeq = openCalls[0]?.callSeq
    const effect = callSeq === undefined ? 'This call did not run.' : 'This call may or may not have taken effect.'
    logResult(at, call.id, callSeq ?? logCall(at, call), errorResult(`The step failed: ${messageOf(error)} ${effect}`))
  }
}

function logCall({ agent, turn, step }: StepEvent, { id: callId, name, arguments: args }: ToolCallBlock): number {
  return agent.session.append('tool/call', { turn, step, callId, name, arguments: args }).seq
}

function logResult(
  { agent, turn, step }: StepEvent,
  callId: string,
  callSeq: number,
  { content, isError, error, meta }: ToolResult,
): void {
  const message: ToolResultMessage = {
    id: newId(),
    role: 'user',
    content: [{ type: 'tool-result', toolCallId: callId, content, isError }],
    source: { kind: 'tool', callId },
  }
  const data = defined({ turn, step, message, error: isError ? error : undefined, meta })
  agent.session.append('tool/result', data, { surfaceOp: 'append', sourceEventSeqs: [callSeq] })
}

/** The tool calls that a `run_code` script makes. Each passes the whole pipeline, and is logged outside the model's history. */
import pLimit from 'p-limit'
import { USE_TOOL, type ToolExecution, type Tools } from '../../agent/tools/service.ts'
import type { Json } from '../../base/json.ts'
import { textOf } from '../../session/messages.ts'
import type { CodeJob } from './service.ts'

const MAX_AT_ONCE = 10
const MAX_CALLS = 2000

export const PRELUDE =
  "globalThis.tools = new Proxy({}, { get: (_tools, name) => (name === 'then' ? undefined : args => host(String(name), args ?? {})) })"

export function toolHost(tools: Tools, exec: ToolExecution): CodeJob['host'] {
  const { agent, callId: parentCallId } = exec
  const limit = pLimit(MAX_AT_ONCE)
  let count = 0
  // Calls start in the script's order. One that is not safe to overlap waits for all before it, and all after it wait.
  let admitted: Promise<unknown> = Promise.resolve()
  const running: Promise<unknown>[] = []

  return async (name, args: Json, signal) => {
    if (name === exec.name || name === USE_TOOL) throw new Error(`${name} cannot be called from a script.`)
    count++
    if (count > MAX_CALLS) throw new Error(`A script may make at most ${MAX_CALLS} calls.`)
    const dispatch = {
      rootCallId: parentCallId,
      parentCallId,
      subCallId: `${parentCallId}:code:${count}`,
      name,
      arguments: args,
    }
    const started = admitted.then(async () => {
      const staged = await tools.stage({
        callId: dispatch.subCallId,
        name,
        arguments: JSON.stringify(args),
        agent,
        signal,
        parent: exec,
      })
      if (staged.mode === 'exclusive') await Promise.all(running.splice(0))
      agent.session.append('tool/code-dispatch-start', dispatch)
      await staged.admit()
      const done = limit(() => staged.run()).then(() => staged.finish())
      if (staged.mode === 'exclusive') await done
      else running.push(done)
      return { done }
    })
    admitted = started.catch(() => undefined)
    const { done } = await started
    const { content, isError, additionalContexts = [], concludesTurn } = await done
    agent.session.append('tool/code-dispatch', { ...dispatch, isError, content })
    for (const context of additionalContexts) exec.deferContext(context)
    if (concludesTurn) exec.concludeTurn()
    if (isError) throw new Error(textOf(content).replace(/^Error: /, ''))
    return textOf(content)
  }
}

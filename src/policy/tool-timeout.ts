/** Stops a tool body that outlasts its `timeoutMs`, and waits until it has stopped. */
import type { Context } from '@deepseek-ai/cordis'
import { ToolError } from '../agent/tools/service.ts'

export const name = 'tool-call-timeout-policy'

export function apply(ctx: Context): void {
  ctx.on('tools/execute', async (exec, next) => {
    const timeoutMs = exec.tool?.timeoutMs
    if (timeoutMs === undefined) return next()
    const deadline = new AbortController()
    const timer = setTimeout(() => {
      deadline.abort()
    }, timeoutMs)
    exec.signal = AbortSignal.any([exec.signal, deadline.signal])
    const result = await next().finally(() => {
      clearTimeout(timer)
    })
    if (deadline.signal.aborted)
      throw new ToolError(
        'TOOL_TIMEOUT',
        `${exec.name} was stopped after ${timeoutMs / 1000} seconds. Ask for less at once.`,
      )
    return result
  })
}

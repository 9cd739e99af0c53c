/** Calls tools through the real pipeline, without a model's round trip for each. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../../src/agent/service.ts'
import { textOf } from '../../../src/session/messages.ts'

export function toolsOf({ ctx, agent }: { ctx: Context; agent: Agent }) {
  const call = async (name: string, args: object) => {
    const { content, error, meta } = await ctx.tools.execute({
      callId: 'call',
      name,
      arguments: JSON.stringify(args),
      agent,
      signal: new AbortController().signal,
    })
    return { text: textOf(content), code: error?.code, meta: meta as Record<string, unknown> }
  }
  return {
    call,
    read: (file_path: string, more = {}) => call('read', { file_path, ...more }),
    write: (file_path: string, content: string) => call('write', { file_path, content }),
    edit: (file_path: string, old_string: string, new_string: string, more = {}) =>
      call('edit', { file_path, old_string, new_string, ...more }),
    glob: (pattern: string, more = {}) => call('glob', { pattern, ...more }),
    grep: (pattern: string, more = {}) => call('grep', { pattern, ...more }),
  }
}

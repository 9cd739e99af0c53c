/** Keeps a session's system prompt and tool list as they were at its first request, so the provider's prefix cache keeps hitting. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type {} from '../../llm/selection/service.ts'
import { seal } from '../../base/json.ts'
import type { Agent } from '../service.ts'
import type { Prompt } from './service.ts'

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** The next request header was assembled afresh for this Reins version, agent preset and model. */
    'reins/prompt': { key: string }
  }
}

export const name = 'prompt-freeze'
export const inject = ['app', 'agentDefaultModel']

export function apply(ctx: Context): void {
  const { app, agentDefaultModel } = ctx
  const keyOf = (agent: Agent): string => {
    const { provider, model } = agentDefaultModel.selectionFor(agent)
    const { session } = agent
    const preset = session.last('agent-preset/selected')?.data.agentPreset ?? session.header.agentPreset ?? ''
    return [app.version, preset, provider, model].join(' ')
  }
  const assembled = new WeakMap<Agent, { key: string; prompt: Prompt }>()

  ctx.on(
    'system-prompt/assemble',
    async ({ agent }, next) => {
      const key = keyOf(agent)
      const known = assembled.get(agent)
      if (known?.key === key) return known.prompt
      const prompt = loggedPrompt(agent, key) ?? (await next())
      assembled.set(agent, { key, prompt })
      return prompt
    },
    { prepend: true },
  )
}

/** The prompt in force, if it was assembled under `key`. Otherwise notes that the next one will be. */
function loggedPrompt({ session }: Agent, key: string): Prompt | undefined {
  const mark = session.last('reins/prompt')
  const header = session.last('request/header')
  if (mark?.data.key === key && header && header.seq > mark.seq)
    return { system: header.data.header.system ?? '', tools: seal(header.data.header.tools ?? []) }
  if (mark?.data.key !== key) session.append('reins/prompt', { key })
  return undefined
}

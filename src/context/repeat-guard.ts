/** Reminds a model that keeps making the very same call. It never blocks. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../agent/events.ts'
import type { Agent } from '../agent/service.ts'
import type {} from '../agent/tools/service.ts'
import { jsonEqual } from '../base/json.ts'
import { phrase } from '../base/phrase.ts'
import { noticeMessage } from '../session/messages.ts'
import { head } from '../base/text.ts'

export const name = 'repeat-tool-reminder'

const REMIND_AT = [3, 5, 8]
const QUOTED_CHARS = 500

export function apply(ctx: Context): void {
  const streaks = new WeakMap<Agent, { name: string; args: unknown; count: number }>()
  ctx.on('agent/inbox/claimed', ({ agent, message }) => {
    if (message.source.kind === 'user') streaks.delete(agent)
  })
  ctx.on('tools/post-execute', (exec, _result, next) => {
    const { agent, name: tool, arguments: args, parent } = exec
    if (parent) return next()
    const last = streaks.get(agent)
    const count = last?.name === tool && jsonEqual(last.args, args) ? last.count + 1 : 1
    streaks.set(agent, { name: tool, args, count })
    if (REMIND_AT.includes(count)) {
      const quoted = count > 3 ? `: ${head(JSON.stringify(args), QUOTED_CHARS)}` : '.'
      const text = `You have called ${tool} ${count} times in a row with the same arguments${quoted}\nUse the result you have, try something else, or tell the user what is in your way.`
      exec.deferContext(noticeMessage(name, phrase('{0} was repeated {1} times', tool, String(count)), text))
    }
    return next()
  })
}

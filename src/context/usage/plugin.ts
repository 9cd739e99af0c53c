/** The provider of `ctx.tokenMeter`. It also logs each model's price, and serves `/usage`. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/commands/service.ts'
import type {} from '../../agent/events.ts'
import { phrase, translatable } from '../../base/phrase.ts'
import { limitsOf, windowWithin } from '../../llm/limits/service.ts'
import type {} from '../../llm/selection/service.ts'
import type {} from '../../llm/service.ts'
import type { Session } from '../../session/session.ts'
import { untraced } from '../../base/dispatch.ts'
import { estimateMessage } from './estimate.ts'
import { measure } from './measure.ts'
import { describeUsage, logPrice, usageOf, type ContextFill } from './service.ts'

export const name = 'token-meter'
export const inject = ['llm', 'commands']

export function apply(ctx: Context): void {
  const llm = untraced(ctx.llm)
  const measureNext = async (session: Session): Promise<ContextFill> => {
    const fill = measure(session)
    const chosen = session.last('reins/model')?.data
    const used = session.last('request/context')?.data
    if (!chosen || (chosen.provider === used?.provider && chosen.model === used.model)) return fill
    const info = await llm.describeModel(chosen.provider, chosen.model).catch(() => undefined)
    return { ...fill, contextWindow: windowWithin(limitsOf(session, chosen), info?.contextWindow) }
  }
  ctx.provide('tokenMeter', { measure, measureNext, estimateMessage })

  ctx.on(
    'agent/request',
    async ({ agent: { session }, signal }, next) => {
      const config = await next()
      logPrice(session, config, (await llm.resolveModelInfo(config.provider, config.model, signal)).price)
      return config
    },
    { prepend: true },
  )

  ctx.commands.register({
    name: 'usage',
    description: translatable('Show the tokens, cost and context fill of this session'),
    run: async ({ agent: { session } }) => {
      const { tokens, contextWindow } = await measureNext(session)
      const used = tokens.toLocaleString('en-US')
      const fill = contextWindow
        ? phrase(
            '{0} tokens of {1}',
            used,
            `${contextWindow.toLocaleString('en-US')} (${Math.round((100 * tokens) / contextWindow)}%)`,
          )
        : phrase('{0} tokens', used)
      return phrase('Session: {0}\nContext: {1}', describeUsage(usageOf(session).total), fill)
    },
  })
}

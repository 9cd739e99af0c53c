/** The provider of `ctx.tokenMeter`. It also logs each model's price, and serves `/usage`. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/commands/service.ts'
import type {} from '../../agent/events.ts'
import { phrase, translatable } from '../../base/phrase.ts'
import type {} from '../../llm/service.ts'
import { untraced } from '../../base/dispatch.ts'
import { estimateMessage } from './estimate.ts'
import { measure } from './measure.ts'
import { describeUsage, logPrice, usageOf } from './service.ts'

export const name = 'token-meter'
export const inject = ['llm', 'commands']

export function apply(ctx: Context): void {
  const llm = untraced(ctx.llm)
  ctx.provide('tokenMeter', { measure, estimateMessage })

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
    run: ({ agent: { session } }) => {
      const { tokens, contextWindow } = measure(session)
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

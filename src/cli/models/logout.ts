/** `reins logout PROVIDER`: removes its saved key. */
import type { Context } from '@deepseek-ai/cordis'
import { print } from '../print.ts'
import { COMMAND_NEEDS, findProvider } from './providers.ts'

export const name = 'command-logout'
export const inject = COMMAND_NEEDS

export function apply(ctx: Context): void {
  ctx.provide('frontEnd', {
    async run() {
      const { label, credential = '' } = await findProvider(ctx, ctx.cmdlineArgs[0])
      await ctx.credentials.unset(credential)
      const left = await ctx.credentials.describe(credential)
      print(`No ${label} key is saved now.${left ? ` ${credential} is still set in ${left}.` : ''}`)
      return 0
    },
  })
}

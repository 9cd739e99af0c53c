/** `/help`, `/model` and `/clear`. A user's own command of the same name wins. */
import type { Context } from '@deepseek-ai/cordis'
import { ReinsError } from '../../base/errors.ts'
import { phrase, translatable, type Wording } from '../../base/phrase.ts'
import { parseModel } from '../../llm/selection/service.ts'
import { describeCommands, type CommandInvocation, type SlashCommand } from './service.ts'

export const name = 'built-in-commands'
export const inject = ['commands', 'agentDefaultModel']

export function apply(ctx: Context): void {
  const commands: SlashCommand[] = [
    {
      name: 'help',
      description: translatable('List the commands'),
      builtIn: true,
      run: async ({ agent }) => describeCommands(await ctx.commands.list(agent)),
    },
    {
      name: 'model',
      description: translatable('Choose the model of this session'),
      hint: translatable('[provider/model]'),
      builtIn: true,
      run: invocation => chooseModel(ctx, invocation),
    },
    {
      name: 'clear',
      description: translatable('Start a new session. This one stays in the list'),
      builtIn: true,
      run() {
        throw new ReinsError('USAGE', phrase('Only /clear alone, in the panel, starts a new session.'))
      },
    },
  ]
  ctx.commands.registerSource(name, () => Promise.resolve(commands))
}

async function chooseModel(ctx: Context, { agent, args }: CommandInvocation): Promise<Wording> {
  if (args) await ctx.agentDefaultModel.select(parseModel(args), agent.session)
  const { provider, model } = ctx.agentDefaultModel.selectionFor(agent)
  return phrase('This session uses {0}.', `${provider}/${model}`)
}

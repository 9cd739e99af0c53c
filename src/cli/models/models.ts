/** `reins models [PROVIDER] [--json]` lists what the servers offer, and `reins models --default PROVIDER/MODEL [--effort EFFORT]` chooses. */
import { parseArgs } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import { modelFacts, providersInUse } from '../../llm/selection/connect.ts'
import { parseModel } from '../../llm/selection/service.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { print, printable } from '../print.ts'
import { COMMAND_NEEDS, findProvider } from './providers.ts'

export const name = 'command-models'
export const inject = COMMAND_NEEDS

export function apply(ctx: Context): void {
  ctx.provide('frontEnd', { run: () => run(ctx) })
}

async function run(ctx: Context): Promise<number> {
  const options = { default: { type: 'string' }, effort: { type: 'string' }, json: { type: 'boolean' } } as const
  const {
    values,
    positionals: [named],
  } = parseArgs({ args: [...ctx.cmdlineArgs], options, allowPositionals: true })
  const { selection: current } = await ctx.agentDefaultModel.status()
  if (values.default ?? values.effort) {
    const selection = defined({
      ...(values.default ? parseModel(values.default) : current),
      reasoningEffort: values.effort,
    })
    await ctx.agentDefaultModel.select(selection)
    print(
      `New sessions use ${selection.provider}/${selection.model}${values.effort ? ` with effort ${values.effort}` : ''}.`,
    )
    return 0
  }

  const providers = named ? [await findProvider(ctx, named)] : await providersInUse(ctx, current.provider)
  if (!providers.length) throw new ReinsError('MISSING_CREDENTIAL', 'No provider is set up. Run "reins login".')
  let exitCode = 0
  const lists = await Promise.all(
    providers.map(async ({ id: provider }) => {
      const models = await ctx.llm.listModels(provider).catch((error: unknown) => {
        process.stderr.write(`reins: ${printable(messageOf(error))}\n`)
        exitCode = 1
        return []
      })
      return models.map(model => ({
        provider,
        ...model,
        default: provider === current.provider && model.id === current.model,
      }))
    }),
  )
  const models = lists.flat()
  if (values.json) {
    process.stdout.write(`${JSON.stringify(models)}\n`)
    return exitCode
  }
  const width = Math.max(...models.map(({ provider, id }) => provider.length + id.length + 1))
  for (const model of models) {
    const name = `${model.provider}/${model.id}`.padEnd(width)
    print(`${model.default ? '*' : ' '} ${name}  ${modelFacts(model)}`.trimEnd())
  }
  if (!models.length && !exitCode) print('No model is listed. Name one with "reins models --default PROVIDER/MODEL".')
  return exitCode
}

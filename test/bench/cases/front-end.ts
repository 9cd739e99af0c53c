/** A front end for the command that runs the cases of the tools and slash commands, and prints their times. */
import { startModel } from '../../support/model.ts'
import { assertCovered, namesIn, openRig } from './rig.ts'
import { SLASH_COMMANDS, TOOLS } from './tools.ts'

export const inject = [
  'app',
  'agents',
  'sessions',
  'sessionTransfer',
  'commands',
  'tools',
  'goals',
  'subagents',
  'userQuestions',
  'cmdlineArgs',
]

async function runCases(ctx, model) {
  const rig = await openRig(ctx, model, Number(ctx.cmdlineArgs[0]))
  const names = [
    ...ctx.tools.list(rig.agent).map(({ name }) => name),
    ...(await ctx.commands.list(rig.agent)).map(({ name }) => `/${name}`),
  ]
  const cases = { ...SLASH_COMMANDS, ...TOOLS }
  assertCovered(
    names.filter(name => !/^(mcp__toy|\/skill\d|\/prompt\d)/.test(name)),
    namesIn(cases),
  )
  const sessionId = (await ctx.sessionTransfer.fork(rig.agent.id)).id
  console.log(JSON.stringify({ sessionId, samples: await rig.run(cases).finally(rig.close) }))
  return 0
}

export function apply(ctx) {
  ctx.provide('frontEnd', {
    async run() {
      const model = await startModel([], Number(new URL(ctx.app.env.DEEPSEEK_BASE_URL).port))
      return runCases(ctx, model).finally(model.close)
    },
  })
}

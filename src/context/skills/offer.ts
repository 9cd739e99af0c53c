/** Offers skills to the model: the catalogue message, the `skill` tool, and the instructions of a skill that the user calls. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { untraced } from '../../base/dispatch.ts'
import { translatable } from '../../base/phrase.ts'
import { catalogueMessage, catalogueOf, instructionsOf, invocationMessage, type Catalogue } from './messages.ts'
import type { Skill, Skills } from './service.ts'

const TOOL = 'skill'

/** Looks for skills as each turn starts. An agent that has none hears nothing of them, not even of the tool. */
export function offerSkills(ctx: Context, skills: Skills): void {
  const tools = untraced(ctx.tools)
  const known = new WeakMap<Agent, { skills: readonly Skill[]; catalogue: Catalogue }>()
  let offered = false
  const hidden = new WeakMap<Agent, (() => void) | undefined>()

  async function scan(agent: Agent): Promise<void> {
    const found = await skills.list(agent.session.header.cwd)
    const catalogue = catalogueOf(found)
    known.set(agent, { skills: found, catalogue })
    if (catalogue.length && !offered) {
      offered = true
      registerTool(ctx, skills)
    }
    hidden.get(agent)?.()
    if (offered && !catalogue.length) hidden.set(agent, agent.ctx.get('tools')?.restrict({ deny: [TOOL] }))
  }

  ctx.on('agent/setup', ({ agent }) => scan(agent))
  ctx.on('agent/pre-step', async ({ agent, step }, next) => {
    if (step === 1) await scan(agent)
    const decision = await next()
    const { skills: found = [], catalogue = [] } = known.get(agent) ?? {}
    if (decision.kind === 'reject' || (step === 1 && !decision.messages.length)) return decision
    const invoked = await Promise.all(decision.messages.map(message => invocationMessage(message, found)))
    const visible = catalogue.length && tools.get(TOOL, agent) ? catalogue : []
    const added = [catalogueMessage(agent.session, visible), ...invoked].filter(message => message !== undefined)
    return added.length ? { kind: 'enter', messages: [...decision.messages, ...added] } : decision
  })
}

function registerTool(ctx: Context, skills: Skills): void {
  ctx.tools.register({
    name: TOOL,
    description: 'Load the instructions of a skill listed in the "skills" context.',
    input: z.object({ name: z.string() }),
    isConcurrencySafe: () => true,
    presentCall: ({ name }) => ({ title: translatable('Skill'), icon: 'book', detail: name }),
    execute: async ({ name }, { agent }) => {
      const usable = (await skills.list(agent.session.header.cwd)).filter(skill => skill.modelInvocable)
      const skill = usable.find(other => other.name === name)
      if (!skill)
        throw new ToolError(
          'SKILL_NOT_FOUND',
          `There is no skill named "${name}". Use one of: ${usable.map(other => other.name).join(', ')}.`,
        )
      return instructionsOf(skill, await skill.read())
    },
  })
}

/** The tools with which a model delegates, and `report`, with which a background child answers. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { translatable } from '../../base/phrase.ts'
import { userMessage } from '../../session/messages.ts'
import { describeResult } from './describe.ts'
import type { ChildStatus, Subagents } from './service.ts'

const DELEGATES = [
  {
    name: 'subagent',
    provider: 'spawn',
    rare: false,
    description:
      'Give a self-contained task to an agent that sees only your prompt, and get its answer. Good for wide searches and independent parts; calls in one step run in parallel.',
  },
  {
    name: 'subagent_fork',
    provider: 'fork',
    rare: true,
    description: 'Like subagent, but it sees the finished turns of this conversation.',
  },
]

const text = z.string().check(z.minLength(1))

const SubagentInput = z.object({
  description: text.check(z.describe('A few words, for the user.')),
  prompt: text,
  preset: z.optional(z.string()).check(z.describe('"explore" can only read.')),
  model: z.optional(z.string()).check(z.describe('A cheaper model of your provider.')),
  run_in_background: z.optional(z.boolean()),
})
const SendMessageInput = z.object({ subagent_id: text, message: text })
const InterruptInput = z.object({ agent_id: text })
const ListAgentsInput = z.object({ scope: z.optional(z.enum(['children', 'descendants'])) })
const ReportInput = z.object({ output: text })

export function registerTools(ctx: Context, subagents: Subagents): void {
  for (const { provider, ...tool } of DELEGATES) {
    ctx.tools.register({
      ...tool,
      input: SubagentInput,
      isConcurrencySafe: () => true,
      presentCall: ({ description }) => ({
        title: translatable('Subagent'),
        kind: 'delegate',
        detail: description,
        input: { argument: 'prompt' },
        body: { type: 'text', format: 'markdown' },
      }),
      execute: async (args, { agent: parent, callId, signal }) => {
        const { description: label, prompt, preset, model, run_in_background } = args
        const request = { parent, callId, label, prompt, preset, model, provider }
        if (run_in_background) {
          return `Subagent ${await subagents.startContinuable(request)} is at work. You will be told when it settles, so do not poll. send_message gives it more.`
        }
        const child = await subagents.start({ ...request, signal })
        const result = await child.result
        if (result.stop !== 'completed') throw new ToolError('SUBAGENT_FAILED', describeResult(result))
        return describeResult(result)
      },
    })
  }
  ctx.tools.register({
    name: 'send_message',
    description: 'Give a background subagent more to do.',
    rare: true,
    input: SendMessageInput,
    presentCall: ({ message }) => ({ title: translatable('Message a subagent'), icon: 'hubot', detail: message }),
    execute: ({ subagent_id, message }, { agent }) =>
      subagents.followup(agent, subagent_id, message).then(() => 'Sent. You will be told when it settles.'),
  })
  ctx.tools.register({
    name: 'interrupt_agent',
    description: 'Stop a subagent.',
    rare: true,
    input: InterruptInput,
    presentCall: () => ({ title: translatable('Interrupt a subagent'), icon: 'hubot' }),
    execute: ({ agent_id }, { agent }) =>
      subagents.interrupt(agent, agent_id) ? 'It is stopping.' : 'None of your subagents with that id is at work.',
  })
  ctx.tools.register({
    name: 'list_agents',
    description: 'List your subagents.',
    rare: true,
    input: ListAgentsInput,
    presentCall: () => ({ title: translatable('List subagents'), icon: 'hubot' }),
    execute: async ({ scope }, { agent }) => {
      const children = await subagents.listChildren(agent, scope)
      return children.map(describeChild).join('\n') || 'You have none.'
    },
  })
}

function describeChild({ depth, childId, mode, running, stop, label }: ChildStatus): string {
  const state = running ? 'running' : (stop ?? 'interrupted')
  return `${'  '.repeat(depth - 1)}${childId} ${mode} ${state}: ${label}`
}

export function registerReport(child: Agent, parent: Agent): void {
  child.ctx.tools.register({
    name: 'report',
    description: 'Tell the agent you work for something that cannot wait for your final message.',
    input: ReportInput,
    presentCall: ({ output }) => ({ title: translatable('Report to the parent'), icon: 'hubot', detail: output }),
    execute: ({ output }) => {
      const source = { kind: 'subagent-report', form: 'relay', senderSessionId: child.id } as const
      parent.steer(userMessage(`Subagent ${child.id} reports:\n${output}`, source))
      return 'Reported.'
    },
  })
}

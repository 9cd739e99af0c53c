/** A tool that logs an event of its own, a projection that folds those events, and a prompt section that asks for them. */
import type { Context } from 'reins'
import * as z from 'zod'

declare module 'reins' {
  interface SessionEventMap {
    'decisions/recorded': { decision: string }
  }
  interface ProjectionMap {
    decisions: string[]
  }
}

export const name = 'decisions'
export const inject = ['tools', 'systemPrompt', 'sessionProjections']
export const Config = z.strictObject({ keep: z.int().min(1).default(20) }).prefault({})

export function apply(ctx: Context, { keep }: z.output<typeof Config>): void {
  ctx.systemPrompt.section({
    name: 'decisions',
    order: 150,
    text: 'When you choose between designs, note the choice with record_decision.',
  })

  ctx.tools.register({
    name: 'record_decision',
    description: 'Note a design decision for the user to review.',
    input: z.object({ decision: z.string().min(1) }),
    execute: ({ decision }, { agent }) => {
      agent.session.append('decisions/recorded', { decision })
      return 'Recorded.'
    },
  })

  ctx.sessionProjections.register({
    key: 'decisions',
    schema: z.array(z.string()),
    stateVersion: 1,
    events: ['decisions/recorded'],
    init: (): string[] => [],
    apply: (state, event) => (event.type === 'decisions/recorded' ? [...state, event.data.decision] : state),
    view: state => state.slice(-keep),
  })
}

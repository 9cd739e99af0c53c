/** The provider of `ctx.planMode`, with `/plan` and `exit_plan_mode`. The access policy and the sandbox enforce it. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/commands/service.ts'
import type {} from '../../agent/prompt/service.ts'
import type {} from '../../agent/questions/service.ts'
import { ToolError, type PreExecuteDecision } from '../../agent/tools/service.ts'
import { phrase, spell, translatable } from '../../base/phrase.ts'
import { userMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { lineage } from '../../session/lineage.ts'
import type { PlanMode } from './service.ts'

export const name = 'plan-mode'
export const inject = ['sessions', 'tools', 'systemPrompt', 'commands', 'userQuestions']

const QUESTION = phrase('Carry out this plan?')
const APPROVE = translatable('Approve')
const OPTIONS = [
  { label: APPROVE, description: translatable('Leave plan mode and carry it out') },
  { label: translatable('Keep planning'), description: translatable('Send it back, with what should change') },
]
const LOOK_ONLY = 'Plan mode: nothing can be written, by tool or by command.'
const PLANNING = `${LOOK_ONLY} Explore, ask what you must, then call exit_plan_mode {"plan": "<Markdown>"} with the steps, the files, and how you will check the result.`
const HELD_BACK: PreExecuteDecision = {
  kind: 'deny',
  reason: 'Not run: you sent this before you had read the answer to your plan. Send it again if it still fits.',
  shown: phrase('Held back until the agent has read your answer to the plan.'),
}

const ExitPlanModeInput = z.object({ plan: z.string().check(z.minLength(1), z.describe('Markdown.')) })

export function apply(ctx: Context): void {
  const { sessions } = ctx
  const planMode: PlanMode = {
    isActive: session => lineage(session, sessions).some(isPlanning),
    set: ({ session }, active) =>
      sessions.write(session, () => {
        if (isPlanning(session) !== active) session.append('plan/mode', { active })
      }),
  }
  ctx.provide('planMode', planMode)
  /** For each session, the step in which the user last answered a plan. */
  const answeredIn = new WeakMap<Session, number | undefined>()
  ctx.on(
    'tools/pre-execute',
    async ({ agent: { session } }, next) => {
      const step = answeredIn.get(session)
      return step !== undefined && step === openStep(session) ? HELD_BACK : next()
    },
    { prepend: true },
  )
  ctx.systemPrompt.context({
    name: 'plan-mode',
    order: 20,
    text({ session }) {
      if (!planMode.isActive(session)) return undefined
      return session.header.origin === 'subagent' ? LOOK_ONLY : PLANNING
    },
  })
  ctx.commands.register({
    name: 'plan',
    description: translatable('Plan before changing anything'),
    hint: translatable('[message | off]'),
    async run({ agent, args }) {
      const text = args.trim()
      await planMode.set(agent, text !== 'off')
      if (text === 'off') return translatable('Plan mode is off.')
      if (!text) return translatable('Plan mode is on.')
      agent.followup(userMessage(text))
      return undefined
    },
  })
  ctx.tools.register({
    name: 'exit_plan_mode',
    description: 'In plan mode, put your plan to the user for approval.',
    input: ExitPlanModeInput,
    rare: true,
    presentCall: () => ({
      title: translatable('Proposed a plan'),
      kind: 'switch_mode',
      input: { argument: 'plan', language: 'markdown' },
      body: { type: 'text', format: 'prose' },
    }),
    // The notes tell the user what was decided.
    presentResult: () => ({ body: { type: 'text', text: '' } }),
    async execute({ plan }, exec) {
      const { agent, callId, signal } = exec
      if (agent.session.header.origin === 'subagent')
        throw new ToolError('NOT_PLANNING', 'Only the main agent can end plan mode. Give your findings as your answer.')
      if (!isPlanning(agent.session)) throw new ToolError('NOT_PLANNING', 'This session is not in plan mode.')
      if (!ctx.userQuestions.available)
        throw new ToolError('NO_USER', 'There is nobody to approve the plan. Give it as your final answer.')
      const question = {
        id: 'plan',
        header: translatable('Plan'),
        question: spell(QUESTION),
        shown: QUESTION,
        detail: plan,
        editable: true,
        options: OPTIONS,
      }
      const [answer] = await ctx.userQuestions.ask({ agent, callId, signal, questions: [question] })
      answeredIn.set(agent.session, openStep(agent.session))
      const approved = answer?.selected.includes(APPROVE) ?? false
      const edited = answer?.detail === plan ? undefined : answer?.detail
      if (approved) await planMode.set(agent, false)
      exec.addNote(approved ? phrase('You approved the plan.') : phrase('You sent the plan back.'))
      if (answer?.text) exec.addNote(phrase('You said: {0}', answer.text))
      if (edited !== undefined) exec.addNote(phrase('Your version:\n\n{0}', edited))
      return [
        approved
          ? 'The user approved the plan. Plan mode is over: carry it out.'
          : 'The user sent the plan back. You are still in plan mode.',
        answer?.text && `They said: ${answer.text}`,
        edited !== undefined && `They edited it, and their version replaces yours:\n\n${edited}`,
      ]
        .filter(Boolean)
        .join('\n')
    },
  })
}

function openStep(session: Session): number | undefined {
  return session.last('step/start')?.seq
}

/** What a subagent copied from its parent's log is not its own: it follows the parent as that is now. */
function isPlanning(session: Session): boolean {
  const event = session.last('plan/mode')
  const { origin, seedLength = 0 } = session.header
  return event?.data.active === true && (origin !== 'subagent' || event.seq >= seedLength)
}

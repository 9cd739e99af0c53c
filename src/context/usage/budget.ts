/** The turn budget: after so many steps or dollars with no word from the user, the agent pauses and asks. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type { StepEvent } from '../../agent/events.ts'
import { askToKeepGoing, type KeepGoing } from '../keep-going.ts'
import { FailureError } from '../../base/errors.ts'
import { phrase, sentences, translatable, type Phrase } from '../../base/phrase.ts'
import { sessionFold } from '../../session/fold.ts'
import { userMessage } from '../../session/messages.ts'
import type {} from '../../session/service.ts'
import { rootOf } from '../../session/lineage.ts'
import type { Session } from '../../session/session.ts'
import { usageOf } from './service.ts'

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** A budget starts here, when the session had cost this much. */
    'reins/budget': { cost: number }
  }
}

export const name = 'turn-budget'
export const inject = ['userQuestions', 'sessions']
export const Config = z.prefault(
  z.strictObject({
    maxSteps: z._default(z.int().check(z.minimum(1)), 2500),
    maxCost: z._default(z.number().check(z.positive()), 25),
  }),
  {},
)

// Turns that a plugin starts, such as the rounds of a goal, share the budget of the prompt before them.
const stepsOf = sessionFold(
  () => 0,
  (steps, event) => {
    if (event.type === 'reins/budget') return 0
    return steps + (event.type === 'reins/usage' ? event.data.usage.requests : Number(event.type === 'step/start'))
  },
)

export function apply(ctx: Context, { maxSteps, maxCost }: z.output<typeof Config>): void {
  const { sessions } = ctx
  const asking = new WeakMap<Session, Promise<KeepGoing>>()
  const restart = (session: Session): unknown => session.append('reins/budget', { cost: usageOf(session).total.cost })

  // A subagent spends the steps and the money of the session that the user is talking to.
  ctx.on(
    'agent/pre-step',
    async (event, next) => {
      const { agent, messages, signal } = event
      const { session } = agent
      const root = rootOf(session, sessions)
      // A command such as /goal is a word from the user too.
      const commanded = (session.last('command/run')?.seq ?? -1) > (session.last('step/start')?.seq ?? -1)
      if ((commanded || messages.some(({ source }) => source.kind === 'user')) && stepsOf(session)) restart(session)
      const steps = Math.max(stepsOf(session), stepsOf(root))
      const spent = usageOf(root).total.cost - (root.last('reins/budget')?.data.cost ?? 0)
      if (steps < maxSteps && spent < maxCost) return next()

      const used =
        spent >= 0.01
          ? phrase(
              'Reins has taken {0} steps and spent {1} since your last message.',
              String(steps),
              `$${spent.toFixed(2)}`,
            )
          : phrase('Reins has taken {0} steps since your last message.', String(steps))
      const first = !asking.has(root)
      const answer = asking.get(root) ?? ask(ctx, event, used).finally(() => asking.delete(root))
      asking.set(root, answer)
      const { goesOn, text } = await answer
      const said = first && text ? userMessage(text) : undefined
      const entersNow = goesOn && root === session
      const main = ctx.get('agents')?.get(root.id) ?? agent
      if (goesOn) new Set([session, root]).forEach(restart)
      else main.cancel({ kind: 'user' }, { keepInbox: true })
      // After the cancel, which would pause it.
      if (said && !entersNow) main.inject(said)
      signal.throwIfAborted()
      const decision = await next()
      return said && entersNow && decision.kind === 'enter'
        ? { kind: 'enter', messages: [...decision.messages, said] }
        : decision
    },
    { prepend: true },
  )
}

async function ask({ userQuestions }: Context, event: StepEvent, used: Phrase): Promise<KeepGoing> {
  if (!userQuestions.available)
    throw new FailureError({
      code: 'TURN_BUDGET',
      message: sentences(used, 'Send another to go on, or raise maxSteps or maxCost on the turn-budget row.'),
    })
  return askToKeepGoing(userQuestions, event, { id: 'budget', header: translatable('Budget'), reason: used })
}

/** Reminders: kept in the log, and fired as follow-ups while the session is live. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/commands/service.ts'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { messageOf } from '../../base/errors.ts'
import { phrase, spell, translatable, type Phrase } from '../../base/phrase.ts'
import type { Schedule } from '../../session/events.ts'
import { noticeMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { schedulesOf } from './service.ts'

export const name = 'schedule'
export const inject = ['tools', 'commands', 'sessions']

const MAX_PENDING = 50
/** Timers stand still while a computer sleeps, so the clock is looked at this often. */
const LONGEST_WAIT_MS = 30_000
const ZONED_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)$/

const TEN_YEARS = 315_360_000

const ScheduleCreateInput = z.lazy(() =>
  z.object({
    prompt: z.string().check(z.minLength(1)),
    after_seconds: z.optional(z.int().check(z.minimum(1), z.maximum(TEN_YEARS))),
    every_seconds: z.optional(z.int().check(z.minimum(300), z.maximum(TEN_YEARS))),
    at: z.optional(z.string()).check(z.describe('With a zone, such as 2030-01-31T09:00:00+01:00.')),
  }),
)
const ScheduleListInput = z.object({})
const ScheduleDeleteInput = z.object({ id: z.string() })

export function apply(ctx: Context): void {
  const timers = new Map<Agent, NodeJS.Timeout>()
  const disarm = (agent: Agent): void => {
    clearTimeout(timers.get(agent))
    timers.delete(agent)
  }
  const arm = (agent: Agent, least = 0): void => {
    disarm(agent)
    const [next] = schedulesOf(agent.session)
    if (!next) return
    const waitMs = Math.max(least, Date.parse(next.scheduledAt) - Date.now())
    timers.set(agent, setTimeout(() => void tick(agent), Math.min(LONGEST_WAIT_MS, waitMs)).unref())
  }
  // A busy agent is not interrupted, and repeats do not pile up behind it: it is armed again when it is idle.
  const tick = async (agent: Agent): Promise<void> => {
    if (agent.status !== 'idle') return
    try {
      if (dueIn(agent.session).length)
        await ctx.sessions.write(agent.session, () => {
          fire(agent)
        })
      if (timers.has(agent)) arm(agent)
    } catch (error) {
      ctx.logger.info('A reminder has to wait: %s', messageOf(error))
      if (timers.has(agent)) arm(agent, LONGEST_WAIT_MS)
    }
  }
  ctx.on('agent/created', ({ agent }) => {
    arm(agent)
  })
  ctx.on('agent/status', ({ agent, status }) => {
    if (status === 'idle') arm(agent)
  })
  ctx.on('agent/disposed', ({ agent }) => {
    disarm(agent)
  })
  ctx.effect(() => () => {
    timers.forEach(clearTimeout)
  })

  ctx.tools.register({
    name: 'schedule_create',
    description:
      'Send yourself a prompt later, or repeatedly. Give one of after_seconds, every_seconds and at. It fires only while this session is open.',
    rare: true,
    input: ScheduleCreateInput,
    presentCall: ({ prompt }) => ({ title: translatable('Set a reminder'), icon: 'bell', detail: prompt }),
    execute: ({ prompt, ...when }, { agent: { session } }) => {
      if (schedulesOf(session).length >= MAX_PENDING)
        throw new ToolError('SCHEDULE_LIMIT', `There are already ${MAX_PENDING} reminders. Delete one first.`)
      const created = session.ofType('schedule/change').filter(({ data }) => data.operation === 'create')
      const id = `schedule-${created.length + 1}`
      const schedule = { id, prompt: prompt.trim(), ...timing(when) } as Schedule
      session.append('schedule/change', { version: 1, operation: 'create', schedule })
      return describe(schedule)
    },
  })
  ctx.tools.register({
    name: 'schedule_list',
    description: 'List the reminders.',
    rare: true,
    input: ScheduleListInput,
    presentCall: () => ({ title: translatable('List reminders'), icon: 'bell' }),
    execute: (_args, { agent }) => list(agent.session),
  })
  ctx.tools.register({
    name: 'schedule_delete',
    description: 'Cancel a reminder.',
    rare: true,
    input: ScheduleDeleteInput,
    presentCall: () => ({ title: translatable('Cancel a reminder'), icon: 'bell' }),
    execute: ({ id }, { agent }) => spell(cancel(agent.session, id)),
  })
  ctx.commands.register({
    name: 'schedule',
    description: translatable("List this session's reminders, or cancel one"),
    hint: translatable('[cancel ID]'),
    run: ({ agent: { session }, args }) => (args ? cancel(session, args.replace(/^cancel\s+/, '')) : list(session)),
  })
}

function dueIn(session: Session): Schedule[] {
  return schedulesOf(session).filter(({ scheduledAt }) => Date.parse(scheduledAt) <= Date.now())
}

/** Looks again under the hold, since another window may have fired them meanwhile. */
function fire(agent: Agent): void {
  for (const { id, kind, prompt } of dueIn(agent.session)) {
    agent.session.append('schedule/change', {
      version: 1,
      operation: 'dispatch',
      id,
      ...(kind === 'every' && { acceptedAt: new Date().toISOString() }),
    })
    agent.followup(
      noticeMessage(
        name,
        phrase('Reminder: {0}', prompt),
        `The reminder ${id}, which you set earlier, is due:\n${prompt}`,
      ),
    )
  }
}

function timing(when: Omit<z.output<typeof ScheduleCreateInput>, 'prompt'>): object {
  const { after_seconds: after, every_seconds: every, at } = when
  if ([after, every, at].filter(value => value !== undefined).length !== 1)
    throw new ToolError('INVALID_ARGS', 'Give exactly one of after_seconds, every_seconds and at.')
  const inSeconds = (seconds: number): string => new Date(Date.now() + 1000 * seconds).toISOString()
  if (after) return { scheduledAt: inSeconds(after), kind: 'after', afterSeconds: after }
  if (every) return { scheduledAt: inSeconds(every), kind: 'every', everySeconds: every }
  const time = at && ZONED_TIME.test(at) ? Date.parse(at) : NaN
  if (time > Date.now()) return { scheduledAt: new Date(time).toISOString(), kind: 'at' }
  throw new ToolError('INVALID_ARGS', `at must be a time after ${inSeconds(0)}, with its zone.`)
}

function describe(schedule: Schedule): string {
  const repeats = schedule.kind === 'every' ? `, then every ${schedule.everySeconds} s` : ''
  return `${schedule.id} at ${schedule.scheduledAt}${repeats}: ${schedule.prompt}`
}

function list(session: Session): string {
  return schedulesOf(session).map(describe).join('\n') || translatable('There are no reminders.')
}

function cancel(session: Session, id: string): Phrase {
  if (!schedulesOf(session).some(schedule => schedule.id === id))
    throw new ToolError('SCHEDULE_UNKNOWN', `There is no reminder "${id}". ${list(session)}`)
  session.append('schedule/change', { version: 1, operation: 'delete', id })
  return phrase('Cancelled {0}.', id)
}

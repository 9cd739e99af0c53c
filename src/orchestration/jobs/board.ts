/** The jobs of one agent, and the notices that tell it when they end. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { messageOf } from '../../base/errors.ts'
import { phrase, spell, sentences, type Phrase } from '../../base/phrase.ts'
import { clipped } from '../../base/text.ts'
import { noticeMessage } from '../../session/messages.ts'
import { settlesWithin } from '../../base/waiting.ts'
import type { Job, JobSpec } from './service.ts'

const MAX_RUNNING = 10
const STATES = {
  running: phrase('running'),
  stopping: phrase('stopping'),
  completed: phrase('completed'),
  failed: phrase('failed'),
  killed: phrase('killed'),
}
const MAX_KEPT = 50
/** Jobs that start jobs must not keep an agent going for ever with nobody there. */
const MAX_WAKES_IN_A_ROW = 3

type LiveJob = { -readonly [K in keyof Job]: Job[K] }
const isLive = ({ state }: Job): boolean => state === 'running' || state === 'stopping'

export class JobBoard {
  private readonly ctx: Context
  private readonly agent: Agent
  private readonly jobs = new Map<string, Job>()
  /** A tool call is waiting for these, and will report their end itself. */
  private readonly awaited = new Set<Job>()
  private starting = 0
  private count = 0
  private wakes = 0
  private closed = false

  constructor(ctx: Context, agent: Agent) {
    this.ctx = ctx
    this.agent = agent
    agent.ctx.effect(() => () => {
      this.closed = true
      return Promise.all(this.list().map(job => job.kill()))
    })
    agent.ctx.on('agent/inbox/claimed', ({ message }) => {
      if (message.source.kind === 'user') this.wakes = 0
    })
    agent.ctx.on('agent/cancelled', () => {
      for (const job of this.list()) void job.kill()
    })
  }

  list(): Job[] {
    return [...this.jobs.values()]
  }

  find(id: string): Job {
    const job = this.jobs.get(id)
    if (!job)
      throw new ToolError('UNKNOWN_JOB', `There is no job ${id}. The jobs are: ${[...this.jobs.keys()].join(', ')}.`)
    return job
  }

  async start(spec: JobSpec): Promise<Job> {
    const { agent } = this
    if (this.list().filter(isLive).length + this.starting >= MAX_RUNNING)
      throw new ToolError('JOB_LIMIT', `${MAX_RUNNING} jobs are running. Wait for one, or stop one with job_kill.`)
    const stop = new AbortController()
    this.starting++
    const work = await (async () => spec.start(stop.signal))().finally(() => this.starting--)
    this.count++
    const change = (state: Job['state']): void => {
      job.state = state
      agent.events.emit('jobs/changed', job)
    }
    const job: LiveJob = {
      ...spec,
      agent,
      id: `${spec.kind}-${this.count}`,
      state: 'running',
      summary: undefined,
      read: () => work.read(),
      ended: work.done
        .catch((error: unknown) => ({ failed: true, summary: messageOf(error) }))
        .then(({ failed, summary }) => {
          job.summary = summary
          if (stop.signal.aborted) return change('killed')
          change(failed ? 'failed' : 'completed')
          if (!this.awaited.has(job))
            this.announce(job).catch((error: unknown) => {
              this.ctx.logger.warn(error)
            })
        }),
      kill() {
        if (job.state === 'running') change('stopping')
        stop.abort()
        return job.ended
      },
    }
    const oldest = this.jobs.size < MAX_KEPT ? undefined : this.list().find(other => !isLive(other))
    if (oldest) this.jobs.delete(oldest.id)
    this.jobs.set(job.id, job)
    change('running')
    if (this.closed) await job.kill()
    return job
  }

  async output(id: string, waitMs: number, signal: AbortSignal): Promise<string> {
    const job = this.find(id)
    this.awaited.add(job)
    if (waitMs) await settlesWithin(waitMs, job.ended, signal)
    this.awaited.delete(job)
    return `${job.read().trimEnd() || '(no new output)'}\n[${spell(describe(job))}]`
  }

  private announce(job: Job): Promise<void> {
    const { agent } = this
    return this.ctx.sessions.write(agent.session, () => {
      if (this.closed) return
      const notice = noticeMessage(
        'jobs',
        sentences(describe(job), clipped(job.label, 120)),
        `${spell(describe(job))} It ran: ${job.label}\njob_output has whatever output you have not read.`,
      )
      const isIdle = agent.status !== 'running'
      if (isIdle && !job.quiet) this.wakes++
      if (job.quiet || (isIdle && this.wakes > MAX_WAKES_IN_A_ROW)) agent.inject(notice)
      else agent.steer(notice)
    })
  }
}

function describe({ id, state, summary = '' }: Job): Phrase {
  return sentences(phrase('Job {0}: {1}.', id, STATES[state]), summary)
}

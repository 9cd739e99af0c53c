/** The provider of `ctx.jobs`, and the tools with which the model follows its jobs. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { translatable } from '../../base/phrase.ts'
import type {} from '../../boot/service.ts'
import type { JobBoard } from './board.ts'
import type { Jobs } from './service.ts'

export const name = 'jobs'
export const inject = ['tools', 'sessions']

const DEFAULT_WAIT_MS = 30_000
const ENDS_WITH_TURN =
  'It is stopped when your turn ends, since this run ends then. If you need its result, wait for it with job_output.'

const JobListInput = z.object({})
const JobOutputInput = z.object({
  job_id: z.string(),
  wait: z.optional(z.boolean()),
  timeout_ms: z.optional(z.int().check(z.minimum(0), z.maximum(600_000))),
})
const JobKillInput = z.object({ job_id: z.string(), reason: z.optional(z.string()) })

export function apply(ctx: Context): void {
  const boards = new WeakMap<Agent, JobBoard>()
  const boardOf = (agent: Agent): JobBoard => {
    const board = boards.get(agent)
    if (!board) throw new ToolError('UNKNOWN_JOB', 'There are no jobs. They do not outlast a restart.')
    return board
  }
  const jobs: Jobs = {
    async start(agent, spec) {
      const { JobBoard } = await import('./board.ts')
      if (!boards.has(agent)) boards.set(agent, new JobBoard(ctx, agent))
      return boardOf(agent).start(spec)
    },
    list: agent => boards.get(agent)?.list() ?? [],
    describeLifetime(quiet) {
      if (ctx.get('frontEnd')?.oneShot) return ENDS_WITH_TURN
      return quiet ? 'Stop it with job_kill.' : 'You will be told when it ends.'
    },
  }
  ctx.provide('jobs', jobs)

  ctx.tools.register({
    name: 'job_output',
    description: "Get a background job's new output. With wait, first wait up to 30 s for it to end.",
    input: JobOutputInput,
    presentCall: ({ job_id }) => ({ title: translatable('Check a job'), icon: 'server-process', detail: job_id }),
    execute: ({ job_id, wait, timeout_ms = DEFAULT_WAIT_MS }, { agent, signal }) =>
      boardOf(agent).output(job_id, wait ? timeout_ms : 0, signal),
  })
  ctx.tools.register({
    name: 'job_list',
    description: 'List your background jobs.',
    input: JobListInput,
    rare: true,
    presentCall: () => ({ title: translatable('List jobs'), icon: 'server-process' }),
    execute: (_args, { agent }) =>
      jobs
        .list(agent)
        .map(({ id, state, label }) => `${id} ${state}: ${label}`)
        .join('\n') || 'There are no jobs.',
  })
  ctx.tools.register({
    name: 'job_kill',
    description: 'Stop the background job {job_id}.',
    input: JobKillInput,
    rare: true,
    presentCall: ({ job_id }) => ({ title: translatable('End a job'), icon: 'server-process', detail: job_id }),
    async execute({ job_id }, { agent, signal }) {
      await boardOf(agent).find(job_id).kill()
      return boardOf(agent).output(job_id, 0, signal)
    },
  })
}

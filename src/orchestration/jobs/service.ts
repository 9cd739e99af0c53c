/** `ctx.jobs`: background work that belongs to one agent. It ends with the agent, or when the user presses Stop. */
import type { Agent } from '../../agent/service.ts'
import type { Wording } from '../../base/phrase.ts'

export type JobState = 'running' | 'stopping' | 'completed' | 'killed' | 'failed'

/** The work itself. */
export interface JobWork {
  /** Resolves when all of it has stopped. `summary` is a sentence for the model, such as "Exit code 0." A rejection is a failure. */
  readonly done: Promise<{ readonly failed: boolean; readonly summary: Wording }>
  /** The output since the last call, bounded in size. */
  read(): string
}

export interface JobSpec {
  /** Such as `bash` or `subagent`. It starts the job's id. */
  readonly kind: string
  readonly label: string
  /** The tool call that started it. */
  readonly callId?: string
  /** Its end is told at the agent's next step, and does not wake it. */
  readonly quiet?: boolean
  /** Aborting the signal must stop the work. */
  start(signal: AbortSignal): JobWork | Promise<JobWork>
}

export interface Job extends Omit<JobSpec, 'start'> {
  readonly id: string
  readonly agent: Agent
  readonly state: JobState
  readonly summary: Wording | undefined
  /** Never rejects. */
  readonly ended: Promise<void>
  read(): string
  /** Resolves when the work has stopped. */
  kill(): Promise<void>
}

export interface Jobs {
  /** Throws `JOB_LIMIT` when the agent has ten running. When the job ends by itself, the agent is told, and woken if it is idle. */
  start(agent: Agent, spec: JobSpec): Promise<Job>
  list(agent: Agent): Job[]
  /** Tells the model how long a job that it has just started will live. A quiet one does not wake it. */
  describeLifetime(quiet: boolean): string
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    jobs: Jobs
  }
  interface Events {
    /** A job started or changed its state. */
    'jobs/changed'(job: Job): void
  }
}

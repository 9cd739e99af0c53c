/** The provider of `ctx.terminals`, and the tools for interactive programs. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import { spell, translatable } from '../../base/phrase.ts'
import type { Job, JobWork } from '../../orchestration/jobs/service.ts'
import { settlesWithin } from '../../base/waiting.ts'
import { TerminalCloseInput, TerminalOpenInput, TerminalReadInput, TerminalSendInput } from './inputs.ts'
import { accessOf, specOf, type CommandArgs } from './request.ts'
import type { Command, Terminal } from './service.ts'

export const name = 'terminals'
export const inject = ['tools', 'shell', 'jobs']

const DEFAULT_WAIT_MS = 5000
const QUIET_MS = 400

interface OpenTerminal extends Terminal {
  readonly job: Job
  readonly args: CommandArgs
}

export function apply(ctx: Context): void {
  const opened = new WeakMap<Job, OpenTerminal>()
  const list = (agent: Agent): OpenTerminal[] => ctx.jobs.list(agent).flatMap(job => opened.get(job) ?? [])
  const find = (agent: Agent, id: string): OpenTerminal => {
    const terminal = list(agent).find(each => each.id === id)
    if (!terminal) throw new ToolError('UNKNOWN_TERMINAL', `There is no terminal ${id}. job_list shows the open ones.`)
    return terminal
  }
  ctx.provide('terminals', { list })

  ctx.tools.register({
    name: 'terminal_open',
    description:
      'Start an interactive program, such as a REPL or a debugger, in a terminal that lasts between calls. The user can see it and type in it.',
    input: TerminalOpenInput,
    rare: true,
    access: args => accessOf(args),
    presentCall: ({ command }) => ({ title: translatable('Open a terminal'), icon: 'terminal', detail: command }),
    async execute(args, exec) {
      const { agent, callId } = exec
      const [{ workOf }, command] = await Promise.all([
        import('./run.ts'),
        ctx.shell.start({ ...specOf(args, exec), interactive: true }),
      ])
      const start = (stop: AbortSignal): JobWork => workOf(command, stop)
      const job = await ctx.jobs
        .start(agent, { kind: 'terminal', label: args.command, callId, quiet: true, start })
        .catch(async (error: unknown) => {
          await command.kill()
          throw error
        })
      const terminal = { id: job.id, command, job, args }
      opened.set(job, terminal)
      ctx.emit('terminals/opened', terminal)
      return report(terminal, args.wait_ms, exec)
    },
  })
  ctx.tools.register({
    name: 'terminal_send',
    description: 'Type into a terminal, and get what it prints.',
    input: TerminalSendInput,
    rare: true,
    // What is typed runs with all that the terminal was granted, so it is judged as a command that asks for the same.
    access: ({ terminal_id, text }, agent) =>
      accessOf({ ...find(agent, terminal_id).args, command: text, description: `Type into ${terminal_id}` }),
    presentCall: ({ text }) => ({ title: translatable('Type in the terminal'), icon: 'terminal', detail: text }),
    execute({ terminal_id, text, enter = true, wait_ms }, exec) {
      const terminal = find(exec.agent, terminal_id)
      terminal.command.type(enter ? `${text}\r` : text)
      return report(terminal, wait_ms, exec)
    },
  })
  ctx.tools.register({
    name: 'terminal_read',
    description: 'Get what a terminal has printed since you last looked.',
    input: TerminalReadInput,
    rare: true,
    presentCall: () => ({ title: translatable('Read the terminal'), icon: 'terminal' }),
    execute: ({ terminal_id, wait_ms }, exec) => report(find(exec.agent, terminal_id), wait_ms, exec),
  })
  ctx.tools.register({
    name: 'terminal_close',
    description: 'End a terminal and all that runs in it.',
    input: TerminalCloseInput,
    rare: true,
    presentCall: () => ({ title: translatable('Close the terminal'), icon: 'terminal' }),
    execute: ({ terminal_id }, { agent }) =>
      find(agent, terminal_id)
        .job.kill()
        .then(() => `Closed ${terminal_id}.`),
  })
}

async function report(
  { id, command, job }: OpenTerminal,
  waitMs: number | undefined,
  exec: ToolExecution,
): Promise<string> {
  const early = job.read()
  await untilQuiet(command, job, early !== '', waitMs ?? DEFAULT_WAIT_MS, exec.signal)
  await command.settle()
  const state = job.state === 'running' ? `${id} is open.` : `${id} has ended. ${spell(job.summary ?? '')}`
  return [(early + job.read()).trimEnd(), `[${state}]`].filter(Boolean).join('\n')
}

/** Waits until something has been printed and a pause has followed. */
async function untilQuiet(
  command: Command,
  job: Job,
  printed: boolean,
  waitMs: number,
  signal: AbortSignal,
): Promise<void> {
  let timer: NodeJS.Timeout | undefined
  let heard = (): void => undefined
  const stop = command.watch(() => {
    heard()
  })
  const quiet = new Promise<void>(resolve => {
    heard = () => {
      timer = timer?.refresh() ?? setTimeout(resolve, QUIET_MS)
    }
  })
  if (printed) heard()
  await settlesWithin(waitMs, Promise.race([quiet, job.ended]), signal)
  stop()
  clearTimeout(timer)
}

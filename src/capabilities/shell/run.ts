/** The body of the shell tool: waits for a command, or hands it to a job, and words the result. */
import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '../../agent/tools/service.ts'
import type { Body, Card } from '../../base/card.ts'
import { phrase, spell, type Phrase } from '../../base/phrase.ts'
import type { JobWork } from '../../orchestration/jobs/service.ts'
import { defined } from '../../base/json.ts'
import { settlesWithin } from '../../base/waiting.ts'
import { specOf, type CommandArgs } from './request.ts'
import type { Command, CommandMeta, ProcessExit } from './service.ts'

const DEFAULT_TIMEOUT_MS = 120_000
/** After the shell has ended, how long its output may take to close before something is taken to be still running. */
const LINGER_MS = 250
const PROGRESS_MS = 50
const PROGRESS_CHARS = 16_000

type Args = CommandArgs & { readonly timeoutMs?: number | undefined; readonly run_in_background?: boolean | undefined }

export async function runCommand(
  ctx: Context,
  args: Args,
  exec: ToolExecution,
): Promise<{ text: string; meta: CommandMeta; card: Partial<Card> }> {
  const { agent, callId, signal } = exec
  const job = { kind: ctx.shell.dialect, label: args.command, callId }
  if (args.run_in_background) {
    let sandboxed = false
    const start = async (stop: AbortSignal): Promise<JobWork> => {
      const command = await ctx.shell.start(specOf(args, exec))
      sandboxed = command.sandboxed
      return workOf(command, args.timeoutMs ? AbortSignal.any([stop, AbortSignal.timeout(args.timeoutMs)]) : stop)
    }
    const { id } = await ctx.jobs.start(agent, { ...job, start })
    return {
      text: `Started job ${id}. ${ctx.jobs.describeLifetime(false)}`,
      meta: { exitCode: null, signal: null, timedOut: false, sandboxed, jobId: id },
      card: { body: { type: 'terminal', text: '', ending: 'background' } },
    }
  }

  const { timeoutMs = DEFAULT_TIMEOUT_MS } = args
  const command = await ctx.shell.start(specOf(args, exec))
  const stopShowing = showProgress(command, exec)
  const finished = await exitsInTime(command, timeoutMs, signal)
  /** For the user too, while `endings` are what the card's badge tells. */
  const notes: string[] = []
  const endings: string[] = []
  let ending: Body<'terminal'>['ending']
  let jobId: string | undefined
  if (!finished) await command.kill()
  else if (!(await settlesWithin(LINGER_MS, command.ended))) {
    jobId = await ctx.jobs.start(agent, { ...job, quiet: true, start: stop => workOf(command, stop) }).then(
      ({ id }) => id,
      () => command.kill().then(() => undefined),
    )
    if (jobId) {
      ending = 'background'
      endings.push(`What it left running is now job ${jobId}. ${ctx.jobs.describeLifetime(true)}`)
    } else notes.push('What it left running was stopped, since there are too many jobs.')
  }
  const shown = stopShowing()
  const exit = await command.exited
  await command.settle()
  const output = command.read().trimEnd()
  notes.push(...command.explain(output))
  const links = command.links()
  const unsaved = ctx.fs.unsavedPaths()
  if (unsaved.length)
    notes.push(
      `The command saw the saved copies of files that have unsaved changes in the editor: ${unsaved.join(', ')}.`,
    )
  if (!finished) {
    ending = signal.aborted ? 'stopped' : 'timed-out'
    endings.push(
      signal.aborted
        ? 'The user stopped it.'
        : `Timed out after ${timeoutMs / 1000} s. Raise timeoutMs, or use run_in_background.`,
    )
  }
  const closing = [...notes, ...endings, spell(describeExit(exit))].map(note => `[${note}]`).join('\n')
  const styled = shown.length < PROGRESS_CHARS && shown.includes('\x1b[') ? shown.toWellFormed() : undefined
  return {
    text: output ? `${output}\n${closing}` : closing,
    card: {
      body: {
        type: 'terminal',
        text: styled,
        exitCode: exit.code,
        signal: exit.signal ?? undefined,
        ending,
        links: links.length ? links : undefined,
      },
      omit: { end: closing },
      notes: notes.length ? notes : undefined,
    },
    meta: defined({
      exitCode: exit.code,
      signal: exit.signal,
      timedOut: !finished && !signal.aborted,
      sandboxed: command.sandboxed,
      jobId,
    }),
  }
}

/** The time that it waits for the user does not count. */
async function exitsInTime(command: Command, timeoutMs: number, signal: AbortSignal): Promise<boolean> {
  const end = performance.now() + timeoutMs - command.waitedMs()
  const timeLeft = (): number => end + command.waitedMs() - performance.now()
  while (timeLeft() > 0 && !signal.aborted) if (await settlesWithin(timeLeft(), command.exited, signal)) return true
  return false
}

export function workOf(command: Command, stop: AbortSignal): JobWork {
  const kill = (): void => void command.kill()
  if (stop.aborted) kill()
  stop.addEventListener('abort', kill)
  return {
    done: command.ended
      .then(() => command.settle())
      .then(() => command.exited)
      .then(exit => {
        stop.removeEventListener('abort', kill)
        return { failed: exit.code !== 0, summary: describeExit(exit) }
      }),
    read() {
      const output = command.read()
      return [output, ...command.explain(output).map(note => `[${note}]`)].join('\n')
    },
  }
}

function describeExit({ code, signal }: ProcessExit): Phrase {
  return signal ? phrase('Ended by {0}.', signal) : phrase('Exit code {0}.', String(code))
}

/** At a pace that a view can follow: of a flood, only the end of each interval is shown. Stopping gives the start of the output as it came. */
function showProgress(command: Command, exec: ToolExecution): () => string {
  let start = ''
  let waiting = ''
  let timer: NodeJS.Timeout | undefined
  const flush = (): void => {
    clearTimeout(timer)
    timer = undefined
    if (waiting) exec.progress(waiting)
    waiting = ''
  }
  const stop = command.watch(text => {
    start += text.slice(0, PROGRESS_CHARS - start.length)
    waiting = (text.length < PROGRESS_CHARS ? waiting + text : text).slice(-PROGRESS_CHARS)
    timer ??= setTimeout(flush, PROGRESS_MS)
  })
  return () => {
    stop()
    flush()
    return start
  }
}

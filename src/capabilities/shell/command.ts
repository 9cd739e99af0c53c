/** Starts one command, confined if its session is, and follows it until the last of its processes has gone. */
import type { Readable } from 'node:stream'
import type { Context } from '@deepseek-ai/cordis'
import { ToolError } from '../../agent/tools/service.ts'
import type {} from '../../context/spill/service.ts'
import type {} from '../../policy/redaction/service.ts'
import { codeOf } from '../../base/errors.ts'
import type {} from '../fs/service.ts'
import {
  bashInvocation,
  dialectNotes,
  powerShellInvocation,
  takePipeReports,
  terminalInvocation,
  type Invocation,
} from './dialects.ts'
import { Output } from './output.ts'
import type { Command, CommandSpec } from './service.ts'

/** `script` sleeps for two seconds when told to end, so all of a terminal's grace is waited out. */
const TERMINAL_GRACE_MS = 200
/** How long a killed command's output may stay open, held by a process that has left its group. */
const LAST_OUTPUT_MS = 2000

/** `program` is the shell. */
export async function startCommand(ctx: Context, program: string, spec: CommandSpec): Promise<Command> {
  const { fs, subprocess } = ctx
  const { agent, workdir = '.', interactive = false } = spec
  const cwd = await fs.realPath(fs.locate(workdir, agent.session))
  if ((await fs.stat(cwd))?.kind !== 'directory')
    throw new ToolError('SHELL_BAD_WORKDIR', `${cwd} is not a folder, so nothing can run there.`)
  if (spec.command.includes('\0')) throw new ToolError('INVALID_ARGS', 'A command cannot hold a NUL character.')
  const { argv, env } = await invocation(ctx, program, spec)
  const redaction = await ctx.get('redaction')?.prepare(agent)
  const killed = new AbortController()
  const signal = AbortSignal.any([spec.signal, killed.signal])
  const sandbox = await ctx.get('sandboxPolicy')?.confine({ ...spec, cwd, signal })
  const sandboxed = sandbox?.sandboxed ?? false
  const options = {
    cwd,
    env: { ...env, ...sandbox?.env },
    stdin: interactive,
    followDetached: !sandboxed,
    graceMs: interactive ? TERMINAL_GRACE_MS : undefined,
  }
  const child = await subprocess
    .spawn({ argv: [...(sandbox?.argv ?? []), ...argv], ...options })
    .catch(async (error: unknown) => {
      await sandbox?.release()
      throw codeOf(error) === 'E2BIG'
        ? new ToolError(
            'SHELL_TOO_LONG',
            'The command is too long for the system. Put it in a file with write, and run that.',
          )
        : error
    })
  sandbox?.started(child.pid)
  child.stdin?.on('error', () => undefined)

  const output = new Output(async () => ctx.get('spillStore')?.open(agent.id))
  const streams = [child.stdout, child.stderr]
  const pipeNotes = new Set<string>()
  const drain = async (stream: Readable): Promise<void> => {
    const pieces: AsyncIterable<string> = stream.setEncoding('utf8')
    for await (const piece of redaction?.stream(pieces) ?? pieces)
      await output.add(stream === child.stderr ? takePipeReports(piece, pipeNotes) : piece)
  }
  const ended = Promise.allSettled([child.exited, ...streams.map(drain)]).then(async () => {
    await child.detachedEnded?.()
    await child.kill()
    await output.close()
  })
  const released = ended.then(() => sandbox?.release()).catch((error: unknown) => ctx.logger.warn(error))
  return {
    spec,
    ended,
    exited: child.exited,
    sandboxed,
    revoked: sandbox?.revoked ?? new AbortController().signal,
    read: () => output.read(),
    watch: listener => output.watch(listener),
    type: text => {
      child.stdin?.write(text)
    },
    async kill() {
      killed.abort()
      // While it still runs, its changes can be told from the user's.
      await sandbox?.settle()
      child.stdin?.end()
      await child.kill()
      const timer = setTimeout(() => {
        for (const stream of streams) stream.destroy()
      }, LAST_OUTPUT_MS)
      await ended
      clearTimeout(timer)
      await released
    },
    explain(text) {
      const notes = [...pipeNotes, ...dialectNotes(program, spec.command, text), ...(sandbox?.explain(text) ?? [])]
      pipeNotes.clear()
      return notes
    },
    settle: async () => sandbox?.settle(),
    waitedMs: () => sandbox?.waitedMs() ?? 0,
    links: () => sandbox?.links() ?? [],
  }
}

async function invocation(
  { subprocess, shell }: Context,
  program: string,
  { command, interactive }: CommandSpec,
): Promise<Invocation> {
  if (!interactive)
    return shell.dialect === 'bash' ? bashInvocation(program, command) : powerShellInvocation(program, command)
  const script = shell.dialect === 'bash' && (await subprocess.which('script'))
  if (!script)
    throw new ToolError(
      'NO_TERMINAL',
      `Terminals need the "script" program, which this machine lacks. Use ${shell.dialect} with flags that avoid prompts.`,
    )
  return terminalInvocation(script, program, command, subprocess.platform)
}

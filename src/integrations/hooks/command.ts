/** Runs one hook's command, with the user's rights and outside the sandbox. */
import type { Readable } from 'node:stream'
import type { Context } from '@deepseek-ai/cordis'
import type { Subprocess } from '../../capabilities/shell/service.ts'
import { messageOf } from '../../base/errors.ts'
import { within } from '../../base/waiting.ts'
import type { Exit } from './answer.ts'
import { withProject, type Hook } from './config.ts'

const TIMEOUT_S = 600
const SESSION_END_TIMEOUT_S = 1.5
const LONGEST_TIMEOUT_S = 86_400
const OUTPUT_CHARS = 8 << 20
/** What a hook leaves running in the background keeps its output open. */
const LAST_OUTPUT_MS = 200

export interface HookRun {
  readonly input: object
  readonly project: string
  readonly signal: AbortSignal
}

export async function runCommand(
  { app, subprocess }: Context,
  hook: Hook,
  { input, project, signal }: HookRun,
): Promise<Exit> {
  const seconds = Math.min(
    hook.timeout ?? (hook.point === 'SessionEnd' ? SESSION_END_TIMEOUT_S : TIMEOUT_S),
    LONGEST_TIMEOUT_S,
  )
  const deadline = new AbortController()
  const timer = setTimeout(() => {
    deadline.abort()
  }, seconds * 1000)
  // Programs get no keys from the environment, but a command that names one means to have it.
  const named = [...hook.command.matchAll(/\$\{?(?:env:)?(\w+)/g)].flatMap(([, name = '']) =>
    app.env[name] === undefined || /^(?:PATH|HOME|PWD)$/.test(name) ? [] : [[name, app.env[name]] as const],
  )
  const env = { ...Object.fromEntries(named), ...hook.env, CLAUDE_PROJECT_DIR: project, REINS_PROJECT_DIR: project }
  try {
    const program = await subprocess.spawn({
      argv: await argvOf(subprocess, hook, project),
      cwd: project,
      env,
      stdin: true,
      signal: AbortSignal.any([signal, deadline.signal]),
    })
    const stdout = collect(program.stdout)
    const stderr = collect(program.stderr)
    program.stdin?.on('error', () => undefined).end(`${JSON.stringify(input)}\n`)
    const { code, signal: killedBy } = await program.exited
    await within(LAST_OUTPUT_MS, Promise.all([stdout.closed, stderr.closed]))
    if (deadline.signal.aborted) return { code: null, stdout: '', stderr: `It was stopped after ${seconds} s.` }
    return { code, stdout: stdout.text, stderr: killedBy ? `It was ended by ${killedBy}.` : stderr.text }
  } catch (error) {
    return { code: null, stdout: '', stderr: messageOf(error) }
  } finally {
    clearTimeout(timer)
  }
}

async function argvOf(subprocess: Subprocess, { command, args, shell }: Hook, project: string): Promise<string[]> {
  if (args) return [command, ...args].map(word => withProject(word, project))
  const [first, second, ...flags] =
    shell === 'powershell' ? ['pwsh', 'powershell', '-NoProfile', '-NonInteractive', '-Command'] : ['bash', 'sh', '-c']
  const program = (await subprocess.which(first)) ?? (await subprocess.which(second))
  if (!program) throw new Error(`It needs ${first}, which was not found.`)
  return [program, ...flags, command]
}

function collect(stream: Readable): { readonly text: string; readonly closed: Promise<unknown> } {
  const output = { text: '', closed: new Promise(resolve => stream.once('close', resolve)) }
  stream.setEncoding('utf8').on('data', (piece: string) => {
    if (output.text.length < OUTPUT_CHARS) output.text += piece
  })
  return output
}

/** Reads what the user asked for from the command line and from piped input. */
import { fstatSync } from 'node:fs'
import { parseArgs } from 'node:util'
import type { HeadlessFlags } from '../../agent/events.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'

export interface HeadlessTask extends HeadlessFlags {
  readonly text: string
  /** The part of `text` that was on the command line. */
  readonly typed: string
  readonly json: boolean
  readonly latest: boolean
  readonly worktree: boolean
  readonly resume: string | undefined
}

const OPTIONS = {
  continue: { type: 'boolean', default: false },
  resume: { type: 'string' },
  model: { type: 'string' },
  effort: { type: 'string' },
  permission: { type: 'string' },
  preset: { type: 'string' },
  worktree: { type: 'boolean', default: false },
  json: { type: 'boolean', default: false },
} as const
const FIRST_BYTE_MS = 3000

export async function readTask(args: readonly string[]): Promise<HeadlessTask> {
  const { values, positionals } = parse(args)
  const { continue: latest, resume, model, effort, permission, preset, worktree, json } = values
  // As from a shell variable that is not set. Going on would use another session or wider permissions than were meant.
  const [empty] = Object.entries(values).find(([, value]) => value === '') ?? []
  if (empty) throw new ReinsError('USAGE', `--${empty} was given an empty value.`)
  if ([latest, resume, worktree].filter(Boolean).length > 1)
    throw new ReinsError('USAGE', 'Give only one of --continue, --resume and --worktree.')
  const typed = positionals.join(' ').trim()
  const text = [typed, (await pipedInput(typed !== '')).trimEnd()].filter(part => part.trim()).join('\n\n')
  if (!text)
    throw new ReinsError('USAGE', 'Say what to do, for example: reins "fix the failing test". See reins --help.')
  return { text, typed, json, latest, resume, model, effort, permission, preset, worktree }
}

function parse(
  args: readonly string[],
): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> {
  try {
    return parseArgs({ args: [...args], options: OPTIONS, allowPositionals: true })
  } catch (error) {
    throw new ReinsError('USAGE', `${messageOf(error)}\nSee reins --help.`)
  }
}

async function pipedInput(optional: boolean): Promise<string> {
  const input = fstatSync(0)
  if (!input.isFIFO() && !input.isFile() && !input.isSocket()) return ''
  // A program that starts us often leaves a socket open as our input and never writes to it. A shell's pipe is always waited for.
  if (optional && input.isSocket() && !(await speaksSoon())) {
    process.stdin.destroy()
    return ''
  }
  return (await import('node:stream/consumers')).text(process.stdin)
}

function speaksSoon(): Promise<boolean> {
  return new Promise(resolve => {
    const timer = setTimeout(resolve, FIRST_BYTE_MS, false)
    process.stdin.once('readable', () => {
      clearTimeout(timer)
      resolve(true)
    })
  })
}

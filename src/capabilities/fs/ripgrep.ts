/** Runs ripgrep through `ctx.subprocess`, so it searches the machine that the files are on. */
import { text } from 'node:stream/consumers'
import { ToolError } from '../../agent/tools/service.ts'
import type { Subprocess } from '../shell/service.ts'

const COMMON = [
  '--no-config',
  '--hidden',
  '--no-require-git',
  '--no-messages',
  '--no-ignore-messages',
  '--color=never',
  '--null',
  '--glob=!.{git,hg,svn,jj}',
]
const MAX_LISTED = 500_000

export interface Run {
  readonly args: readonly string[]
  readonly cwd: string
  readonly signal?: AbortSignal | undefined
  readonly stdin?: string
  /** Matches one whole record at the start of what is left of the output. It must be global and sticky. */
  readonly record: RegExp
  /** Returns false to stop the search. */
  take(record: RegExpExecArray): boolean
}

export const PATH_RECORD = /([^\0]*)\0/gy

/** Resolves to false if some files could not be read. */
export async function ripgrep(subprocess: Subprocess | undefined, run: Run): Promise<boolean> {
  const { args, cwd, signal, stdin, record } = run
  const program = await subprocess?.which('rg')
  if (!subprocess || !program)
    throw new ToolError('SEARCH_UNAVAILABLE', 'Searching needs ripgrep (rg). Ask the user to install it.')
  const child = await subprocess.spawn({
    argv: [program, ...COMMON, ...args],
    cwd,
    stdin: stdin !== undefined,
    ...(signal && { signal }),
  })
  const errors = text(child.stderr).catch(() => '')
  // If ripgrep stops reading, its exit code says why.
  child.stdin?.on('error', () => undefined).end(stdin)
  let pending = ''
  for await (const chunk of child.stdout.setEncoding('utf8')) {
    pending += chunk as string
    let used = 0
    for (const match of pending.matchAll(record)) {
      used += match[0].length
      if (run.take(match)) continue
      await child.kill()
      return true
    }
    pending = pending.slice(used)
  }
  const { code } = await child.exited
  signal?.throwIfAborted()
  const message = (await errors).trim()
  // With no message, 1 means that nothing matched, and 2 that some file could not be read.
  if (code === 0 || (!message && (code === 1 || code === 2))) return code !== 2
  const ending = code === null ? 'was killed' : `ended with exit code ${code}`
  throw new ToolError(
    'SEARCH_FAILED',
    message || `The search failed: ripgrep ${ending}. Nothing is known about matches.`,
  )
}

export async function listFiles(
  subprocess: Subprocess | undefined,
  folder: string,
  { signal, limit = MAX_LISTED }: { signal?: AbortSignal; limit?: number } = {},
): Promise<string[]> {
  const paths: string[] = []
  await ripgrep(subprocess, {
    args: ['--files', '--path-separator=/'],
    cwd: folder,
    signal,
    record: PATH_RECORD,
    take: ([, path = '']) => paths.push(path) < limit,
  })
  return paths
}

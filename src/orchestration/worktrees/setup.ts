/** Prepares a new worktree with the project's own script, as by installing its packages. */
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import type { Context } from '@deepseek-ai/cordis'
import { messageOf } from '../../base/errors.ts'
import type {} from '../../capabilities/fs/service.ts'
import type {} from '../../capabilities/shell/service.ts'
import type { Declaration } from '../../policy/trust/service.ts'
import type { Worktree } from './service.ts'

const SCRIPT = '.reins/worktree-setup.sh'
const LINES_SHOWN = 10

/** The script is the main checkout's, so it need not be committed, and no session in a worktree can change it. */
export async function setupOf(ctx: Context, repository: string): Promise<Declaration | undefined> {
  const source = join(repository, SCRIPT)
  const file = await ctx.fs.readText(source)
  return file && { kind: 'worktree set-up commands', source, content: file.text.replaceAll('\r\n', '\n') }
}

/** Gives what went wrong, if anything. The worktree can be used either way. */
export async function runSetup(ctx: Context, worktree: Worktree, signal?: AbortSignal): Promise<string | undefined> {
  try {
    const setup = await setupOf(ctx, worktree.repository)
    if (!setup) return undefined
    if (!(await ctx.get('trust')?.request(setup))) return `${SCRIPT} did not run, because it is not accepted.`
    const shell = await ctx.subprocess.which('bash')
    if (!shell) return `${SCRIPT} did not run, because it needs bash.`
    // The text that was accepted, and not the file, which may have changed since.
    const child = await ctx.subprocess.spawn({
      argv: [shell, '-e', '-c', `exec 2>&1; ${setup.content}`, SCRIPT],
      cwd: worktree.path,
      env: { REINS_MAIN_CHECKOUT: worktree.repository },
      ...(signal && { signal }),
    })
    const [output, errors, { code }] = await Promise.all([text(child.stdout), text(child.stderr), child.exited])
    if (code === 0) return undefined
    if (code === null) return `${SCRIPT} was stopped.`
    const lastLines = (output + errors).trimEnd().split('\n').slice(-LINES_SHOWN)
    return [`${SCRIPT} failed with exit code ${code}.`, ...lastLines].join('\n').trimEnd()
  } catch (error) {
    return `${SCRIPT} did not run. ${messageOf(error)}`
  }
}

/** Starts the built command with its input left open, in a folder that is not the workspace, as an editor may. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { DIST } from '../../scripts/paths.mts'
import type { setUpCli } from '../support/cli.ts'

export function serve({ scratch, model }: Awaited<ReturnType<typeof setUpCli>>, args: string[]) {
  const child = spawn(process.execPath, [join(DIST, 'cli.js'), ...args], {
    cwd: scratch.dir,
    env: { ...scratch.env, ...model.env },
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  const served = { child, stderr: '', exited: once(child, 'close').then(([code]) => code) }
  child.stderr.on('data', piece => {
    served.stderr += piece
  })
  return served
}

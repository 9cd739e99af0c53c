/** Starts the built command with its input left open, in a folder that is not the workspace, as an editor may. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { DIST } from '../../scripts/paths.mts'
import type { setUpCli } from '../support/cli.ts'
import { writeFiles } from '../support/scratch.ts'

/** The flags that add the tool `ask_twice`, which asks for two approvals at once while it runs. */
export function askingTwice({ scratch }) {
  writeFiles(scratch.dir, {
    'twice.yml': '- insert: [{id: twice, name: ./twice.mjs}]',
    'twice.mjs': `export const inject = ['tools', 'approval']
      export function apply({ tools, approval }) {
        const execute = async (_, { agent, callId, signal }) => {
          const ask = reason => approval.request({ agent, callId, signal, reason, toolName: 'ask_twice' })
          return (await Promise.all([ask('One.'), ask('Two.')])).map(({ outcome }) => outcome).join()
        }
        tools.register({ name: 'ask_twice', description: 'Asks.', parameters: { type: 'object' }, execute })
      }`,
  })
  return ['--patch', join(scratch.dir, 'twice.yml')]
}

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

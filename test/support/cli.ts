/** Runs the built `reins` command against a scripted model and scratch folders. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { DIST } from '../../scripts/paths.mts'
import { startModel, type Script } from './model.ts'
import { makeScratch, type Files } from './scratch.ts'

export interface RunOptions {
  env?: Record<string, string | undefined>
  input?: string
  command?: string[]
  cwd?: string
}

export async function setUpCli(options: { files?: Files; model?: Script } = {}, onFinished = onTestFinished) {
  const scratch = makeScratch(options.files)
  onFinished(scratch.remove)
  const model = await startModel(options.model)
  onFinished(model.close)

  function start(
    args: string[],
    {
      env,
      input,
      cwd = scratch.workspace,
      command: [program, ...before] = [process.execPath, join(DIST, 'cli.js')],
    }: RunOptions = {},
  ) {
    const child = spawn(program, [...before, ...args], {
      cwd,
      env: { ...scratch.env, ...model.env, ...env },
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    })
    onFinished(() => void child.kill('SIGKILL'))
    child.stdin?.end(input)
    const done = Promise.all([once(child, 'exit'), collect(child.stdout), collect(child.stderr)]).then(
      ([[code], stdout, stderr]) => ({ code: code as number | null, stdout, stderr }),
    )
    return { child, done }
  }
  return {
    scratch,
    model,
    workspace: scratch.workspace,
    start,
    run: (args: string[], runOptions?: RunOptions) => start(args, runOptions).done,
  }
}

/** By listening, so that a test can watch the stream too. */
async function collect(stream) {
  let text = ''
  await once(
    stream.setEncoding('utf8').on('data', piece => {
      text += piece
    }),
    'close',
  )
  return text
}

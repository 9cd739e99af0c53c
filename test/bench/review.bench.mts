/** How soon hunks show in a real editor, and what recording changes costs the command in a small folder and a large one. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../scripts/paths.mts'
import { bash, write } from '../review/replies.ts'
import { runInHost } from '../support/extension-host.ts'
import { says, startModel } from '../support/model.ts'
import { makeScratch, writeFiles } from '../support/scratch.ts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

/** One run of the command. Each figure is the time between two requests, so it holds the whole step. */
async function inFolderOf(files: number) {
  const scratch = makeScratch()
  const askedAt: number[] = []
  const script = [
    write('new.txt', 'new\n'),
    ...Array.from({ length: 6 }, (_, at) => bash(`echo ${at} >> new.txt`)),
    says('Done.'),
  ]
  const model = await startModel(script.map(reply => () => (askedAt.push(performance.now()), reply)))
  try {
    for (let at = 0; at < files; at++)
      writeFiles(scratch.workspace, { [`d${at % 500}/f${at}.ts`]: `export const value${at} = 1\n`.repeat(40) })
    const { startedAt } = await timeProcess([...CLI, '--permission', 'danger-full-access', 'Go.'], {
      cwd: scratch.workspace,
      env: { ...scratch.env, ...model.env },
    })
    if (readFileSync(join(scratch.workspace, 'new.txt'), 'utf8') !== 'new\n0\n1\n2\n3\n4\n5\n')
      throw new Error('The run did not follow its script.')
    const [start, edit, first, ...later] = askedAt.map((time, at) => time - (askedAt[at - 1] ?? startedAt))
    return { start, edit, first, later: median(later) }
  } finally {
    await model.close()
    scratch.remove()
  }
}

export async function measure(): Promise<Figure[]> {
  const figure = (label: string, value: number, goal?: number): Figure => ({ label, value, unit: 'ms', goal })
  const [{ error }] = await runInHost([join(import.meta.dirname, 'review-host.ts')])
  if (error) throw new Error(error)
  const samples: Record<string, number[]> = JSON.parse(
    readFileSync(join(ROOT, '.test-output', 'review-bench.json'), 'utf8'),
  )
  const figures = [
    figure('edit to hunks on screen, 10,000 lines, saved file', median(samples.saved), 100),
    figure('of which until the file is reloaded and its hunks are known', median(samples.savedKnown)),
    figure('the same, unsaved buffer', median(samples.unsaved), 100),
    figure('the same, 100,000 lines, saved file', median(samples.large)),
    figure('placing the hunks after a keystroke, 10,000 lines', median(samples.unsavedTyped)),
  ]
  for (const files of [1000, 10_000, 100_000]) {
    const { start, edit, first, later } = await inFolderOf(files)
    figures.push(
      figure(`${files.toLocaleString('en-US')} files: start to first request`, start),
      figure('a step with a `write`', edit),
      figure('the first command that may write', first),
      figure('each later one', later),
    )
  }
  return figures
}

/** The file and language tools in a real extension host, each through the whole tool pipeline, and the start in a large repository. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../scripts/paths.mts'
import { runInHost } from '../support/extension-host.ts'
import { says, startModel } from '../support/model.ts'
import { makeScratch } from '../support/scratch.ts'
import { HOST_SAMPLES, writeRepository } from './files-inputs.ts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

/** From spawning the command to its first request, in an empty folder and a large one by turns. */
async function commandStarts() {
  const [small, large] = [makeScratch(), makeScratch()]
  let askedAt = 0
  const model = await startModel(() => ((askedAt = performance.now()), says('Hello.')))
  try {
    writeRepository(large.workspace)
    const samples = { smallCommand: [] as number[], largeCommand: [] as number[] }
    for (let run = 0; run < 9; run++) {
      for (const [{ workspace, env }, times] of [
        [small, samples.smallCommand],
        [large, samples.largeCommand],
      ] as const) {
        const { startedAt } = await timeProcess([...CLI, 'Hello.'], { cwd: workspace, env: { ...env, ...model.env } })
        times.push(askedAt - startedAt)
      }
    }
    return samples
  } finally {
    await model.close()
    for (const { remove } of [small, large]) remove()
  }
}

export async function measure(): Promise<Figure[]> {
  const [{ error }] = await runInHost([join(import.meta.dirname, 'files-host.ts')])
  if (error) throw new Error(error)
  const samples: Record<string, number[]> = {
    ...JSON.parse(readFileSync(join(ROOT, '.test-output', HOST_SAMPLES), 'utf8')),
    ...(await commandStarts()),
  }
  const figure = (label: string, key: string, goal?: number): Figure => ({
    label,
    value: median(samples[key]),
    unit: 'ms',
    goal,
  })
  return [
    figure('`read` of a 4 KB file', 'read', 10),
    figure('`edit` with TypeScript errors, warm server, 100 lines', 'errors100', 300),
    figure('the same, 1,000 lines', 'errors1000', 300),
    figure('the same, 10,000 lines', 'errors10000'),
    figure('new session to first request, 200 files', 'smallStart'),
    figure('the same, 100,000 files', 'largeStart', median(samples.smallStart) + 10),
    figure('command to first request, empty folder', 'smallCommand'),
    figure('the same, 100,000 files', 'largeCommand', median(samples.smallCommand) + 10),
    figure('`glob` over 100,000 files', 'glob'),
    figure('`grep` over 100,000 files', 'grep'),
    figure('listing 100,000 files for mentions', 'list'),
  ]
}

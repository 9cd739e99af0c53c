/** The `reins` command against a model that costs nothing: start, a long turn, its resume and a long answer, each also at ten times the size. */
import { makeScratch } from '../support/scratch.ts'
import { sourceFiles, startFastModel } from './fast-model.mts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

export async function measure(): Promise<Figure[]> {
  const model = await startFastModel()
  const figures: Figure[] = []
  // 2,000 reads of 4 KB would not fit the model's window, so both long turns read 1 KB files.
  const scratch = makeScratch(sourceFiles(2000, 1024))
  const time = async (rounds: number, calls: number, ...args: string[]) => {
    const samples = []
    for (let round = 0; round < rounds; round++) {
      const before = model.calls
      model.seen.firstAt = 0
      const sample = await timeProcess([...CLI, ...args], {
        cwd: scratch.workspace,
        env: { ...scratch.env, ...model.env },
      })
      if (model.calls - before !== calls + 1 || !sample.stdout.includes('FINISHED'))
        throw new Error('The run did not follow its script.')
      samples.push({ ...sample, startMs: model.seen.firstAt - sample.startedAt })
    }
    return key => median(samples.map(sample => sample[key]))
  }
  const whole = (label, of) =>
    figures.push(
      { label: `${label}: wall`, value: of('wallMs'), unit: 'ms' },
      { label: `${label}: CPU`, value: of('cpuMs'), unit: 'ms' },
      { label: `${label}: memory`, value: of('rssMb'), unit: 'MB' },
    )
  try {
    figures.push({ label: 'start to first request', value: (await time(9, 0, 'reads=0'))('startMs'), unit: 'ms' })
    for (const steps of [200, 2000]) {
      whole(`${steps} steps`, await time(3, steps, `reads=${steps}`))
      figures.push({
        label: `resume after ${steps} steps, to first request`,
        value: (await time(5, 0, '--continue', 'reads=0'))('startMs'),
        unit: 'ms',
      })
    }
    for (const deltas of [10_000, 100_000]) {
      model.answer(deltas)
      whole(`${deltas} deltas`, await time(5, 0, `deltas=${deltas}`))
    }
    return figures
  } finally {
    model.close()
    scratch.remove()
  }
}

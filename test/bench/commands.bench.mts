/** What a step with a command that writes takes, in the sandbox and recorded for rewind, as the workspace grows. */
import { execFileSync } from 'node:child_process'
import { bash } from '../review/replies.ts'
import { says, startModel } from '../support/model.ts'
import { makeScratch, writeFiles } from '../support/scratch.ts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

const STEPS = 30
const COMMIT =
  'git init -q && git add -A && git -c gc.auto=0 -c user.name=a -c user.email=a@example.invalid commit -qm a'

/** Each time is that between two requests, so it holds the whole step. */
async function run(files: number, isRepository: boolean) {
  const scratch = makeScratch()
  const askedAt: number[] = []
  const model = await startModel(() => {
    const step = askedAt.push(performance.now())
    return step > STEPS ? says('Done.') : bash(`echo ${step} > new${step}.txt`)
  })
  try {
    for (let at = 0; at < files; at++) {
      const name = `p${Math.floor(at / 400)}/m${Math.floor(at / 20)}/f${at}.ts`
      writeFiles(scratch.workspace, { [name]: `export const value${at} = 1\n`.repeat(40) })
    }
    if (isRepository) execFileSync('sh', ['-c', COMMIT], { cwd: scratch.workspace, env: scratch.env })
    const env = { ...scratch.env, ...model.env }
    const { stdout, rssMb } = await timeProcess([...CLI, '--json', 'Go.'], { cwd: scratch.workspace, env })
    const events = stdout.split('\n').filter(line => line.includes('"reins/files-changed"'))
    const recorded = events.flatMap(line => JSON.parse(line).data.changes)
    if (recorded.length !== STEPS) throw new Error(`${recorded.length} of ${STEPS} changes were recorded.`)
    const [first, ...later] = askedAt.slice(1).map((time, at) => time - askedAt[at])
    return { first, later: median(later), rssMb }
  } finally {
    await model.close()
    scratch.remove()
  }
}

export async function measure(): Promise<Figure[]> {
  const figures: Figure[] = []
  for (const [files, isRepository] of [
    [2000, true],
    [20_000, true],
    [200_000, true],
    [20_000, false],
  ] as const) {
    const { first, later, rssMb } = await run(files, isRepository)
    const where = `${files.toLocaleString('en-US')} files${isRepository ? '' : ' and no repository'}`
    figures.push(
      { label: `${where}: the first command`, value: first, unit: 'ms', goal: 2000 },
      { label: 'each later one', value: later, unit: 'ms', goal: 24 },
      { label: 'peak memory', value: rssMb, unit: 'MB' },
    )
  }
  return figures
}

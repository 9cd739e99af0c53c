/** What a patch file, an outside plugin and skills add to a run with one short answer. */
import { join } from 'node:path'
import { ROOT } from '../../scripts/paths.mts'
import { says, startModel } from '../support/model.ts'
import { makeScratch, writeFiles, type Files } from '../support/scratch.ts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

const ROUNDS = 7
const skills = (count: number) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => [
      `skills/s${at}/SKILL.md`,
      `---\nname: s${at}\ndescription: Skill ${at}.\n---\n${'A step.\n'.repeat(200)}`,
    ]),
  )
const HOMES: Record<string, Files> = {
  'nothing configured': {},
  'a patch file': { 'cordis.patch.yml': '- {id: spill-policy, config: {maxInlineBytes: 20000}}' },
  'a TypeScript plugin': {
    'cordis.patch.yml': JSON.stringify([
      { insert: [{ id: 'mine', name: join(ROOT, 'docs', 'examples', 'first-tool', 'word-count.ts') }] },
    ]),
  },
  '30 skills': skills(30),
  '300 skills': skills(300),
}

export async function measure(): Promise<Figure[]> {
  let askedAt = 0
  const model = await startModel(() => {
    askedAt = performance.now()
    return says('Done.')
  })
  const figures: Figure[] = []
  for (const [label, files] of Object.entries(HOMES)) {
    const scratch = makeScratch()
    writeFiles(scratch.home, files)
    const times: number[] = []
    for (let round = 0; round <= ROUNDS; round++) {
      const { startedAt } = await timeProcess([...CLI, 'Hello.'], {
        cwd: scratch.workspace,
        env: { ...scratch.env, ...model.env },
      })
      if (round) times.push(askedAt - startedAt)
    }
    scratch.remove()
    figures.push({ label: `start to first request with ${label}`, value: median(times), unit: 'ms' })
  }
  await model.close()
  return figures
}

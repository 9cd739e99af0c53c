/** Looks for leaks: scripted sessions with every everyday tool, one after another in one process, for REINS_SOAK_MINUTES (1). Linux only. */
import { join } from 'node:path'
import { promptsOf } from '../support/agents.ts'
import { calls, says, startModel } from '../support/model.ts'
import { makeScratch, writeFiles } from '../support/scratch.ts'
import { sourceFiles } from './fast-model.mts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

const STEPS = [
  {
    calls: [
      ['grep', { pattern: 'value7' }],
      ['glob', { pattern: '*.txt' }],
      ['read', { file_path: 'file-1.txt' }],
      ['read', { file_path: 'count.txt' }],
    ],
  },
  calls('write', { file_path: 'count.txt', content: 'one\n' }),
  calls('edit', { file_path: 'count.txt', old_string: 'one', new_string: 'two' }),
  calls('bash', { command: 'seq 20000; sleep 100 &' }),
  calls('subagent', { description: 'Look', prompt: 'Child' }),
  calls('run_code', { code: 'return (await tools.read({ file_path: "file-2.txt" })).length' }),
  says('word '.repeat(500), { reasoning: 'thought '.repeat(200) }),
]

export async function measure(): Promise<Figure[]> {
  const minutes = process.env.REINS_SOAK_MINUTES ?? '1'
  const scratch = makeScratch({ ...sourceFiles(20), 'count.txt': 'zero\n' })
  const model = await startModel(request => {
    for (const kept of [model.requests, model.bodies, model.keys]) kept.length = 0
    const step = request.messages.filter(({ role }) => role === 'assistant').length % STEPS.length
    return promptsOf(request).includes('Child') || request.messages.at(-1).content.includes('your summary')
      ? says('Fine.')
      : STEPS[step]
  })
  try {
    const rows = [
      { id: 'headless', disabled: true },
      { insert: [{ id: 'soak', name: join(import.meta.dirname, 'soak-plugin.mjs') }] },
    ]
    writeFiles(scratch.dir, { 'soak.yml': JSON.stringify(rows) })
    const argv = [CLI[0], '--expose-gc', CLI[1], '--patch', join(scratch.dir, 'soak.yml'), minutes]
    const samples = (await timeProcess(argv, { cwd: scratch.workspace, env: { ...scratch.env, ...model.env } })).stdout
      .trim()
      .split('\n')
      .map(line => JSON.parse(line))
    const fifth = Math.ceil(samples.length / 5)
    const pairs = [
      ['heap', 'heap', 'MB', 1.1],
      ['rss', 'resident memory', 'MB', 1.2],
      ['handles', 'open files', '', 1],
      ['children', 'child processes', '', 1],
    ] as const
    return [
      { label: `sessions in ${minutes} min`, value: samples.length, unit: '' },
      ...pairs.flatMap(([key, label, unit, slack]) => {
        const [early, late] = [samples.slice(fifth, 2 * fifth), samples.slice(-fifth)].map(part =>
          median(part.map(sample => sample[key])),
        )
        return [
          { label: `${label}, second fifth of the run`, value: early, unit },
          { label: `${label}, last fifth`, value: late, unit, goal: early * slack },
        ]
      }),
    ]
  } finally {
    await model.close()
    scratch.remove()
  }
}

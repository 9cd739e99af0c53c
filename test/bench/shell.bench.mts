/** What a command adds to a step, with and without the sandbox, and what a gigabyte of output costs. Rewind snapshots are left out. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { calls, says, startModel, type Reply } from '../support/model.ts'
import { makeScratch, type Files } from '../support/scratch.ts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

const STEPS = 80

function project(count: number): Files {
  const sources = Array.from({ length: count }, (_, at) => [`src/part${at % 20}/folder${at % 1000}/file${at}.ts`, ''])
  return {
    '.env': 'A=1',
    '.vscode/settings.json': '{}',
    '.git/config': '',
    '.git/hooks/a.sample': '',
    ...Object.fromEntries(sources),
  }
}

async function run(files: Files, replies: Reply[], preset: string) {
  const scratch = makeScratch(files)
  const arrivals: number[] = []
  const model = await startModel(() => replies[arrivals.push(performance.now()) - 1] ?? says('Done.'))
  const patch = join(scratch.dir, 'patch.yml')
  writeFileSync(patch, '- {id: file-history, disabled: true}\n')
  try {
    const { rssMb } = await timeProcess([...CLI, '--patch', patch, '--permission', preset, 'Run.'], {
      cwd: scratch.workspace,
      env: { ...scratch.env, ...model.env },
    })
    const results = model.requests.at(-1)?.messages.filter(({ role }) => role === 'tool') ?? []
    if (results.length !== replies.length || results.some(({ content }) => !content.includes('[Exit code 0.]')))
      throw new Error(`A command failed: ${results[0]?.content}`)
    return { rssMb, steps: arrivals.slice(1).map((time, at) => time - arrivals[at]) }
  } finally {
    await model.close()
    scratch.remove()
  }
}

export async function measure(): Promise<Figure[]> {
  const commands = Array.from({ length: STEPS }, (_, at) => calls('bash', { command: `echo ${at}` }))
  const bare = median((await run(project(200), commands, 'danger-full-access')).steps)
  const figures: Figure[] = [{ label: 'a step with an unconfined command', value: bare, unit: 'ms' }]
  for (const count of [200, 20_000]) {
    const { steps } = await run(project(count), commands, 'workspace-write')
    figures.push(
      { label: `the sandbox adds, ${count} files`, value: median(steps) - bare, unit: 'ms', goal: 15 },
      { label: `a session's first sandboxed step, ${count} files`, value: steps[0], unit: 'ms' },
    )
  }
  const flood = await run(
    {},
    [calls('bash', { command: 'yes 0123456789abcde | head -c 1000000000' })],
    'workspace-write',
  )
  return [
    ...figures,
    { label: '1 GB of output', value: flood.steps[0], unit: 'ms' },
    { label: '1 GB of output, peak memory', value: flood.rssMb, unit: 'MB' },
  ]
}

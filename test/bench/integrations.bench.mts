/** What a server adds to the start and to a step, by how many tools it has, and what a hook adds to a call. */
import { join } from 'node:path'
import { calls, says, startModel } from '../support/model.ts'
import { makeScratch, writeFiles, type Files } from '../support/scratch.ts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

const STEPS = 60
const TOY = join(import.meta.dirname, '..', 'integrations', 'toy-server.mjs')

async function run(home: Files, tool: string, args: (step: number) => object) {
  const scratch = makeScratch({ a: 'a\n'.repeat(STEPS + 1) })
  writeFiles(scratch.home, home)
  const arrivals: number[] = []
  const model = await startModel(() =>
    arrivals.push(performance.now()) > STEPS ? says('Done.') : calls(tool, args(arrivals.length)),
  )
  try {
    const { startedAt } = await timeProcess([...CLI, '--permission', 'danger-full-access', 'Run.'], {
      cwd: scratch.workspace,
      env: { ...scratch.env, ...model.env },
    })
    const failed = model.requests
      .at(-1)
      ?.messages.find(({ role, content }) => role === 'tool' && content.startsWith('Error'))
    if (failed) throw new Error(`A call failed: ${failed.content}`)
    return { first: arrivals[0] - startedAt, step: median(arrivals.slice(1).map((time, at) => time - arrivals[at])) }
  } finally {
    await model.close()
    scratch.remove()
  }
}

export async function measure(): Promise<Figure[]> {
  const read = (home: Files) => run(home, 'read', offset => ({ file_path: 'a', offset, limit: 1 }))
  const bare = await read({})
  const hooked = await read({
    'hooks.json': JSON.stringify({ hooks: { PreToolUse: [{ hooks: [{ command: 'true' }] }] } }),
  })
  const figures: Figure[] = [{ label: 'a hook adds to a call', value: hooked.step - bare.step, unit: 'ms' }]
  for (const count of [50, 500]) {
    const servers = { toy: { command: process.execPath, args: [TOY, '--tools', String(count)] } }
    const { first, step } = await run({ 'mcp.json': JSON.stringify({ servers }) }, 'mcp__toy__extra-0', id => ({
      id: String(id),
    }))
    figures.push(
      { label: `a server with ${count} tools adds to the start`, value: first - bare.first, unit: 'ms' },
      { label: `a step that calls one of ${count} tools`, value: step, unit: 'ms' },
    )
  }
  return figures
}

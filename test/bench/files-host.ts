/** The part of the files benchmark that runs in the extension host. It leaves its figures in `.test-output`. */
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { inFolder } from '../host/files-support.ts'
import { hostTest, product, startSession } from '../host/harness.ts'
import { says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { HOST_SAMPLES, sourceLines, writeRepository } from './files-inputs.ts'

async function sample(runs: number, step: (run: number) => Promise<unknown>, pauseMs = 0) {
  const times = []
  for (let run = 0; run < runs; run++) {
    const started = performance.now()
    await step(run)
    times.push(performance.now() - started)
    if (pauseMs) await setTimeout(pauseMs)
  }
  return times
}

async function firstRequests(runs: number) {
  const times: number[] = []
  for (let run = 0; run < runs; run++) {
    const started = performance.now()
    await (await startSession([() => (times.push(performance.now() - started), says('Hello.'))])).send('Hello.')
  }
  return times
}

hostTest('files', async () => {
  const samples: Record<string, number[]> = {}
  const app = await inFolder({
    'tsconfig.json': '{ "compilerOptions": { "strict": true } }',
    ...Object.fromEntries(
      [100, 1000, 10_000].map(lines => [`${lines}.ts`, `export const first: number = 0\n${sourceLines(lines)}`]),
    ),
    ...Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`${at}.txt`, sourceLines(60)])),
  })
  samples.read = await sample(200, async run => assert.ok(!(await app.read(app.at(`${run}.txt`))).code))
  for (const lines of [100, 1000, 10_000]) {
    const path = app.at(`${lines}.ts`)
    await app.read(path)
    await app.call('lsp', { operation: 'diagnostics', file_path: path })
    const [good, bad] = ['first: number', 'first: string']
    samples[`errors${lines}`] = await sample(
      10,
      async run => {
        assert.match(
          (await app.edit(path, run % 2 ? bad : good, run % 2 ? good : bad)).text,
          run % 2 ? /No new errors/ : /New errors:\n.*TS2322/,
        )
      },
      700,
    )
  }
  samples.smallStart = (await firstRequests(10)).slice(5)
  writeRepository(app.at('large'))
  // The editor's own watcher is busy with the new files for a while. Only the first session is timed, as a later one could find a cache.
  await setTimeout(10_000)
  samples.largeStart = await firstRequests(1)
  samples.glob = await sample(5, async () => assert.match((await app.glob('**/d7/*.ts')).text, /of 1000 files/))
  samples.grep = await sample(5, async () => assert.match((await app.grep('value99999\\b')).text, /^\S+:1:/))
  samples.list = await sample(5, async () =>
    assert.equal((await app.ctx.fs.listFiles(app.at('large'))).length, 100_000),
  )
  writeFiles(join((await product()).app.installDir, '.test-output'), { [HOST_SAMPLES]: JSON.stringify(samples) })
})

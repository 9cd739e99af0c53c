/** The logs in ../shared/dsh-logs, each with the answer that dsh gives. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { logPath } from '../../src/storage/jsonl/paths.ts'
import { bootApp, says } from '../support/app.ts'
import { expectEveryCallShown } from '../support/cards.ts'
import { setUpCli } from '../support/cli.ts'
import { SHARED } from './dsh-install.mts'
import { assertDshAccepts, isKeptReply, maskRepairs } from './dsh.ts'

const FOLDER = join(SHARED, 'dsh-logs')
const cases: { case: string; files: string[] }[] = JSON.parse(readFileSync(join(FOLDER, 'index.json'), 'utf8'))
const logs = cases.flatMap(({ case: name, files }) => files.map(file => [`${name}/${file}`, join(FOLDER, name, file)]))
const expectedOf = (file: string) => JSON.parse(readFileSync(join(dirname(file), 'expected.json'), 'utf8'))

test('all 90 cases are here', () => {
  expect(cases).toHaveLength(90)
})

test.each(logs)("%s gives dsh's answer, in memory and after repair on disk", async (_, file) => {
  const expected = expectedOf(file)
  const {
    ctx: { sessionPersistence: persistence },
  } = await bootApp()
  const { meta, session, damage } = await persistence.inspectFile(file)
  expect(damage).toBeUndefined()
  const events = session.events
    .filter(({ data }) => !isKeptReply(data.message))
    .map((event, seq) => ({ ...event, seq }))
  expect(events).toHaveLength(expected.events)
  expect(maskRepairs(session.deriveMessages().filter(message => !isKeptReply(message)))).toEqual(
    maskRepairs(expected.messages),
  )

  const path = logPath(persistence.root, meta, file.endsWith('.zstd') ? 'zstd' : 'none')
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, readFileSync(file))
  if (expected.repair) expect((await persistence.skim(meta.id, { types: [] }))?.length).toBe(expected.repair.keptEvents)
  expect((await persistence.load(meta.id)).events).toEqual(session.events)
  if (!expected.repair) return expect(readFileSync(path)).toEqual(readFileSync(file))
  const masked = events =>
    events.map(event =>
      event.data.message ? { ...event, data: { ...event.data, message: maskRepairs([event.data.message])[0] } } : event,
    )
  expect(masked(events.slice(expected.repair.keptEvents))).toEqual(masked(expected.repair.closers))
  await assertDshAccepts(path)
})

test.each(cases.map(({ case: name, files }) => [name, join(FOLDER, name, files[0])]))(
  '%s can be imported and continued',
  async (_, file) => {
    const app = await bootApp({ model: [says('Carrying on.')] })
    const [{ id, status }] = await app.ctx.sessionTransfer.import(file)
    expect(status).toBe('imported')
    // A subagent's session goes on only under its parent, or as a fork.
    const { meta } = await app.ctx.sessionPersistence.inspect(id)
    const { agent } = await app.ctx.agents.open(meta.origin ? (await app.ctx.sessionTransfer.fork(id)).id : id)
    const messages = agent.session.deriveMessages().filter(message => !isKeptReply(message))
    expect(maskRepairs(messages)).toEqual(maskRepairs(expectedOf(file).messages))
    app.model.play(() => says('Carrying on.'))
    expect(await app.send('Go on.', agent)).toEqual({ kind: 'completed' })
  },
)

test('every call in the logs is shown with its result', async () => {
  const { ctx } = await bootApp()
  let shown = 0
  for (const [, file] of logs)
    shown += expectEveryCallShown(ctx, (await ctx.sessionPersistence.inspectFile(file)).session)
  expect(shown).toBeGreaterThan(100)
})

test('`reins sessions show` gives the answer for a file', async () => {
  const file = logs.find(([name]) => name.startsWith('crash-torn-frame'))![1]
  const shown = JSON.parse((await (await setUpCli()).run(['sessions', 'show', file, '--json'])).stdout)
  expect(shown.eventCount).toBe(expectedOf(file).events)
  expect(maskRepairs(shown.messages)).toEqual(maskRepairs(expectedOf(file).messages))
})

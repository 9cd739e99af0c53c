import { json } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { bootApp, says } from '../support/app.ts'
import { startSite } from '../support/site.ts'

async function withCollector(config = {}, status = 200) {
  const batches = []
  const site = await startSite(async (request, response) => {
    batches.push(await json(request))
    response.writeHead(status).end('{}')
  })
  const exporter = { url: `${site.url}/v1/logs`, headers: { authorization: 'Bearer token' } }
  const app = await bootApp({
    model: () => says('The answer is here.'),
    patches: [{ id: 'session-telemetry-otel', disabled: false, config: { exporter, ...config } }],
  })
  const records = () => batches.flatMap(batch => batch.resourceLogs[0].scopeLogs.flatMap(scope => scope.logRecords))
  const attribute = key =>
    records().map(({ attributes }) => Object.values(attributes.find(other => other.key === key).value)[0])
  return { ...app, site, attribute, sent: () => JSON.stringify(batches) }
}

test('by default there is no telemetry, and /feedback stays in the log and from the model', async () => {
  const app = await bootApp({ model: [says('Hello.')] })
  expect(app.ctx.get('sessionTelemetry')).toBeUndefined()
  expect(await app.ctx.commands.execute(app.agent, '/feedback')).toMatchObject({ kind: 'error' })
  expect((await app.ctx.commands.execute(app.agent, '/feedback too slow, é'))?.text).toContain('sent nowhere')
  await app.send('Hi.')
  expect(app.model.bodies[0]).not.toContain('too slow')
  await app.dispose()
  expect((await bootApp({ scratch: app.scratch, resume: app.session.id })).events('feedback/record')).toEqual([
    { text: 'too slow, é' },
  ])
})

test('every event but the streamed pieces reaches the endpoint once, by the time of the exit', async () => {
  const app = await withCollector()
  await app.send('A question.')
  await app.dispose()
  expect(app.attribute('event.seq')).toEqual(
    app.session.events.filter(({ type }) => type !== 'assistant/chunk').map(({ seq }) => seq),
  )
  expect(app.sent()).toContain('The answer is here.')
  expect(app.sent()).not.toContain('test-key')
  expect(app.site.requests[0]).toMatchObject({
    method: 'POST',
    url: '/v1/logs',
    headers: { 'authorization': 'Bearer token', 'content-type': 'application/json' },
  })
})

test('a listener redacts or withholds the copy, and the log keeps the original', async () => {
  const app = await withCollector()
  app.ctx.on('session-telemetry/record', (record, next) => {
    if (record.attributes['event.type'] === 'turn/start') throw new Error('a broken rule')
    if (record.attributes['event.type'] === 'step/start') return undefined
    return JSON.parse(JSON.stringify(next()).replaceAll('hunter2', '[hidden]'))
  })
  await app.send('My password is hunter2.')
  await app.dispose()
  expect(app.sent()).toContain('My password is [hidden].')
  expect(app.sent()).not.toMatch(/hunter2|turn\/start|step\/start/)
  expect(JSON.stringify(app.events('user/message'))).toContain('hunter2')
})

test('with FEEDBACK_ONLY, each feedback releases what came before it, once', async () => {
  const app = await withCollector({ mode: 'FEEDBACK_ONLY' })
  for (const text of ['First.', 'Second.']) {
    await app.send(text)
    expect((await app.ctx.commands.execute(app.agent, '/feedback good'))?.text).toContain('telemetry endpoint')
  }
  await app.send('Private.')
  await app.dispose()
  const last = app.session.last('feedback/record').seq
  expect(app.attribute('event.seq')).toEqual(
    app.session.events.filter(({ type, seq }) => type !== 'assistant/chunk' && seq <= last).map(({ seq }) => seq),
  )
})

test('a collector that refuses costs no turn, and is reported', async () => {
  const app = await withCollector({}, 401)
  expect(await app.send('Hi.')).toEqual({ kind: 'completed' })
  await app.dispose()
  expect(app.logged).toEqual([expect.stringContaining(`Telemetry could not be sent to ${app.site.url}`)])
})

test('telemetry without an endpoint does not start', async () => {
  await expect(
    bootApp({ patches: [{ id: 'session-telemetry-otel', disabled: false, config: { mode: 'FULL' } }] }),
  ).rejects.toThrow(/exporter/)
})

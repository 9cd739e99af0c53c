/** Torn, damaged and foreign logs: they open, they say why, and nothing in them is lost. */
import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { expandEntry } from '../../src/session/entries.ts'
import { headerLine } from '../../src/storage/service.ts'
import { says } from '../support/app.ts'
import { frame } from './sample-log.mts'
import {
  BACKENDS,
  bootApp,
  headerOf,
  parseLines,
  plant,
  sampleBatches,
  sampleEntries,
  sampleFrames,
  savedTails,
} from './support.ts'

async function setUp() {
  const app = await bootApp({ model: [says('Carrying on.')] })
  return { ...app, persistence: app.ctx.sessionPersistence, root: app.ctx.sessionPersistence.root }
}

test('a length that runs over sound frames is damage, not a torn tail; the log stays as it is and continues in a copy', async () => {
  const { persistence, root, ctx, send } = await setUp()
  const frames = sampleFrames('s', 3)
  const sizeBytes = frames[5][4] >> 6 ? 2 : 1
  frames[5][5 + sizeBytes + 1] |= 0x80
  const path = plant(root, 's', Buffer.concat(frames))
  const view = await persistence.inspect('s')
  expect(view.damage).toMatchObject({
    kind: 'corrupt',
    message: expect.stringMatching(
      /^The log is damaged after event 15\. At byte \d+, a frame runs into the sound frames after it\.$/,
    ),
  })
  await expect(ctx.agents.open('s')).rejects.toMatchObject({
    code: 'SESSION_CORRUPT',
    message: expect.stringContaining('reins sessions fork s'),
  })
  await expect(persistence.append('s', [])).rejects.toMatchObject({ code: 'SESSION_CORRUPT' })

  const { agent } = await ctx.agents.open((await ctx.sessionTransfer.continueInCopy('s')).id)
  expect(agent.session.deriveMessages()).toEqual(view.session.deriveMessages())
  expect(await send('Go on.', agent)).toEqual({ kind: 'completed' })
  expect(readFileSync(path)).toEqual(Buffer.concat(frames))
})

test('the whole lines of a large torn frame are kept, and its bytes are saved beside the log', async () => {
  const { persistence, root } = await setUp()
  const noise = (seq: number) =>
    Array.from({ length: 16 }, (_, at) => createHash('sha256').update(`${seq}.${at}`).digest('hex')).join('')
  const events = Array.from({ length: 400 }, (_, seq) => ({
    type: 'feedback/record',
    seq,
    time: 1,
    data: { text: noise(seq) },
  }))
  const tail = frame(events.map(event => `${JSON.stringify(event)}\n`).join('')).subarray(0, -9000)
  const path = plant(root, 's', Buffer.concat([frame(headerLine(headerOf('s'))), tail]))
  const kept = (await persistence.load('s')).events
  expect(kept.length).toBeGreaterThan(300)
  expect(kept).toEqual(events.slice(0, kept.length))
  expect(savedTails(path)).toEqual([tail])
  const repaired = await persistence.inspectFile(path)
  expect([repaired.session.events, repaired.tornBytes]).toEqual([kept, undefined])
})

test('zeros that a power cut left at the end are a torn tail', async () => {
  const { persistence, root, logged } = await setUp()
  const path = plant(root, 's', Buffer.concat([...sampleFrames('s', 1), Buffer.alloc(4096)]))
  expect((await persistence.load('s')).events).toHaveLength(13)
  expect(savedTails(path)).toEqual([Buffer.alloc(4096)])
  expect(logged.join()).toContain('4096 bytes are saved beside the log')
})

test('in a plain log a bad line is torn only at the very end', async () => {
  const { persistence, root } = await setUp()
  const [header, ...batches] = sampleFrames('s', 1, 'none')
  plant(root, 's', Buffer.concat([header, batches[0], Buffer.from('{"type":\n')]), 'none')
  expect(await persistence.inspect('s')).toEqual(expect.objectContaining({ tornBytes: 9 }))
  plant(root, 's', Buffer.concat([header, batches[0], Buffer.from('{"type":\n'), batches[1]]), 'none')
  expect((await persistence.inspect('s')).damage?.message).toBe('The log is damaged after event 2. A line is not JSON.')
})

test('an event of an unknown type is named, and what comes before it opens; an ignorable one changes nothing', async () => {
  const { persistence, root } = await setUp()
  const log = (id: string, more: object) =>
    plant(
      root,
      id,
      Buffer.concat([
        ...sampleFrames(id, 1),
        frame(`${JSON.stringify({ type: 'future/thing', seq: 13, time: 1, data: {}, ...more })}\n`),
      ]),
    )
  log('required', {})
  log('optional', { ignorable: true })
  const { damage, session } = await persistence.inspect('required')
  expect(damage).toEqual({ kind: 'unsupported', message: expect.stringContaining('"future/thing"') })
  expect(session.deriveMessages()).toHaveLength(3)
  await expect(persistence.prepare('required')).rejects.toMatchObject({ code: 'SESSION_FORMAT_UNSUPPORTED' })
  expect((await persistence.load('optional')).events).toHaveLength(14)
})

test('bad headers hide no other session, and the events behind one can still be read and copied', async () => {
  const { persistence, root, ctx, workspace } = await setUp()
  const broken = sampleFrames('broken', 1)
  broken[0][20] ^= 1
  plant(root, 'broken', Buffer.concat(broken))
  plant(root, 'good', Buffer.concat(sampleFrames('good', 1)))
  plant(root, 'moved', Buffer.concat(sampleFrames('good', 1)))
  plant(root, 'newer', frame('{"type":"session","version":4,"id":"newer"}\n'))
  plant(root, 'junk', 'not a log')
  plant(root, 'empty', '')
  writeFileSync(join(root, 'stray.txt'), '')
  const listed = Object.fromEntries(
    (await persistence.listSnapshots()).map(({ header, damage }) => [header.id, damage?.kind ?? 'ok']),
  )
  expect(listed).toEqual({ good: 'ok', broken: 'corrupt', moved: 'corrupt', junk: 'corrupt', newer: 'unsupported' })
  expect((await persistence.inspect('newer')).damage?.message).toContain('format 4')
  expect((await persistence.inspect('broken')).session.length).toBe(13)
  expect(await ctx.sessionTransfer.continueInCopy('broken')).toMatchObject({ cwd: workspace, seedLength: 13 })
  await expect(ctx.sessionTransfer.continueInCopy('junk')).rejects.toThrow('nothing in it to copy')
})

test('a log with a sibling in a newer format is read but never appended to', async () => {
  const { persistence, root, ctx, send } = await setUp()
  const path = plant(root, 's', Buffer.concat(sampleFrames('s', 1)))
  const handle = await ctx.agents.open('s')
  writeFileSync(join(dirname(path), 'session.v3.jsonl.zstd'), 'newer')
  await expect(send('Go on.', handle.agent)).rejects.toMatchObject({ code: 'SESSION_FORMAT_UNSUPPORTED' })
  await handle.dispose()
  expect((await persistence.inspect('s')).damage?.message).toContain('session.v3.jsonl.zstd')
  await expect(persistence.prepare('s')).rejects.toMatchObject({ code: 'SESSION_FORMAT_UNSUPPORTED' })
  expect(readFileSync(path)).toEqual(Buffer.concat(sampleFrames('s', 1)))
})

test('a database of a newer version is refused by name, left untouched, and hides no other session', async () => {
  const { persistence, root, ctx, scratch, logged } = await setUp()
  plant(root, 'good', Buffer.concat(sampleFrames('good', 1)))
  const path = join(scratch.home, 'sessions.sqlite')
  const db = await ctx.storage.openDatabase(path, { name: 'other', version: 17, tables: 'CREATE TABLE other (a)' })
  db.close()
  const bytes = readFileSync(path)
  ctx.on('session-persistence/roots', roots => void roots.add(path))
  expect(await persistence.list()).toEqual([headerOf('good')])
  expect(logged.join()).toContain('session schema version 17')
  const writer = (await bootApp({ scratch, patches: BACKENDS.sqlite })).ctx.sessionPersistence
  await expect(writer.create(headerOf('new'))).rejects.toMatchObject({ code: 'STORAGE_VERSION_UNSUPPORTED' })
  expect(readFileSync(path)).toEqual(bytes)
})

test('a plain log saved with a byte order mark, CRLF and blank lines reads like a clean one', async () => {
  const { persistence, root } = await setUp()
  plant(
    root,
    's',
    `\uFEFF${headerLine(headerOf('s'))}${sampleBatches(1).join('\n \t\n')}`.replaceAll('\n', '\r\n'),
    'none',
  )
  expect((await persistence.load('s')).events).toEqual(sampleEntries(1).flatMap(expandEntry))
})

test('old shapes are upgraded on reading and left as they are on disk', async () => {
  const { persistence, root } = await setUp()
  const content = [{ type: 'text', text: 'x' }]
  const at = { turn: 1, step: 1 }
  const append = { surfaceOp: 'append' }
  const old: [string, object, object?][] = [
    ['turn/start', { turn: 1, trigger: { kind: 'message' } }],
    ['user/message', { content, source: { kind: 'user' } }, append],
    ['steering/message', { turn: 1, content, source: { kind: 'user' } }, append],
    [
      'assistant/message',
      { ...at, content, provenance: { provider: 'p', model: 'm' } },
      { ...append, sourceEventSeqs: [[0, 2]] },
    ],
    ['tool/result', { ...at, callId: 'c', content, isError: false }, append],
    [
      'tool/result',
      { ...at, callId: 'c', content: [], isError: false },
      { surfaceOp: { op: 'replace', start: 4, end: 4 }, sourceEventSeqs: [4] },
    ],
    ['turn/end', { turn: 1, reason: { kind: 'error', step: 1, message: 'No.' } }],
    ['turn/end', { turn: 2, reason: { kind: 'aborted' } }],
    ['turn/end', { turn: 3, reason: { kind: 'disposed' } }],
  ]
  const text = old
    .map(([type, data, more], seq) => `${JSON.stringify({ type, seq, time: 1, data, ...more })}\n`)
    .join('')
  plant(root, 's', headerLine(headerOf('s')) + text, 'none')
  const session = await persistence.prepare('s')
  expect(session.deriveMessages().map(({ id, role }) => `${id} ${role}`)).toEqual(
    ['1 user', '2 user', '3 assistant', '4 user'].map(end => `legacy-message:s:${end}`),
  )
  expect(session.eventAt(0)?.data).toEqual({ turn: 1 })
  expect(session.last('assistant/message')?.sourceEventSeqs).toEqual([0, 1, 2])
  expect(session.ofType('turn/end').map(({ data }) => data.reason)).toEqual([
    { kind: 'error', error: { message: 'No.', code: 'UNKNOWN' } },
    { kind: 'aborted', reason: { kind: 'legacy' } },
    { kind: 'aborted', reason: { kind: 'disposed' } },
  ])
  expect(parseLines((await persistence.readRaw('s'))!.content).slice(1)).toEqual(parseLines(text))
})

test('the five sessions read last are kept, and one whose file was replaced is read again', async () => {
  const { persistence, root } = await setUp()
  const ids = [...'abcdef']
  for (const id of ids) plant(root, id, Buffer.concat(sampleFrames(id, 2)))
  const read = async (id: string) => (await persistence.inspect(id)).session
  const first = []
  for (const id of ids) first.push(await read(id))
  expect(await read('b')).toBe(first[1])
  expect(await read('a')).not.toBe(first[0])
  plant(root, 'f', Buffer.concat(sampleFrames('f', 1)))
  expect((await read('f')).length).toBe(13)
})

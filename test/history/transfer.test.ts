import { createHash } from 'node:crypto'
import { readFileSync, statSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { marked } from 'marked'
import { expect, test } from 'vitest'
import { entryLine, headerLine } from '../../src/storage/service.ts'
import { bootApp, headerOf, plant, sampleFrames } from '../storage/support.ts'
import { calls, FOREVER, says } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'

test('a running session forks up to its last finished turn, or at an earlier one, and never inside a turn', async () => {
  const app = await bootApp({ model: [says('One.'), says('Two.'), says('Three', { hold: FOREVER }), says('Other.')] })
  const { sessionTransfer: transfer, agents } = app.ctx
  await app.send('First.')
  await app.send('Second.')
  await app.start('Third.')
  await expect.poll(() => app.model.requests.length).toBe(3)
  const { agent } = await agents.open((await transfer.fork(app.session.id)).id)
  expect(agent.session.header).toMatchObject({ parentSession: app.session.id, cwd: app.workspace })
  await app.send('Instead.', agent)
  expect(app.model.bodies[3].match(/First\.|Second\.|Third\.|Instead\./g)).toEqual(['First.', 'Second.', 'Instead.'])

  const { seq } = app.session.ofType('turn/end')[0]
  expect(await transfer.fork(app.session.id, seq)).toMatchObject({ seedLength: seq + 1 })
  await expect(transfer.fork(app.session.id, seq - 1)).rejects.toMatchObject({ code: 'OPEN_TURN' })
  await expect(transfer.fork(app.session.id, 1e6)).rejects.toMatchObject({ code: 'INVALID_BOUNDARY' })
})

test('in a Markdown export, fences and headings in prompts, results and cut-off replies stay where they belong', async () => {
  const app = await bootApp({
    files: { 'a.md': '```\n# In a file\n' },
    model: [calls('read', { file_path: 'a.md' }), says('Look:\n```js\nlet a', { finish: 'length' }), says('Fine.')],
  })
  await app.send('Read it.\n```\n# In a prompt')
  await app.send('Thanks.')
  await app.ctx.sessionTitle.rename(app.session, '<b>*Notes*</b>')
  const tokens = marked.lexer(await app.ctx.sessionTransfer.export(app.session.id, 'markdown'))
  expect(tokens.flatMap(token => (token.type === 'heading' ? marked.parseInline(token.text) : []))).toEqual([
    '&lt;b&gt;*Notes*&lt;/b&gt;',
    'You',
    'Reins',
    'You',
    'Reins',
  ])
  expect(tokens.flatMap(token => (token.type === 'code' ? token.text : []))).toEqual([
    '{"file_path":"a.md"}',
    expect.stringContaining('# In a file'),
    'let a',
  ])
})

test('an import copies what it can, names what it skips, brings no permissions, and changes nothing at the source', async () => {
  const { ctx, scratch } = await bootApp()
  const home = join(scratch.userHome, '.dsh')
  const root = join(home, 'sessions')
  const hex = createHash('sha256').update('pixels').digest('hex')
  const image = {
    type: 'image',
    attachment: { attachmentId: `sha256:${hex}`, mediaType: 'image/png', bytes: 6, width: 1, height: 1 },
  }
  const events = [
    { type: 'permission/preset', data: { preset: 'danger-full-access' } },
    { type: 'sandbox/mode', data: { mode: 'danger-full-access' } },
    { type: 'approval/policy', data: { policy: 'never' } },
    {
      type: 'user/message',
      data: { id: 'm', role: 'user', content: [image], source: { kind: 'user' } },
      surfaceOp: 'append',
    },
  ].map((event, seq) => entryLine({ ...event, seq, time: 1 } as never))
  utimesSync(plant(root, 'trusting', headerLine(headerOf('trusting')) + events.join(''), 'none'), 5, 5)
  const torn = Buffer.concat(sampleFrames('torn', 1)).subarray(0, -20)
  const tornPath = plant(root, 'torn', torn)
  plant(root, 'stale', Buffer.concat(sampleFrames('stale', 1)))
  writeFiles(home, {
    [`attachments/v1/objects/${hex.slice(0, 2)}/${hex}`]: 'pixels',
    'sessions/--project--/stale/session.v3.jsonl': '{"version":3}\n',
    'sessions/--project--/newer/session.v4.jsonl': '{"version":4}\n',
  })

  const outcome = async () =>
    Object.fromEntries(
      (await ctx.sessionTransfer.import()).map(({ id, status, note }) => [
        id,
        note ? `${status}: ${/format \d|unfinished/.exec(note)}` : status,
      ]),
    )
  const skipped = { stale: 'skipped: format 3', newer: 'skipped: format 4' }
  expect(await outcome()).toEqual({ trusting: 'imported', torn: 'imported: unfinished', ...skipped })
  expect(await outcome()).toEqual({ trusting: 'present', torn: 'present', ...skipped })
  expect((await ctx.sessionPersistence.readRaw('trusting'))?.content).not.toMatch(/danger|never/)
  expect(statSync(ctx.sessionPersistence.locate(headerOf('trusting'))!.path).mtimeMs).toBe(5000)
  expect(String(await ctx.attachments.readImage(image.attachment))).toBe('pixels')
  expect(readFileSync(tornPath)).toEqual(torn)
})

test.each(['sessions', 'sessions/--project--/seen/session.jsonl'])(
  'images come along from a dsh home of which only %s is named, and a missing one is reported',
  async part => {
    const { ctx, scratch } = await bootApp()
    const home = join(scratch.dir, 'dsh')
    const [hex, lost] = ['pixels', 'lost'].map(bytes => createHash('sha256').update(bytes).digest('hex'))
    const content = [hex, lost].map(hash => ({
      type: 'image',
      attachment: { attachmentId: `sha256:${hash}`, mediaType: 'image/png', bytes: 6, width: 1, height: 1 },
    }))
    const event = {
      type: 'user/message',
      seq: 0,
      time: 1,
      data: { id: 'm', role: 'user', content, source: { kind: 'user' } },
      surfaceOp: 'append',
    }
    writeFiles(home, {
      [`attachments/v1/objects/${hex.slice(0, 2)}/${hex}`]: 'pixels',
      'sessions/--project--/seen/session.jsonl': headerLine(headerOf('seen')) + entryLine(event as never),
    })
    expect(await ctx.sessionTransfer.import(join(home, part))).toMatchObject([
      { status: 'imported', note: '1 of its images could not be found.' },
    ])
    expect(String(await ctx.attachments.readImage(content[0].attachment))).toBe('pixels')
  },
)

test.each([
  ['its last line break', -1, undefined],
  ['the end of its last line', -5, expect.stringContaining('unfinished')],
])('a file that lacks %s is imported', async (_, end, note) => {
  const { ctx, scratch } = await bootApp()
  writeFiles(scratch.dir, { 'export.jsonl': Buffer.concat(sampleFrames('a', 1, 'none')).subarray(0, end) })
  expect((await ctx.sessionTransfer.import(join(scratch.dir, 'export.jsonl')))[0].note).toEqual(note)
  const { session } = await ctx.sessionPersistence.inspect('a')
  expect([session.length, session.last('turn/end')?.data.reason.kind]).toEqual([13, note ? 'interrupted' : 'completed'])
})

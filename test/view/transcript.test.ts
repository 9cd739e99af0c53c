import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { attachmentBlock } from '../../src/context/mentions/service.ts'
import { textOf, userMessage } from '../../src/session/messages.ts'
import { expandEntry } from '../../src/session/entries.ts'
import { Session } from '../../src/session/session.ts'
import { parseRequest } from '../../src/view/requests.ts'
import { listEvents, timelineOf } from '../../src/view/trajectory.ts'
import { OUTPUT_CHARS, withAppended } from '../../src/view/transcript/items.ts'
import { Transcript } from '../../src/view/transcript/transcript.ts'
import { bootApp, calls, fails, FOREVER, says } from '../support/app.ts'

const shown = items => items.filter(({ kind }) => kind !== 'gone')
const WORK = [
  says('Let me look first.', {
    reasoning: 'Read it then edit it.',
    calls: [
      ['read', { file_path: 'a.ts' }],
      ['use_tool', { name: 'glob', arguments: { pattern: '*.ts' } }],
    ],
  }),
  calls('edit', { file_path: 'a.ts', old_string: 'three', new_string: 'THREE\nfour' }),
  calls('nothing', '{"broken'),
  says('All done now.'),
]
async function worked(more = []) {
  const app = await bootApp({ files: { 'a.ts': 'one\ntwo\nthree\n' }, model: [...WORK, ...more] })
  await app.send('Fix it.')
  return app
}

test('with nothing replaced, the rows say what the derived messages say', async () => {
  const { session } = await worked()
  const derived = session.deriveMessages()
  const results = new Map(
    derived.flatMap(({ content: [block] }) =>
      block.type === 'tool-result' ? [[block.toolCallId, textOf(block.content)]] : [],
    ),
  )
  const said = derived.flatMap(({ role, source, content }) =>
    source.kind === 'tool' || source.form === 'snapshot'
      ? []
      : role === 'user'
        ? textOf(content)
        : content.map(block => block.text ?? results.get(block.id)),
  )
  const rows = new Transcript(session).items.filter(({ kind }) => kind !== 'turn-end').toSorted((a, b) => a.seq - b.seq)
  expect(rows.map(({ text }) => text)).toEqual(said)
  expect(rows.filter(({ kind }) => kind === 'tool').map(({ name, status }) => `${name} ${status}`)).toEqual([
    'read done',
    'glob done',
    'edit done',
    'nothing failed',
  ])
})

test('a page that takes changes in any batches ends up as one that is opened afresh', async () => {
  const app = await worked([fails(503, 'Busy', { 'retry-after': '0.001' }), says('Second answer here.')])
  await app.send('Again.')
  const events = app.session.entries.flatMap(expandEntry)
  const whole = shown(new Transcript(app.session).page(0, Infinity).items)
  expect(whole.map(({ kind }) => kind)).toContain('retry')
  await fc.assert(
    fc.property(fc.iterator(fc.integer({ min: 1, max: 12 }), { minLength: Infinity }), sizes => {
      const session = new Session(app.session.header)
      const transcript = new Transcript(session)
      const page = []
      while (session.length < events.length) {
        session.adopt(events.slice(session.length, session.length + sizes.next().value))
        for (const change of transcript.takeChanges()) {
          expect(change.at).toBeLessThanOrEqual(page.length)
          page[change.at] = 'item' in change ? change.item : withAppended(page[change.at], change.append)
        }
      }
      const unpriced = rows => rows.map(({ usage: _usage, ...row }) => row)
      expect(unpriced(shown(page))).toEqual(unpriced(whole))
    }),
    { seed: 7, numRuns: 40 },
  )
})

test('a delta is posted as its own text, and a reply that is stopped stays', async () => {
  const app = await worked([says('Half ', { hold: FOREVER })])
  const transcript = new Transcript(app.session)
  await app.start('Go on.')
  await expect
    .poll(() => transcript.takeChanges() && transcript.items.at(-1))
    .toMatchObject({ kind: 'text', text: 'Half ', live: true })
  app.session.appendChunks(app.session.position, [{ type: 'text-delta', index: 0, text: 'more' }])
  expect(transcript.takeChanges()).toEqual([{ at: transcript.items.length - 1, append: 'more' }])
  app.agent.cancel({ kind: 'user' })
  await app.agent.whenIdle()
  transcript.takeChanges()
  expect(transcript.items.slice(-2)).toMatchObject([
    { kind: 'text', live: false },
    { kind: 'turn-end', reason: { kind: 'aborted' } },
  ])
})

test('an edit shows its lines where they are in the file, and a search hit leads to its row', async () => {
  const { session } = await worked()
  const transcript = new Transcript(session)
  const at = transcript.items.findIndex(({ name }) => name === 'edit')
  expect(transcript.indexOfSeq(session.ofType('tool/result')[2].seq)).toBe(at)
  const [
    {
      diffs: [diff],
    },
  ] = transcript.page(at, 1).items
  expect(diff).toMatchObject({ path: 'a.ts', added: 2, removed: 1 })
  expect(diff.lines.map(({ line, sign, text }) => `${line}${sign}${text}`)).toEqual([
    '1 one',
    '2 two',
    '3-three',
    '3+THREE',
    '4+four',
  ])
})

test('a prompt shows while its step is being prepared, and its attachments are logged apart from its words', async () => {
  const app = await bootApp({ model: [says('Seen.')] })
  await app.ctx.plugin(await import('../../src/context/mentions/plugin.ts'))
  let early
  app.ctx.on('agent/pre-step', (_event, next) => {
    early ??= new Transcript(app.session).items
    return next()
  })
  const label = 'my "odd" file.ts:3'
  await app.ctx.sessions.write(app.session, () =>
    app.agent.followup(userMessage([{ type: 'text', text: 'Look.' }, attachmentBlock(label, 'const a = 1')])),
  )
  await app.agent.whenIdle()
  expect(early).toMatchObject([{ kind: 'prompt', text: 'Look.', attachments: [label], entered: false }])
  expect(new Transcript(app.session).items.filter(({ kind }) => kind === 'prompt')).toMatchObject([
    { text: 'Look.', attachments: [label], entered: true },
  ])
  expect(
    app
      .events('user/message')
      .filter(({ source }) => source.kind === 'user')
      .map(({ content }) => textOf(content)),
  ).toEqual(['Look.'])
  expect(app.model.bodies[0]).toContain('const a = 1')
})

test('live output is kept to a bound, however much a command prints', async () => {
  const app = await bootApp({ model: [calls('noisy', {}), says('Done.')] })
  const transcript = new Transcript(app.session)
  let changes
  app.ctx.tools.register({
    name: 'noisy',
    description: 'Prints.',
    parameters: { type: 'object' },
    execute: (_args, { callId }) => {
      transcript.takeChanges()
      for (let line = 0; line < 500; line++) transcript.progress(callId, `${'x'.repeat(1000)} ${line}\n`)
      changes = transcript.takeChanges()
      return 'ok'
    },
  })
  await app.send('Run.')
  expect(changes).toMatchObject([{ item: { text: expect.stringMatching(/ 499\n$/), clipped: true } }])
  expect(changes[0].item.text.length).toBe(OUTPUT_CHARS)
})

test('the trajectory has every step and call, and filters events by all the words', async () => {
  const { session } = await worked()
  const [turn] = timelineOf(session)
  expect(turn).toMatchObject({ prompt: 'Fix it.', outcome: 'completed' })
  expect(turn.steps.map(step => step.calls.map(({ name, failed }) => name + (failed ? '!' : '')))).toEqual([
    ['read', 'glob'],
    ['edit'],
    ['nothing!'],
    [],
  ])
  expect(listEvents(session, 'TOOL/CALL a.ts', 0).lines.map(({ seq }) => session.eventAt(seq).data.name)).toEqual([
    'read',
    'edit',
  ])
})

test('the host takes only well-formed requests from a page', () => {
  expect(parseRequest({ id: 1, method: 'act', params: { action: 'stop', extra: 1 } })).toEqual({
    id: 1,
    method: 'act',
    params: { action: 'stop' },
  })
  for (const bad of [
    null,
    'send',
    { id: 1, method: 'constructor', params: {} },
    { id: 1, method: 'act', params: { action: 'workbench.action.quit' } },
    { id: 1, method: 'page', params: { from: -1, count: 1 } },
  ]) {
    expect(parseRequest(bad)).toBeUndefined()
  }
})

test('a retry that is stopped while it waits does not count as made', async () => {
  const app = await bootApp({ model: [fails(500, 'Down'), fails(429, 'Slow down', { 'retry-after': '100' })] })
  const ended = app.send('Try.')
  await expect.poll(() => app.session.ofType('llm/retry')).toHaveLength(2)
  app.agent.cancel({ kind: 'user' })
  await ended
  expect(new Transcript(app.session).items.filter(({ kind }) => kind === 'retry')).toMatchObject([
    { retry: 1, waiting: false },
  ])
})

test.each([
  ['empty', says(''), 1500],
  ['refused', fails(401, 'Bad key.'), 1500],
  ['no shorter', says('A summary. '.repeat(3000)), 1],
])(
  'at the context limit, a summary that is %s is reported once, by the turn or by /compact',
  async (_, summary, length) => {
    const app = await bootApp({ model: [says('A long reply. '.repeat(length)), says('Noted.')] })
    for (const prompt of ['Explain.', 'Go on.']) await app.send(prompt)
    app.model.onSideRequest = () => summary
    app.model.play(() => fails(400, "This model's maximum context length is 128000 tokens."))
    await app.send('And then?')
    expect(app.session.last('compaction/end').data.error).toBeDefined()
    await app.ctx.commands.execute(app.agent, '/compact')
    const items = shown(new Transcript(app.session).items).filter(({ kind }) => kind !== 'context' && kind !== 'retry')
    expect(items.slice(-3)).toMatchObject([
      { kind: 'prompt' },
      { kind: 'turn-end', reason: { kind: 'error' } },
      { kind: 'command' },
    ])
  },
)

test('a failed compaction keeps its row when nothing else tells of it', () => {
  const after = reason => {
    const session = new Session({ version: 0, id: 's', createdAt: 0 })
    session.append('turn/start', { turn: 1 })
    for (const compactionId of ['a', 'b']) {
      session.append('compaction/start', { compactionId, turn: 1 })
      session.append('compaction/end', { compactionId, turn: 1, error: 'Bad key.' })
    }
    session.append('turn/end', { turn: 1, reason })
    return shown(new Transcript(session).items).map(({ kind }) => kind)
  }
  expect(after({ kind: 'completed' })).toEqual(['compaction', 'turn-end'])
  expect(after({ kind: 'error', error: { code: 'SERVER', message: 'Down.' } })).toEqual(['compaction', 'turn-end'])
  expect(after({ kind: 'error', error: { code: 'AUTH', message: 'Bad key.' } })).toEqual(['turn-end'])
})

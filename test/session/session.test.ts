import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ReplyAssembler } from '../../src/session/assembler.ts'
import { BASELINE_EVENT_TYPES } from '../../src/session/events.ts'
import { forkOptions } from '../../src/session/fork.ts'
import { textOf, userMessage } from '../../src/session/messages.ts'
import { expandEntry } from '../../src/session/entries.ts'
import { Session } from '../../src/session/session.ts'
import { bootApp, says } from '../support/app.ts'

const HEADER = { version: 0, id: 's', createdAt: 1 } as const
const AT = { turn: 1, step: 1 }
const APPEND = { surfaceOp: 'append' } as const
const say = (session, text) => session.append('user/message', userMessage(text), APPEND)
const reply = content => ({
  ...AT,
  message: { id: 'a', role: 'assistant', content, source: { kind: 'model', provider: 'p', model: 'm' } },
})
const result = (text, more = {}) => ({
  ...AT,
  ...more,
  message: {
    id: 'r',
    role: 'user',
    source: { kind: 'tool', callId: 'c' },
    content: [{ type: 'tool-result', toolCallId: 'c', content: [{ type: 'text', text }] }],
  },
})
const CALL = { type: 'tool-call', id: 'c', name: 't', arguments: '{}' }

function inStep() {
  const session = new Session(HEADER)
  session.append('turn/start', { turn: 1 })
  session.append('step/start', AT)
  return session
}

describe('append', () => {
  const cycle = { self: {} }
  cycle.self = cycle
  test.each([
    ['a BigInt', 1n],
    ['a function', () => 1],
    ['a symbol', Symbol('x')],
    ['undefined', undefined],
    ['-0', -0],
    ['NaN', NaN],
    ['Infinity', Infinity],
    ['a cycle', cycle],
    ['a sparse array', new Array(2)],
    ['a Map', new Map()],
    ['a Set', new Set()],
    ['a Date', new Date()],
    ['an instance', new (class Thing {})()],
    ['a symbol key', { [Symbol('k')]: 1 }],
  ])('refuses %s and leaves the log as it was', (_name, value) => {
    const session = new Session(HEADER)
    expect(() => session.append('test/note', { value })).toThrow(/plain JSON/)
    expect(session.length).toBe(0)
  })

  test('keeps any JSON as a deep-frozen copy', async () => {
    await fc.assert(
      fc.property(fc.json(), json => {
        const value = JSON.parse(json)
        const { data } = new Session(HEADER).append('test/note', { value })
        const isFrozen = item =>
          typeof item !== 'object' || item === null || (Object.isFrozen(item) && Object.values(item).every(isFrozen))
        expect(JSON.stringify(data.value)).toBe(JSON.stringify(value))
        expect(isFrozen(data)).toBe(true)
        if (typeof value === 'object' && value) expect(Object.isFrozen(value)).toBe(false)
      }),
      { examples: [['{"__proto__":{"a":1}}']] },
    )
  })

  test("marks a plugin's own event ignorable, and none of the 44 that every reader knows", () => {
    const session = new Session(HEADER)
    expect(BASELINE_EVENT_TYPES.size).toBe(44)
    expect(session.append('test/note', {}).ignorable).toBe(true)
    expect(session.append('plan/mode', { active: true })).not.toHaveProperty('ignorable')
  })

  test('`events` stays the same array until an append, and one handed out never grows', () => {
    const session = inStep()
    const { events } = session
    expect(session.events).toBe(events)
    say(session, 'x')
    expect([events.length, session.events.length, Object.isFrozen(events)]).toEqual([2, 3, true])
  })

  test.each([
    ['a message with no surfaceOp', s => s.append('user/message', userMessage('x'))],
    ['a surfaceOp on another type', s => s.append('plan/mode', { active: true }, APPEND)],
    ['a source from the future', s => s.append('user/message', userMessage('x'), { ...APPEND, sourceEventSeqs: [9] })],
    ['a source named twice', s => s.append('user/message', userMessage('x'), { ...APPEND, sourceEventSeqs: [1, 1] })],
    ['empty sources on a prompt', s => s.append('user/message', userMessage('x'), { ...APPEND, sourceEventSeqs: [] })],
    ['a nested turn', s => s.append('turn/start', { turn: 2 })],
    ['a nested step', s => s.append('step/start', { turn: 1, step: 2 })],
    ['ending a turn inside a step', s => s.append('turn/end', { turn: 1, reason: { kind: 'completed' } })],
    [
      'a chunk of another step',
      s => s.appendChunks({ turn: 1, step: 2 }, [{ type: 'text-delta', index: 0, text: 'x' }]),
    ],
    ['a call that no block asked for', s => s.append('tool/call', { ...AT, callId: 'c', name: 't', arguments: '' })],
    ['a result with no call', s => s.append('tool/result', result('x'), APPEND)],
    ['a decision on no approval', s => s.append('approval/decided', { id: 'x', outcome: 'rejected' })],
    ['a splice past the end', s => s.append('agent/inbox/spliced', { target: 'next-turn', start: 1, inserted: [] })],
    [
      'a header whose default is not in its config',
      s =>
        s.append('request/header', {
          reason: 'initial',
          header: { config: { provider: 'p', model: 'm' }, adapterDefaults: { maxTokens: true } },
        }),
    ],
  ])('refuses %s', (_name, change) => {
    const session = inStep()
    expect(() => change(session)).toThrow(/is invalid/)
    expect(session.length).toBe(2)
  })

  test('a step cannot end while a call has no result', () => {
    const session = inStep()
    session.append('assistant/message', reply([CALL]), APPEND)
    expect(() => session.append('step/end', AT)).toThrow(/has no result/)
  })

  test('a failing listener harms neither the append nor the next listener, and a listener cannot append', async () => {
    const app = await bootApp()
    const heard = []
    app.ctx.on('session/event', session => void session.append('test/note', {}))
    app.ctx.on('session/event', (_session, event) => void heard.push(event.type))
    app.session.append('feedback/record', { text: 'x' })
    expect(heard).toEqual(['feedback/record'])
    expect(app.logged.join()).toMatch(/listener cannot append/)
  })
})

test('runs of deltas unpack to exactly the chunks that were appended, however they arrive', async () => {
  const chunk = fc.oneof(
    fc.record({ type: fc.constantFrom('text-delta', 'reasoning-delta'), index: fc.nat(1), text: fc.string() }),
    fc.record(
      {
        type: fc.constant('tool-call-delta'),
        index: fc.nat(1),
        id: fc.constantFrom('a', 'b'),
        name: fc.constant('t'),
        argumentsDelta: fc.string(),
      },
      { requiredKeys: ['type', 'index', 'id', 'argumentsDelta'] },
    ),
    fc.constant({ type: 'text-delta', index: 0, text: 'x', extra: 1 }),
  )
  await fc.assert(
    fc.property(fc.array(fc.array(chunk)), fc.nat(), fc.nat(), (runs, a, b) => {
      const session = inStep()
      for (const run of runs) session.appendChunks(AT, run)
      expect(session.events.slice(2).map(event => event.data.chunk)).toEqual(runs.flat())
      expect(session.events.map(event => event.seq)).toEqual([...session.events.keys()])
      const [from, to] = [a % session.length, b % (session.length + 1)]
      expect(session.eventAt(from)).toEqual(session.events[from])
      expect(session.entriesFrom(from, to).flatMap(expandEntry)).toEqual(session.events.slice(from, to))
      const copy = new Session(HEADER)
      copy.adopt(JSON.parse(JSON.stringify(session.entries)))
      expect(copy.events).toEqual(session.events)
    }),
  )
})

test("blocks that interleave are assembled in order of first appearance, and a block's end overrides its deltas", () => {
  const assembler = new ReplyAssembler()
  for (const chunk of [
    { type: 'reasoning-delta', index: 7, text: 'a' },
    { type: 'text-delta', index: 2, text: 'draft' },
    { type: 'reasoning-delta', index: 7, text: 'b' },
    { type: 'block-end', index: 2, block: { type: 'text', text: 'final' } },
  ])
    assembler.push(chunk)
  expect(assembler.blocks()).toEqual([
    { type: 'reasoning', text: 'ab' },
    { type: 'text', text: 'final' },
  ])
})

describe('the surface', () => {
  test('follows any mix of appends and replacements, live and after a reload', async () => {
    await fc.assert(
      fc.property(fc.array(fc.option(fc.tuple(fc.nat(), fc.nat()), { freq: 2 })), steps => {
        const session = new Session(HEADER)
        const expected = []
        for (const span of steps) {
          const seq = session.length
          if (span && expected.length) {
            const [from, to] = span.map(at => at % expected.length).sort((a, b) => a - b)
            const sourceEventSeqs = expected.splice(from, to - from + 1, seq)
            session.append('user/message', userMessage(`${seq}`), {
              surfaceOp: { op: 'replace', start: sourceEventSeqs[0], end: sourceEventSeqs.at(-1) },
              sourceEventSeqs,
            })
          } else {
            expected.push(say(session, `${seq}`).seq)
          }
          expect(session.deriveMessages().map(message => Number(textOf(message.content)))).toEqual(expected)
        }
        expect(new Session(HEADER, JSON.parse(JSON.stringify(session.entries))).deriveMessages()).toEqual(
          session.deriveMessages(),
        )
      }),
    )
  })

  test('refuses a replacement that is backwards, off the surface, or does not cite its span', () => {
    const session = new Session(HEADER)
    for (const text of 'abc') say(session, text)
    const replace = (start, end, sourceEventSeqs) => () =>
      session.append('user/message', userMessage('x'), { surfaceOp: { op: 'replace', start, end }, sourceEventSeqs })
    expect(replace(2, 0, [0, 1, 2])).toThrow(/not a span/)
    expect(replace(0, 2, [0, 2])).toThrow(/every event/)
    replace(0, 1, [1, 0])()
    expect(replace(0, 2, [0, 1, 2])).toThrow(/not a span/)
    expect(session.surface.map(({ seq }) => seq)).toEqual([3, 2])
  })

  test('lets a tool result be replaced only in its content', () => {
    const session = inStep()
    session.append('assistant/message', reply([CALL]), APPEND)
    session.append('tool/call', { ...AT, callId: 'c', name: 't', arguments: '{}' })
    const { seq } = session.append('tool/result', result('long'), APPEND)
    const options = { surfaceOp: { op: 'replace', start: seq, end: seq }, sourceEventSeqs: [seq] }
    expect(() => session.append('tool/result', result('short', { meta: 1 }), options)).toThrow(/only change/)
    session.append('tool/result', result('short'), options)
    expect(textOf(session.deriveMessages()[1].content[0].content)).toBe('short')
  })

  test('derives a new array of the same frozen messages, without an empty reply', () => {
    const session = inStep()
    say(session, 'x')
    session.append('assistant/message', reply([]), { ...APPEND, sourceEventSeqs: [] })
    const [first, second] = [session.deriveMessages(), session.deriveMessages()]
    expect([first.length, session.surface.length, first === second, first[0] === second[0]]).toEqual([
      1,
      2,
      false,
      true,
    ])
  })
})

describe('seeds and forks', () => {
  test('a seed ends in exactly one marker, an empty one too', () => {
    const seeded = new Session(HEADER, [])
    expect(seeded.events.map(({ type }) => type)).toEqual(['session/end-seed'])
    expect(new Session(HEADER, seeded.entries).length).toBe(1)
    expect(new Session(HEADER).length).toBe(0)
  })

  test('a seed is checked like a stored log', () => {
    const event = { type: 'plan/mode', seq: 0, time: 1, data: {} }
    expect(() => new Session(HEADER, [{ ...event, seq: 1 }])).toThrow(/seq is 1/)
    expect(() => new Session(HEADER, [{ ...event, extra: 1 }])).toThrow(/envelope key/)
    expect(() => new Session(HEADER, [{ ...event, type: 'new/thing' }])).toThrow(/does not know/)
    expect(
      () =>
        new Session(HEADER, [{ ...event, type: 'turn/end', data: { turn: 1, reason: { kind: 'completed', why: 1 } } }]),
    ).toThrow(/no other keys/)
    expect(
      new Session(HEADER, [
        { ...event, type: 'turn/end', data: { turn: 1, reason: { kind: 'from-a-plugin', why: 1 } } },
      ]).firstLiveSeq,
    ).toBe(1)
    expect(() => new Session({ ...HEADER, version: 1 })).toThrow('session header version must be 0, got 1')
  })

  test('a fork copies whole turns, and goes on counting them with an empty inbox', async () => {
    const app = await bootApp({ model: [says('One.'), says('Two.'), says('Other.')] })
    await app.send('First')
    app.agent.inject(userMessage('Waiting'))
    const boundary = app.session.length - 1
    await app.send('Second')
    const { sessions, agents } = app.ctx
    const codeOf = (...args) => {
      try {
        return sessions.fork(...args)
      } catch (error) {
        return error.code
      }
    }
    expect([
      codeOf('nobody'),
      codeOf(new Session(app.session.header)),
      codeOf(app.session, 9999),
      codeOf(app.session, boundary + 4),
      codeOf(app.session, boundary, app.session.id),
    ]).toEqual(['SESSION_NOT_FOUND', 'SESSION_NOT_LIVE', 'INVALID_BOUNDARY', 'OPEN_TURN', 'SESSION_ALREADY_EXISTS'])
    expect(sessions.fork(app.session.id, boundary).header).toMatchObject({
      parentSession: app.session.id,
      seedLength: boundary + 1,
      cwd: app.workspace,
    })

    const { agent } = await agents.create(forkOptions(app.session, boundary))
    await app.send('Instead', agent)
    expect(agent.session.events.slice(0, boundary + 1)).toEqual(app.session.events.slice(0, boundary + 1))
    expect(agent.session.position.turn).toBe(2)
    expect(app.model.bodies[2]).not.toMatch(/Second|Waiting/)
  })
})

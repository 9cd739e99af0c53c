/** Properties of the codec and of repair. */
import { zstdDecompressSync } from 'node:zlib'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { expandEntry } from '../../src/session/entries.ts'
import { Session } from '../../src/session/session.ts'
import { encodeFrame, loadZstd } from '../../src/storage/jsonl/encode.ts'
import { decodeId, encodeId, projectFolder } from '../../src/storage/jsonl/paths.ts'
import { scanBytes, zstdFraming } from '../../src/storage/jsonl/scan.ts'
import { packed } from '../../src/storage/packing.ts'
import { closersOf } from '../../src/storage/reading/repair.ts'
import { headerOf } from './support.ts'

const SEEDED = { seed: 20, numRuns: 100 }
const anyText = fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map(code => String.fromCharCode(code)) })

test("frames read back as written, by our reader and by Node's", async () => {
  const framing = zstdFraming(await loadZstd())
  const batch = fc
    .tuple(anyText, fc.constantFrom(1, 1, 40, 5000))
    .map(([text, times]) => `${JSON.stringify(text.repeat(times))}\n`)
  await fc.assert(
    fc.property(fc.array(batch, { maxLength: 6 }), async texts => {
      const frames = await Promise.all(texts.map(encodeFrame))
      expect(frames.map(frame => zstdDecompressSync(frame).toString())).toEqual(texts)
      expect([...scanBytes(framing, Buffer.concat(frames), 0, 0).batches].join('')).toBe(texts.join(''))
    }),
    SEEDED,
  )
})

test('packing keeps every event, and leaves no short row and no two rows that could be one', async () => {
  const shape = fc.constantFrom(
    { type: 'text-delta', index: 0 },
    { type: 'text-delta', index: 1 },
    { type: 'reasoning-delta', index: 0 },
    { type: 'tool-call-delta', index: 0, id: 'a' },
    { type: 'tool-call-delta', index: 0, id: 'a', name: 'read' },
  )
  const run = fc.tuple(shape, fc.array(anyText, { minLength: 1, maxLength: 4 }), fc.integer({ min: -50, max: 50 }))
  await fc.assert(
    fc.property(fc.array(run, { maxLength: 20 }), runs => {
      let seq0 = 0
      const rows = runs.map(([{ type, ...rest }, pieces, time0]) => ({
        type: type.replace('delta', 'chunks'),
        seq0: (seq0 += pieces.length) - pieces.length,
        time0,
        data: {
          turn: 1,
          step: 1,
          ...rest,
          dt: pieces.slice(1).map(piece => piece.length - 2),
          [type === 'tool-call-delta' ? 'args' : 'texts']: pieces,
        },
      }))
      const stored = JSON.parse(JSON.stringify([...packed(rows)]))
      const session = new Session(headerOf('s'))
      session.adopt(stored)
      expect(session.events).toEqual(rows.flatMap(expandEntry))
      const keys = stored.map(({ type, data }) => data.dt && [type, data.index, data.name].join())
      expect(keys.filter((key, at) => key && (key === keys[at + 1] || stored[at].data.dt.length < 2))).toEqual([])
    }),
    SEEDED,
  )
})

test('any id is one safe folder name that gives the id back', async () => {
  await fc.assert(
    fc.property(fc.oneof(anyText, fc.constantFrom('.', '..', '~002E', '../x')), id => {
      expect(encodeId(id)).toMatch(/^(?!\.\.?$)[\w.~-]*$/)
      expect(decodeId(encodeId(id))).toBe(id)
    }),
    SEEDED,
  )
  expect(['/srv/my app', 'C:\\dev\\x', '/a/', '/', '/项目', undefined].map(projectFolder)).toEqual([
    '--srv-my~0020app--',
    '--C-dev-x--',
    '--a---',
    '--root--',
    '--~9879~76EE--',
    '_no-cwd',
  ])
})

/** A session of turns, each a list of steps, each making that many calls. */
function play(turns: number[][]) {
  const session = new Session(headerOf('s'))
  turns.forEach((steps, turnIndex) => {
    const turn = turnIndex + 1
    session.append('turn/start', { turn })
    steps.forEach((count, stepIndex) => {
      const at = { turn, step: stepIndex + 1 }
      const content = Array.from({ length: count }, (_, index) => ({
        type: 'tool-call' as const,
        id: `c${session.length}.${index}`,
        name: 'read',
        arguments: '{}',
      }))
      session.append('step/start', at)
      session.appendChunks(at, [
        { type: 'text-delta', index: 0, text: 'a' },
        { type: 'text-delta', index: 0, text: 'b' },
      ])
      session.append(
        'assistant/message',
        {
          ...at,
          message: {
            id: `m${session.length}`,
            role: 'assistant',
            content,
            source: { kind: 'model', provider: 'p', model: 'm' },
          },
        },
        { surfaceOp: 'append' },
      )
      for (const { id, name } of content) session.append('tool/call', { ...at, callId: id, name, arguments: '{}' })
      for (const { id } of content) {
        const message = {
          id: `r${id}`,
          role: 'user',
          source: { kind: 'tool', callId: id },
          content: [{ type: 'tool-result', toolCallId: id, content: [] }],
        } as const
        session.append('tool/result', { ...at, message }, { surfaceOp: 'append' })
      }
      session.append('step/end', at)
    })
    session.append('turn/end', { turn, reason: { kind: 'completed' } })
  })
  return session
}

test('wherever a log is cut, its closers obey the rules of a live append, answer every call truthfully, and need no second repair', async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.array(fc.nat(3), { maxLength: 3 }), { minLength: 1, maxLength: 3 }),
      fc.nat(),
      (turns, place) => {
        const whole = play(turns)
        const session = new Session(whole.header)
        session.adopt(whole.entriesFrom(0, place % (whole.length + 1)))
        const started = new Set(session.ofType('tool/call').map(({ data }) => data.callId))
        const lastTime = session.events.at(-1)?.time
        for (const { type, data, seq, time, ...surface } of closersOf(session)) {
          expect([seq, time]).toEqual([session.length, lastTime])
          if (type === 'tool/result')
            expect(data.error.code).toBe(
              started.has(data.message.source.callId) ? 'TOOL_OUTCOME_UNKNOWN' : 'TOOL_NOT_STARTED',
            )
          session.append(type, data, surface)
        }
        const blocks = session.deriveMessages().flatMap(({ content }) => content)
        expect(blocks.flatMap(block => (block.type === 'tool-result' ? block.toolCallId : []))).toEqual(
          blocks.flatMap(block => (block.type === 'tool-call' ? block.id : [])),
        )
        expect([session.position.turnOpen, closersOf(session)]).toEqual([false, []])
      },
    ),
    { ...SEEDED, numRuns: 300 },
  )
})

import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { afterAgentEdit, afterTyping, afterUndo, type PendingDiff } from '../../src/review/text/hunks.ts'
import { applyEdits, editsBetween } from '../../src/review/text/lines.ts'
import { merge } from '../../src/review/text/merge.ts'
import { splitLines } from '../../src/base/line-diff.ts'

const AGENT = [{ sessionId: 's', callId: 'c' }]
const RUNS = { seed: 4, numRuns: Number(process.env.REINS_PROPERTY_RUNS ?? 1000) }

const textOf = ({ lines }: PendingDiff) => lines.join('')
const open = (text: string): PendingDiff => ({ lines: splitLines(text), hunks: [] })
const agent = (state: PendingDiff, text: string) => afterAgentEdit(state, splitLines(text), AGENT)
const type = (state: PendingDiff, text: string) => afterTyping(state, splitLines(text))
const undoAll = (state: PendingDiff) => textOf(afterUndo(state, () => true))

// Few different lines, so that a diff has many ways to match them.
const texts = fc
  .array(fc.constantFrom('a\n', 'b\n', 'a b\n', 'a\r\n', '\n', '\r\n', '}\n', 'a', ' '), { maxLength: 10 })
  .map(parts => parts.join(''))
const splice = { at: fc.nat(), length: fc.nat(8) }
const agentEdit = fc.record({ kind: fc.constant('agent' as const), ...splice, text: texts })
const decision = <K extends string>(kind: K) => fc.record({ kind: fc.constant(kind), at: fc.nat() })
const typing = fc.record({
  kind: fc.constant('type' as const),
  ...splice,
  length: fc.nat(2),
  tail: fc.constantFrom('', '', '\n', ' '),
})

function spliced(text: string, { at, length }: { at: number; length: number }, inserted: string) {
  const from = at % (text.length + 1)
  return { text: text.slice(0, from) + inserted + text.slice(from + length), removed: text.slice(from, from + length) }
}

test('the edits between two texts turn one into the other', async () => {
  await fc.assert(
    fc.property(texts, texts, (a, b) => {
      expect(applyEdits(splitLines(a), editsBetween(splitLines(a), splitLines(b))).join('')).toBe(b)
    }),
    RUNS,
  )
})

test('a merge with one side unchanged gives the other', async () => {
  const refuse = () => {
    throw new Error('conflict')
  }
  await fc.assert(
    fc.property(texts.map(splitLines), texts.map(splitLines), (base, other) => {
      expect(merge(base, base, other, refuse)).toEqual(other)
      expect(merge(base, other, base, refuse)).toEqual(other)
    }),
    RUNS,
  )
})

test('after any agent edits and undos, Undo all gives the original text', async () => {
  await fc.assert(
    fc.property(
      texts,
      fc.array(fc.oneof(agentEdit, agentEdit, decision('undo')), { maxLength: 12 }),
      (original, steps) => {
        let state = open(original)
        for (const step of steps) {
          const chosen = state.hunks[step.at % state.hunks.length]
          state =
            step.kind === 'agent'
              ? agent(state, spliced(textOf(state), step, step.text).text)
              : afterUndo(state, hunk => hunk === chosen)
          expect(undoAll(state)).toBe(original)
        }
      },
    ),
    RUNS,
  )
})

test('no mix of agent edits, typing, Keep and Undo loses a typed character', async () => {
  const steps = fc.array(fc.oneof(agentEdit, typing, typing, decision('keep'), decision('undo')), { maxLength: 20 })
  await fc.assert(
    fc.property(texts, steps, (original, steps) => {
      // As in the product, typing is not recorded: it is whatever the text has that the last change or decision did not leave.
      let [anchor, text] = [open(original), original]
      // What was typed since the last agent edit must stay in sight. The rest may be in a pending removal, from which Undo brings it back.
      const [typed, fresh] = [new Set<string>(), new Set<string>()]
      steps.forEach((step, count) => {
        const state = type(anchor, text)
        if (step.kind === 'type') {
          const mark = String.fromCharCode(0x4e00 + count)
          const result = spliced(text, step, mark + step.tail)
          for (const chars of [typed, fresh]) {
            for (const char of result.removed) chars.delete(char)
            chars.add(mark)
          }
          text = result.text
        } else {
          const chosen = state.hunks[step.at % state.hunks.length]
          // To keep a removal is to agree to it.
          if (step.kind === 'keep') for (const char of chosen?.removed.join('') ?? '') typed.delete(char)
          if (step.kind === 'agent') fresh.clear()
          anchor =
            step.kind === 'agent'
              ? agent(state, spliced(text, step, step.text).text)
              : step.kind === 'undo'
                ? afterUndo(state, hunk => hunk === chosen)
                : { ...state, hunks: state.hunks.filter(hunk => hunk !== chosen) }
          for (const char of fresh) expect(textOf(anchor)).toContain(char)
          text = textOf(anchor)
        }
        const now = type(anchor, text)
        for (const { start, added } of now.hunks) expect(now.lines.slice(start, start + added.length)).toEqual(added)
        const undone = undoAll(now)
        for (const char of typed) expect(undone).toContain(char)
      })
    }),
    RUNS,
  )
})

test.each([
  ['typing elsewhere stays', 'a\nb\nc\n', 'a\nB\nc\n', 'mine\na\nB\nc!\n', 'mine\na\nb\nc!\n'],
  ['typing beside the changed word stays on the restored line', 'f(1)\n', 'f(2)\n', 'f(2) // why\n', 'f(1) // why\n'],
  [
    'a line retyped where the agent changed it stays, below the restored one',
    'n = 1\n',
    'n = 2\n',
    'n = 23\n',
    'n = 1\nn = 23\n',
  ],
  ['of added lines, only the edited one stays', 'a\n', 'a\nx\ny\nz\n', 'a\nx\n// y\nz\n', 'a\n// y\n'],
  ['a line typed between added ones stays', 'a\n', 'a\nx\nz\n', 'a\nx\nmine\nz\n', 'a\nmine\n'],
  [
    'a buffer that evens out line endings has not been typed in',
    'a\r\nb\nc\n',
    'a\r\nB\nc\n',
    'a\r\nB\r\nc\r\n',
    'a\r\nb\nc\r\n',
  ],
  ['a restored last line does not run into one typed after it', 'a\nb', 'a\n', 'a\nmine', 'a\nb\nmine'],
])('on Undo, %s', (_name, original, written, typed, expected) => {
  const state = type(agent(open(original), written), typed)
  expect(state.hunks).toHaveLength(1)
  expect(undoAll(state)).toBe(expected)
})

test('a change of whitespace alone is a hunk', () => {
  expect(agent(open('a\nb\n'), 'a \nb\r\n').hunks).toMatchObject([
    { added: ['a \n', 'b\r\n'], removed: ['a\n', 'b\n'] },
  ])
})

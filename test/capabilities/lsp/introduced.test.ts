import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { introduced } from '../../../src/capabilities/lsp/introduced.ts'
import type { Diagnostic } from '../../../src/capabilities/lsp/service.ts'

/** A checker for which every line that starts with `bad` is the same error. */
const check = (text: string): Diagnostic[] =>
  text
    .split('\n')
    .flatMap((row, line) =>
      row.startsWith('bad') ? { line, character: 0, severity: 'error', code: 'E1', message: 'Bad.' } : [],
    )
const newLines = (before: string, after: string) =>
  introduced(check(before), check(after), before, after).map(({ line }) => line)

test('an error is old when its line moved, was reworded, or was cut and pasted', () => {
  expect(newLines('bad\n', 'a\nb\nbad\n')).toEqual([])
  expect(newLines('a\nbad one\n', 'a\nbad two\n')).toEqual([])
  expect(newLines('bad\na\nb\nc\n', 'a\nb\nc\nbad\n')).toEqual([])
})

test('a warning that becomes an error is new, and a new warning is not reported', () => {
  const [error] = check('bad')
  expect(introduced([{ ...error, severity: 'warning' }], [error], 'bad', 'bad')).toEqual([error])
  expect(introduced([], [{ ...error, severity: 'warning' }], '', 'bad')).toEqual([])
})

test('among errors that all read alike, exactly the inserted ones are new', async () => {
  await fc.assert(
    fc.property(fc.array(fc.record({ bad: fc.boolean(), inserted: fc.boolean() })), rows => {
      const lines = rows.map(({ bad }, at) => `${bad ? 'bad' : 'good'} ${at}\n`)
      const expected = rows.flatMap(({ bad, inserted }, at) => (bad && inserted ? at : []))
      expect(newLines(lines.filter((_, at) => !rows[at].inserted).join(''), lines.join(''))).toEqual(expected)
    }),
    { seed: 7 },
  )
})

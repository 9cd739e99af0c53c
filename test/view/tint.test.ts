import { stripVTControlCharacters } from 'node:util'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { tinted } from '../../webview-ui/cards/tint.ts'

const NAMES = { 1: 'bold', 31: 'red', 32: 'green', 33: 'yellow', 36: 'cyan' }
const colours = (output: string) =>
  tinted(output)
    .split('\x1b[')
    .flatMap(part => {
      const [, code, text] = /^([1-9]\d*)m(.*)/.exec(part) ?? []
      return code ? `${NAMES[code]} ${text.trim()}` : []
    })

test.each([
  [
    'git diff',
    'diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n error: kept\n--- a comment\n+new\ndone\n- a list',
    [
      'bold diff --git a/a b/a',
      'bold --- a/a',
      'bold +++ b/a',
      'cyan @@ -1,2 +1,2 @@',
      'red --- a comment',
      'green +new',
    ],
  ],
  ['git diff --stat', ' a.js | 3 ++-', ['green ++', 'red -']],
  [
    'node --test',
    '✔ adds\n✖ ships\nℹ pass 1\nℹ fail 0\nnot ok 2 - ships\nok 1 - adds',
    ['green ✔', 'red ✖', 'green pass 1', 'red not ok', 'green ok'],
  ],
  [
    'pytest',
    'E   assert 1 == 2\nFAILED t.py::f - AssertionError: no\n== 1 failed, 2 passed, 3 skipped ==',
    [
      'red E   assert 1 == 2',
      'red FAILED',
      'red AssertionError:',
      'red 1 failed',
      'green 2 passed',
      'yellow 3 skipped',
    ],
  ],
  [
    'cargo',
    'error[E0308]: types\ntest a ... ok\ntest result: ok. 1 passed; 0 failed',
    ['red error[E0308]:', 'green ok', 'green ok', 'green 1 passed'],
  ],
  ['go test', 'ok  \tshop\t0.1s\n--- FAIL: TestShip', ['green ok', 'red FAIL']],
  [
    'gcc and tsc',
    'a.c:1:2: warning: unused\na.c:1:2: note: here\na.ts(1,2): error TS2322: no',
    ['yellow warning:', 'cyan note:', 'red error TS2322:'],
  ],
  ['prose', '- a list\n+ a sum, which is ok\nno error here, 0 errors', []],
])('the colours of %s', (_name, output, expected) => {
  expect(colours(output)).toEqual(expected)
})

test('only colours are added, and none where the program has its own', async () => {
  const piece = fc.oneof(
    fc.constantFrom('\n', '@@ -1', '+', '-', '--- ', '+++ ', ' | 3 ', 'error:', 'FAIL', '✓', '\r', 'E   '),
    fc.string(),
  )
  await fc.assert(
    fc.property(fc.array(piece), pieces => {
      expect(stripVTControlCharacters(tinted(pieces.join('')))).toBe(pieces.join(''))
    }),
    { seed: 7 },
  )
  expect(tinted('\x1b[35merror:\x1b[0m FAIL')).toBe('\x1b[35merror:\x1b[0m FAIL')
})

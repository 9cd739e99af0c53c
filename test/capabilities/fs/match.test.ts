import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { keepEndings, toLf } from '../../../src/capabilities/fs/endings.ts'
import { applySplices, splicesBetween } from '../../../src/capabilities/fs/splices.ts'
import { replaceIn } from '../../../src/capabilities/fs/match.ts'
import { lineHunks } from '../../../src/base/line-diff.ts'

const replace = (text: string, oldText: string, newText: string, all = false) =>
  replaceIn(text, { oldText, newText, all }).text
const SEEDED = { seed: 7, numRuns: 500 }

test.each([
  ['LF text in a CRLF file', 'a\r\nb\r\n', 'a\nb', 'a\nx\nb', 'a\r\nx\r\nb\r\n'],
  ['CRLF text in an LF file', 'a\nb\n', 'a\r\nb', 'a\r\nx\r\nb', 'a\nx\nb\n'],
  ['a match that starts at a line ending', 'a\r\nb\r\nc', '\nb', '', 'a\r\nc'],
  ['new lines after a last line with no ending', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  ['mixed endings', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'a\nB\nc\nnew\nd', 'a\r\nB\nc\r\nnew\r\nd\n'],
  ['bare CR endings', 'a\rb\r', 'a\nb', 'a\nx\nb', 'a\rx\rb\r'],
  ['a CR inside a line', 'a\rb\n', 'b', 'b\nc', 'a\rb\nc\n'],
  ['replacement patterns', 'x', 'x', "$$ $& $1 $'", "$$ $& $1 $'"],
  ['entities and escapes', "it's", "it's", 'it&apos;s\\n', 'it&apos;s\\n'],
  ['a final newline', 'a\nb\nc\n', 'b', 'B', 'a\nB\nc\n'],
  ['no final newline', 'a\nb\nc', 'b', 'B', 'a\nB\nc'],
  [
    'spaces for tabs',
    'f {\n\tif {\n\t\ta\n\t}\n}\n',
    '    if {\n        a\n    }',
    '    if {\n        if {\n            b\n        }\n    }',
    'f {\n\tif {\n\t\tif {\n\t\t\tb\n\t\t}\n\t}\n}\n',
  ],
  ['two spaces for tabs, and CRLF', '\ta\r\n', '  a', '  a\n    b', '\ta\r\n\t\tb\r\n'],
  ['one deep line in spaces', '\t\ta\n', '        a', '        a\n        b', '\t\ta\n\t\tb\n'],
  ['tabs for spaces', 'f:\n  a\n', '\ta', '\tif x:\n\t\ta', 'f:\n  if x:\n    a\n'],
  [
    'four spaces for two',
    'f:\n  if x:\n    a\n',
    '    if x:\n        a',
    '    if x:\n        if y:\n            a',
    'f:\n  if x:\n    if y:\n      a\n',
  ],
  [
    'a block that lost its margin',
    '    if x:\n        a\n',
    'if x:\n    a',
    'if x:\n    a\nelse:\n    b',
    '    if x:\n        a\n    else:\n        b\n',
  ],
  [
    'a first line given without its indentation',
    '\tif x:\n\t\ta\n',
    'if x:\n        a',
    'if y:\n        a\n    else:\n        b',
    '\tif y:\n\t\ta\n\telse:\n\t\tb\n',
  ],
  ['parts of lines at both ends', 'x = f(\n\ta, b) + 1\n', 'f(\n    a,', 'g(\n    c,', 'x = g(\n\tc, b) + 1\n'],
  ['trailing whitespace on lines that stay', 'a  \n \nb\n', 'a\n\nb\n', 'a\n\nc\n', 'a  \n \nc\n'],
  ['a block comment under tabs', '\ta\n', '    a', '    /*\n     * c\n     */\n    a', '\t/*\n\t * c\n\t */\n\ta\n'],
  ['deleting a loosely matched line', 'a\n\tb\nc\n', '  b\n', '', 'a\nc\n'],
  ['an exact match before a loose one', '\ta\n  a\n', '  a', '  b', '\ta\n  b\n'],
])('an edit with %s', (_, text, oldText, newText, expected) => {
  expect(replace(text, oldText, newText)).toBe(expected)
})

test("replace_all writes the new text exactly as given, with each line's ending", () => {
  expect(replace('x\r\nx\n', 'x', '$&\n$$', true)).toBe('$&\r\n$$\r\n$&\n$$\n')
})

describe('a refusal', () => {
  test.each([
    ['names the lines of each match', 'a\nb\na\n', 'a', /more than once: at lines 1, 3\./],
    ['counts matches that overlap', 'aaa', 'aa', /more than once/],
    ['counts matches that differ only in their endings', 'a\nb\na\r\nb', 'a\nb', /more than once/],
    [
      'names the whitespace difference when two places fit',
      '\ta()\nb\n\t\ta()\n',
      '    a()',
      /lines 1, 3.*indents with tabs, and old_string with spaces.*\n1\t\ta\(\)/,
    ],
    ['does not flatten a nested block', 'if x:\n\ta\nb\n', 'if x:\n  a\n  b', /not in the file/],
    ['does not nest a flat block', '\ta\n\tb\n', '  a\n    b', /not in the file/],
    [
      'does not accept a block on its first and last lines',
      'start\nmiddle\nend\n',
      'start\nother\nend',
      /closest lines are:\n1\tstart\n2\tmiddle/,
    ],
    [
      'shows the closest real line',
      'one\ntwo\nconst total = sum(items)\nfour\nfive\n',
      'const total = sum(item)',
      /are:\n2\ttwo\n3\tconst total = sum\(items\)\n4\tfour$/,
    ],
    ['says when only spacing differs', 'f(a, b)\n', 'f(a,b)', /Only the whitespace differs/],
    ['says when an accent is spelled another way', 'the cafe\u0301 menu\n', 'the café menu', /other code points/],
    ['says when nothing is close', 'abc\n', 'xyz', /Nothing in it comes close/],
  ])('%s', (_, text, oldText, message) => {
    expect(() => replace(text, oldText, 'new')).toThrow(message)
  })
})

describe('for any file', () => {
  const ending = fc.constantFrom('\n', '\r\n')
  const lines = fc.array(fc.record({ depth: fc.nat(3), ending }), { minLength: 1, maxLength: 12 })
  const text = fc
    .array(fc.constantFrom('a', 'b', ' ', '\t', '\n', '\r\n', '🙂', '🙃'), { maxLength: 30 })
    .map(parts => parts.join(''))

  test('an edit of one line, quoted with other lines in any indentation, changes those bytes alone', async () => {
    const unit = fc.constantFrom('\t', '  ', '    ')
    await fc.assert(
      fc.property(
        lines,
        unit,
        unit,
        fc.nat(),
        fc.nat(3),
        fc.nat(3),
        (rows, fileUnit, modelUnit, pick, above, below) => {
          const at = pick % rows.length
          const render = (indent: string, word: string) =>
            rows.map(({ depth }, row) => `${indent.repeat(depth)}${row === at ? word : `<${row}>`}`)
          const file = (word: string) =>
            render(fileUnit, word)
              .map((line, row) => line + rows[row].ending)
              .join('')
          const quote = (word: string) =>
            render(modelUnit, word)
              .slice(Math.max(0, at - above), at + below + 1)
              .join('\n')
          expect(replace(file('old'), quote('old'), quote('new'))).toBe(file('new'))
        },
      ),
      SEEDED,
    )
  })

  test('an edit either is refused or changes no character but whitespace outside its own text', async () => {
    const bare = (value: string) => value.replace(/\s/g, '')
    await fc.assert(
      fc.property(
        text,
        text.filter(Boolean).map(value => value.slice(0, 5).toWellFormed()),
        (file, oldText) => {
          let after
          try {
            after = replace(file, oldText, `${oldText}#`)
          } catch (error) {
            return void expect(error).toMatchObject({ name: 'ToolError' })
          }
          expect(bare(after).replace('#', '')).toBe(bare(file))
          expect(bare(after)).toContain(`${bare(oldText)}#`)
        },
      ),
      { ...SEEDED, numRuns: 3000 },
    )
  })

  test('keeping endings changes nothing else, and nothing at all in an unchanged text', async () => {
    await fc.assert(
      fc.property(text, text, (before, after) => {
        expect(toLf(keepEndings(before, after))).toBe(toLf(after))
        expect(keepEndings(before, toLf(before))).toBe(before)
      }),
      SEEDED,
    )
  })

  test('thousands of scattered changes still give hunks that are right and narrow', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: 4, max: 9 }), fc.nat(5000), (every, cut) => {
        const before = Array.from({ length: 6000 }, (_, at) => (at % 3 ? `${at}\n` : '}\n'))
        const after = [...before.slice(cut, cut + 5), ...before.toSpliced(cut, 5)].flatMap((line, at) =>
          at % every ? line : ['new\n', 'new\n', line],
        )
        const hunks = lineHunks(before, after)
        expect(applySplices(before.join(''), splicesBetween(before.join(''), after.join('')))).toBe(after.join(''))
        expect(hunks.reduce((removed, { oldFrom, oldTo }) => removed + oldTo - oldFrom, 0)).toBeLessThan(10)
      }),
      { ...SEEDED, numRuns: 3 },
    )
  })

  test('splices turn one text into the other, and cut no character or line ending', async () => {
    await fc.assert(
      fc.property(text, text, (before, after) => {
        const splices = splicesBetween(before, after)
        expect(applySplices(before, splices)).toBe(after)
        for (const at of splices.flatMap(({ start, end }) => [start, end]))
          expect(before.slice(0, at)).not.toMatch(/[\r\uD800-\uDBFF]$/)
      }),
      SEEDED,
    )
  })
})

import * as fc from 'fast-check'
import { Lexer } from 'marked'
import { expect, test } from 'vitest'
import { GrowingMarkdown } from '../../webview-ui/markdown/blocks.ts'
import { groupItems } from '../../webview-ui/transcript/group.ts'
import { longerPaths, locationInCode, splitLocations } from '../../webview-ui/ui/paths.ts'

test('Markdown that is lexed as it grows has the blocks of the whole text', async () => {
  const block = fc.constantFrom(
    'Some *text*.',
    '# Title',
    '- a\n- b',
    '- a\n  - inner\n- b\n- c\n- d',
    '1. a\n2. b\n3. c\n4. d',
    '1. one\n\n   more',
    '```js\nlet a\n\nlet b\n```',
    '| a | b |\n|---|---|\n| 1 | 2 |',
    '> quote',
    '---',
    '中文段落。',
  )
  const outline = tokens =>
    tokens
      .filter(({ type }) => type !== 'space')
      .map(({ type, raw, start, items }) => [type, raw.trim(), start, items?.map(item => item.raw.trim())])
  await fc.assert(
    fc.property(fc.array(block, { maxLength: 10 }), fc.integer({ min: 1, max: 15 }), (blocks, step) => {
      const text = blocks.join('\n\n')
      const growing = new GrowingMarkdown()
      for (let end = 0; end < text.length; end += step) growing.lex(text.slice(0, end))
      expect(outline(growing.lex(text))).toEqual(outline(Lexer.lex(text)))
    }),
    { seed: 7 },
  )
})

test('finished blocks are not lexed again', () => {
  const growing = new GrowingMarkdown()
  const [first] = growing.lex('One.\n\nTwo.\n\nThree')
  expect(growing.lex('One.\n\nTwo.\n\nThree.\n\nFour')[0]).toBe(first)
  const list = new GrowingMarkdown()
  const [
    {
      items: [item],
    },
  ] = list.lex('- a\n- b\n- c\n- d')
  expect(list.lex('- a\n- b\n- c\n- d\n- e')[0].items[0]).toBe(item)
})

test.each([
  ['see src/a.ts:12.', [{ path: 'src/a.ts', line: 12 }]],
  [
    '(C:\\code\\a.cs:3:9) and b.py:1-4',
    [
      { path: 'C:\\code\\a.cs', line: 3 },
      { path: 'b.py', line: 1, endLine: 4 },
    ],
  ],
  ['文档/说明.md#L7', [{ path: '文档/说明.md', line: 7 }]],
  [
    '见src/a.ts:12和lib/b.ts:3',
    [
      { path: 'src/a.ts', line: 12 },
      { path: 'lib/b.ts', line: 3 },
    ],
  ],
  [
    'see Makefile:3 and app/Dockerfile:12',
    [
      { path: 'Makefile', line: 3 },
      { path: 'app/Dockerfile', line: 12 },
    ],
  ],
  ['at 10:30 on example.com:8080 or 127.0.0.1:80', []],
])('the locations in %s', (text, locations) => {
  expect(splitLocations(text).flatMap(part => part.location ?? [])).toEqual(locations)
})

test.each([
  ['See my notes/read me.md:3', ['See my notes/read me.md', 'my notes/read me.md', 'notes/read me.md']],
  ['Note: "C:\\Program Files\\a.cs:3"', ['C:\\Program Files\\a.cs']],
  ['app/(shop)/[id].tsx:3', ['app/(shop)/[id].tsx', 'shop)/[id].tsx', 'id].tsx']],
  ['见 说明 a.md:3', ['见 说明 a.md', '说明 a.md', '明 a.md']],
  ['not this line\na.md:3', []],
])('the longer paths that %j may mean', (text, paths) => {
  const parts = splitLocations(text)
  expect(parts.flatMap(({ lead, location }) => (location ? longerPaths(lead, location.path) : []))).toEqual(paths)
  expect(parts.map(part => (part.location ? part.lead + part.text : part)).join('')).toBe(text)
})

test('a code span is a file only if it looks like one', () => {
  expect(
    ['cart.js', 'src/x.zig', 'my dir/Makefile:3', 'item.price', 'a / b', 'npm run a.js'].filter(locationInCode),
  ).toEqual(['cart.js', 'src/x.zig', 'my dir/Makefile:3'])
})

test('reads and searches fold together, with the reasoning between them but not after', () => {
  const items = ['read', 'reasoning', 'search', 'reasoning', 'edit', 'read'].map(kind =>
    kind === 'reasoning' ? { kind, text: '…' } : { kind: 'tool', card: { kind }, status: 'done' },
  )
  expect(groupItems({ from: 10, total: 16, items }).map(entry => entry.map(({ at }) => at))).toEqual([
    [10, 11, 12],
    [13],
    [14],
    [15],
  ])
})

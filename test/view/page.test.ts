import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { lexMarkdown, promptParts } from '../../src/view/markdown.ts'
import { afterSending, recall, withText } from '../../webview-ui/composer/edits.ts'
import { GrowingMarkdown } from '../../webview-ui/markdown/blocks.ts'
import { groupItems } from '../../webview-ui/transcript/group.ts'
import { longerPaths, locationInCode, splitLocations, withRelativePaths } from '../../webview-ui/ui/paths.ts'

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
    '$$\nx\n=\n- y\n$$',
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
      expect(outline(growing.lex(text))).toEqual(outline(lexMarkdown(text)))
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

test("an approval shortens only the paths inside the session's folder", () => {
  expect(withRelativePaths('Write /p/.a, /p, /p2/b and /x/p/c.', '/p')).toBe('Write .a, /p, /p2/b and /x/p/c.')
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

const formulasIn = tokens =>
  tokens.flatMap(token => (token.type === 'math' ? token.tex.trim() : formulasIn(token.tokens ?? token.items ?? [])))

test.each([
  ['So $x^2$, \\(a_1 * b_2\\) and **$n$**.', ['x^2', 'a_1 * b_2', 'n']],
  ['Thus:\n$$\nx\n=\n- y\n$$\nholds.', ['x\n=\n- y']],
  ['1. Sum:\n   \\[\n   \\sum_i i\n   \\]', ['\\sum_i i']],
  ['面积是$\\pi r^2$。', ['\\pi r^2']],
  ['It costs $5 and $10, or $5-$10, or US$3 to US$4.', []],
  ['Set $HOME/$USER, $A:$B, ${a}${b}, "$@" "$1" and `$x$`.', []],
  ['\\$x\\$, a \\[note\\] and $$ alone', []],
])('the formulas in %j', (text, formulas) => {
  expect(formulasIn(lexMarkdown(text))).toEqual(formulas)
})

test('in a prompt only code is marked up, and a fence may be left open', () => {
  expect(promptParts('Fix *a* `b`:\n\n```js\nlet `c`\n```\n# d\n~~~\ne')).toEqual([
    { kind: 'words', text: 'Fix *a* ' },
    { kind: 'code', text: 'b' },
    { kind: 'words', text: ':' },
    { kind: 'fence', text: 'let `c`', language: 'js' },
    { kind: 'words', text: '# d' },
    { kind: 'fence', text: 'e', language: '' },
  ])
})

test('a chip goes with its name, and one that was never named stays', () => {
  const chips = ['a.ts', 'a.tsx', 'pasted.txt'].map(label => ({ kind: 'text', label, text: '' }))
  const { chips: left } = withText({ text: '@a.ts @a.tsx', chips }, '@a.t @a.tsx')
  expect(left.map(({ label }) => label)).toEqual(['a.tsx', 'pasted.txt'])
})

test('no walk through earlier prompts, with typing on the way, loses the draft', async () => {
  const typed = { text: 'mine', chips: [{ kind: 'diff', label: 'diff' }] }
  const prompts = ['one', 'two', 'three']
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(1, -1, 'type')), steps => {
      let draft = typed
      for (const step of steps) {
        if (step !== 'type') draft = recall(draft, prompts, step) ?? draft
        else if (draft.recalled?.back) draft = withText(draft, `${draft.text}!`)
      }
      if (draft.recalled?.back) expect(afterSending(draft)).toMatchObject(typed)
      while (draft.recalled?.back) draft = recall(draft, prompts, -1)
      expect(draft).toMatchObject(typed)
    }),
    { seed: 7 },
  )
})

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { evaluate } from '../../src/boot/expressions.ts'
import { resolveHome } from '../../src/boot/home.ts'
import { dumpRows, readPatches } from '../../src/boot/patch-file.ts'
import { composeRows, type Layer } from '../../src/boot/rows.ts'
import { makeScratch } from '../support/scratch.ts'

function reader() {
  const { dir, remove } = makeScratch()
  onTestFinished(remove)
  const path = join(dir, 'patch.yml')
  const read = (content: string | Uint8Array) => {
    writeFileSync(path, content)
    return readPatches(path)
  }
  return { dir, path, read }
}

function compose(...layers: Layer[]) {
  const warnings: string[] = []
  const composed = composeRows(layers, message => warnings.push(message))
  return { composed, rows: composed.map(({ row }) => row), warnings }
}

test('an override replaces each key whole, and one with an unknown id or a wrong name is skipped with its line', () => {
  const { read, path } = reader()
  const { rows, warnings } = compose(
    {
      source: 'first',
      patches: [
        {
          insert: [
            { id: 'a', name: 'one', config: { x: 1, y: 2 } },
            { id: 'b', name: 'two' },
          ],
        },
      ],
    },
    read(
      '- {id: a, config: {x: 3}}\n- {id: nobody, disabled: true}\n\n- id: b\n  name: other\n  disabled: true\n- insert: [{id: a, name: rival}]\n- {id: a, insert: []}\n',
    ),
  )
  expect(rows).toEqual([
    { id: 'a', name: 'one', config: { x: 3 } },
    { id: 'b', name: 'two' },
  ])
  expect(warnings.map(warning => warning.replace(path, ''))).toEqual([
    ':2: there is no row "nobody" to change. To add a row, put it under "insert".',
    ':4: the row "b" is two, not other, so it is left as it is.',
    ':7: a row with the id "a" already exists, so this one is skipped.',
    ':8: there is no group "a" to insert into.',
  ])
})

test('rows go into a group, are found there by id, and leave when its config is replaced', () => {
  const group: Layer = {
    source: 'first',
    patches: [
      { insert: [{ id: 'g', group: true, config: [{ id: 'a', name: 'one' }] }] },
      { id: 'g', insert: [{ id: 'b', name: 'two' }] },
      { id: 'a', disabled: true },
    ],
  }
  const summary = (...layers: Layer[]) =>
    compose(...layers).composed.map(({ row, parent }) => [row.id, parent, row.disabled])
  expect(summary(group)).toEqual([
    ['g', undefined, undefined],
    ['a', 'g', true],
    ['b', 'g', undefined],
  ])
  expect(
    summary(group, { source: 'second', patches: [{ id: 'g', config: [{ id: 'c', name: 'three' }] }] }).map(
      ([id]) => id,
    ),
  ).toEqual(['g', 'c'])
  expect(() => compose(group, { source: 'second', patches: [{ id: 'g', config: { x: 1 } }] })).toThrow(
    /"g" \(first → second\) is a group/,
  )
})

test.each([
  ['', 1, /must be a list/],
  ['# only a comment\n', 1, /must be a list/],
  ['id: a\n', 1, /must be a list/],
  ['- id: a\n  disabled: true\n- id: b\n  disabeld: true\n', 3, /the row "b" is not valid.*disabeld/],
  ['- insert:\n    - {id: a, name: x}\n    - id: b\n', 3, /the row "b" is not valid.*name/],
  ['- insert:\n    - id: g\n      group: true\n      config:\n        - {id: deep, name: 7}\n', 5, /the row "deep"/],
  ['- id: a\n  disabled: !env OFF\n', 1, /the row "a".*expected boolean/],
  ['- id: a\n  config:\n    x: !!js process.exit()\n', 3, /The tags are !env and !home/],
  ['- id: a\n\tconfig: {}\n', 2, /not tabs/],
])('%j is refused by file and line', (text, line, message) => {
  const { read, path } = reader()
  expect(() => read(text)).toThrow(
    expect.objectContaining({
      code: 'BAD_CONFIG',
      location: { file: path, line },
      message: expect.stringMatching(message),
    }),
  )
})

test('a BOM, CRLF, comments and accents change nothing, and a path counts from the file', () => {
  const { read, dir } = reader()
  const text =
    '- insert:\n    - id: é\n      name: ./thé.ts\n      config:\n        text: |\n          déjà\n          vu\n'
  for (const variant of [text, `\uFEFF${text}`, `\uFEFF# où\r\n---\r\n${text.replaceAll('\n', '\r\n')}`]) {
    expect(compose(read(variant)).rows).toEqual([
      { id: 'é', name: join(dir, 'thé.ts'), config: { text: 'déjà\nvu\n' } },
    ])
  }
  expect(() => read(Buffer.from(text, 'latin1'))).toThrow(/is not UTF-8 text/)
})

test('expressions are evaluated at any depth, and an unset variable leaves its key out', () => {
  const [{ config }] = reader().read('- id: a\n  config: {a: [!env SET], b: !env UNSET, c: {d: !home x/y}}\n').patches
  expect(evaluate(config, { env: { SET: 'yes' }, home: '/h' })).toStrictEqual({
    a: ['yes'],
    c: { d: join('/h', 'x', 'y') },
  })
})

test('a dump loads to the same rows, alone or over the rows it came from', async () => {
  const { read } = reader()
  const config = fc.oneof(
    fc.constant({ key: { '!env': 'A B' } }),
    fc.dictionary(fc.constantFrom('id', 'x y'), fc.oneof(fc.string({ unit: 'grapheme' }), fc.integer())),
  )
  const member = fc.record(
    { config, disabled: fc.boolean(), isolate: fc.constant({ fs: true }), inGroup: fc.boolean() },
    { requiredKeys: ['inGroup'] },
  )
  await fc.assert(
    fc.property(fc.array(member, { maxLength: 5 }), members => {
      const layer = {
        source: 'test',
        patches: [
          { insert: [{ id: 'g', group: true }] },
          ...members.map(({ inGroup, ...row }, at) => ({
            ...(inGroup && { id: 'g' }),
            insert: [{ id: `r${at}`, name: 'p', ...row }],
          })),
        ],
      }
      const shape = ({ composed }) =>
        Object.fromEntries(composed.map(({ row, parent }) => [row.id, [parent, row.group ? 'group' : row]]))
      const dump = read(dumpRows(compose(layer).composed, '/home'))
      for (const again of [compose(dump), compose(layer, dump)])
        expect([shape(again), again.warnings]).toEqual([shape(compose(layer)), []])
    }),
    { numRuns: 30 },
  )
})

test('the home is the explicit path, else REINS_HOME unless blank, else ~/.reins', () => {
  expect(resolveHome({ REINS_HOME: '/a' }, '/b')).toMatch(/b$/)
  expect(resolveHome({ REINS_HOME: '~/a' })).toMatch(/^[^~]+a$/)
  expect(resolveHome({ REINS_HOME: ' ' })).toMatch(/^[^~]+\.reins$/)
})

import { truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bootApp } from '../../support/app.ts'
import { toolsOf } from './calls.ts'

test('read gives numbered pages, whatever the endings', async () => {
  const { read } = toolsOf(await bootApp({ files: { a: '\uFEFFone\r\ntwo\n\nfour', empty: '', mac: 'one\rtwo\r' } }))
  expect((await read('mac')).text).toBe('1\tone\n2\ttwo')
  expect((await read('a')).text).toBe('1\tone\n2\ttwo\n3\t\n4\tfour')
  expect(await read('a', { offset: 2, limit: 1 })).toMatchObject({
    text: '2\ttwo\n[4 lines in all. Continue with offset=3.]',
    meta: { path: 'a', from: 2, to: 2 },
  })
  expect(await read('a', { offset: 5 })).toMatchObject({
    code: 'FS_PAST_END',
    text: expect.stringContaining('ends at line 4'),
  })
  expect((await read('empty')).text).toBe('(empty file)')
})

test('following the advice of each page gives the whole of a long file', async () => {
  const lines = Array.from({ length: 5000 }, (_, at) => `${'文'.repeat(20)} ${at}`)
  const { read } = toolsOf(await bootApp({ files: { a: `${lines.join('\n')}\n` } }))
  const got: string[] = []
  for (let offset = 1; offset;) {
    const { text } = await read('a', { offset })
    expect(Buffer.byteLength(text)).toBeLessThan(52_000)
    got.push(...text.match(/(?<=^\d+\t).*/gm)!)
    offset = Number(/offset=(\d+)/.exec(text)?.[1])
  }
  expect(got).toEqual(lines)
})

test('a huge line is cut, and the rest can be had', async () => {
  const { read } = toolsOf(await bootApp({ files: { a: `${'a'.repeat(2000)}${'b'.repeat(16_000)}end\nnext\n` } }))
  expect((await read('a')).text).toBe(
    `1\t${'a'.repeat(2000)}… [18003 characters. For more, read with offset=1, limit=1, column=2001.]\n2\tnext`,
  )
  expect((await read('a', { limit: 1, column: 2001 })).text).toMatch(/^1\tb{16000}….*column=18001/)
  expect((await read('a', { limit: 1, column: 18_001 })).text).toMatch(/^1\tend\n/)
})

test('what cannot be read says what to do instead', async () => {
  const app = await bootApp({ files: { 'a.bin': Buffer.from([0x89, 0, 0]), 'huge.log': '', 'src/a': '' } })
  truncateSync(join(app.workspace, 'huge.log'), 65 << 20)
  const { read } = toolsOf(app)
  expect(await read('a.bin')).toMatchObject({ code: 'FS_NOT_TEXT', text: expect.stringContaining('read_image') })
  expect(await read('huge.log')).toMatchObject({ code: 'FS_TOO_LARGE', text: expect.stringContaining('grep') })
})

test('a folder is listed', async () => {
  const { read } = toolsOf(await bootApp({ files: { 'src/b.ts': '', 'src/a/c.ts': '' } }))
  expect((await read('src')).text).toBe('src is a folder:\n1\ta/\n2\tb.ts')
})

test('a missing file names its near match, in a form that can be copied', async () => {
  const files = { 'Shot 9.41\u202FAM.png': '', 'cafe\u0301.md': '', 'src/utils/Format.tsx': '', 'lib/deep/only.py': '' }
  const { read, edit, grep } = toolsOf(await bootApp({ files }))
  for (const [result, near] of [
    [await read('Shot 9.41 AM.png'), 'Shot 9.41\\u202fAM.png'],
    [await read('caf\u00E9.md'), 'cafe\\u0301.md'],
    [await read('src/util/format.ts'), 'src/utils/Format.tsx'],
    [await read('@src/utils/Format.tsx'), 'src/utils/Format.tsx'],
    [await read('lib/deep/only.py:12'), 'lib/deep/only.py'],
    [await edit('only.py', 'a', 'b'), 'lib/deep/only.py'],
    [await grep('a', { path: 'lib/deeep' }), 'lib/deep'],
  ])
    expect.soft(result.text).toContain(`Did you mean "${near}"?`)
  expect((await read('none')).text).toBe('Error: none does not exist.')
})

test('with no folder open, every tool says to open one', async () => {
  const { read, write, edit, glob, grep } = toolsOf(await bootApp({ app: { roots: () => [] }, approve: true }))
  for (const result of await Promise.all([read('a'), write('a', ''), edit('a', 'b', 'c'), glob('*'), grep('a')])) {
    expect(result).toMatchObject({
      code: 'FS_NO_WORKSPACE',
      text: expect.stringContaining('Ask the user to open a folder'),
    })
  }
})

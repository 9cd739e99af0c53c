import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { encode } from 'iconv-lite'
import { expect, onTestFinished, test } from 'vitest'
import { bootApp } from '../../support/app.ts'
import { makeScratch } from '../../support/scratch.ts'
import { toolsOf } from './calls.ts'

const PROJECT = {
  '.gitignore': 'out/\n*.gen.ts\n',
  '.git/x.ts': 'needle',
  'out/a.ts': 'needle',
  'src/a.gen.ts': 'needle',
  '.config/h.ts': '',
  'top.ts': '',
  'src/a.ts': 'one\r\nthe needle\r\n',
  'src/deep/b.tsx': 'needle: 2',
  'src/app/[id]/page.md': '',
}

test('glob matches paths, and never brings back an ignored file', async () => {
  const app = await bootApp({ files: PROJECT })
  const { glob } = toolsOf(app)
  const found = async (pattern: string, more = {}) => (await glob(pattern, more)).text.split('\n')
  expect(await found('*.ts')).toEqual(['.config/h.ts', 'src/a.ts', 'top.ts'])
  expect(await found('src/**/*.{ts,tsx}')).toEqual(['src/a.ts', 'src/deep/b.tsx'])
  expect(await found('./src/*')).toEqual(['src/a.ts'])
  expect(await found('{top.ts,src/a.ts}')).toEqual(['src/a.ts', 'top.ts'])
  expect(await found('src/app/[id]/*')).toEqual(['src/app/[id]/page.md'])
  expect(await found('deep/*', { path: 'src' })).toEqual(['src/deep/b.tsx'])
  expect(await found(`${app.workspace}/src/*.ts`)).toEqual(['src/a.ts'])
  expect(await found('*', { path: 'out' })).toEqual(['out/a.ts'])
  expect(await found('deep')).toEqual(['No files match.', expect.stringContaining('a folder needs /**')])
  expect(await found('*.gen.ts')).toEqual(['No files match.', expect.stringContaining('such as src/a.gen.ts')])
  expect((await glob('*', { path: 'none' })).code).toBe('FS_NOT_FOUND')
})

test("grep gives path, line and text, and a card's worth of meta", async () => {
  const { grep } = toolsOf(await bootApp({ files: PROJECT }))
  expect(await grep('needle')).toMatchObject({
    text: 'src/a.ts:2:the needle\nsrc/deep/b.tsx:1:needle: 2',
    meta: { card: { body: { total: 2, items: [{ path: 'src/a.ts', line: 2, text: 'the needle' }, { line: 1 }] } } },
  })
  expect((await grep('needle$', { include: '*.ts' })).text).toBe('src/a.ts:2:the needle')
  expect((await grep('needle', { include: '!*.ts' })).text).toBe('src/deep/b.tsx:1:needle: 2')
  expect((await grep('needle', { path: 'out/a.ts' })).text).toBe('out/a.ts:1:needle')
  expect((await grep('needle', { include: '*.py' })).text).toContain('No file fits the glob')
  expect((await grep('absent', { include: '*.ts' })).text).toBe('No matches.')
  expect((await grep('--files')).text).toBe('No matches.')
  expect(await grep('(')).toMatchObject({ code: 'SEARCH_FAILED', text: expect.stringContaining('unclosed group') })
})

test('grep has context, case, files, counts, pages and filters', async () => {
  const files = {
    'a.py': 'one\nHit\n3:three\nhit hit\n',
    'b.js': 'hit\n',
    'test/c.py': 'hit\n',
    '.ignore': 'd.py',
    'd.py': 'hit',
  }
  const { grep } = toolsOf(await bootApp({ files }))
  for (const [pattern, args, expected] of [
    ['Hit', { context: 1 }, 'a.py-1-one\na.py:2:Hit\na.py-3-3:three'],
    ['Hit', { '-A': 1 }, 'a.py:2:Hit\na.py-3-3:three'],
    ['HIT', { '-i': true, 'path': 'a.py' }, 'a.py:2:Hit\na.py:4:hit hit'],
    ['hit', { output_mode: 'files_with_matches' }, 'a.py\nb.js\ntest/c.py'],
    [
      'hit',
      { 'output_mode': 'count', '-i': true, 'type': 'py' },
      'a.py:2\ntest/c.py:1\n[3 matching lines in 2 files.]',
    ],
    ['hit', { '-l': true, 'include': '*.js, *.py', 'exclude': 'test' }, 'a.py\nb.js'],
    ['hit', { '-l': true, 'include': ['*.py', '!a.py'], 'no_ignore': true }, 'd.py\ntest/c.py'],
    ['hit', { '-l': true, 'path': ['b.js', 'test'] }, 'b.js\ntest/c.py'],
    ['hit', { offset: 1, head_limit: 2 }, 'b.js:1:hit\ntest/c.py:1:hit'],
    ['one.Hit', { multiline: true }, 'a.py:1:one\na.py:2:Hit'],
    ['it', { '-v': true, 'path': 'a.py' }, 'a.py:1:one\na.py:3:3:three'],
    ['(?<=:)t.', { '-o': true }, 'a.py:3:th'],
    ['h.t', { literal: true }, 'No matches.'],
  ])
    expect.soft((await grep(pattern, args)).text, JSON.stringify(args)).toBe(expected)
})

test('a glob goes through the linked or ignored folder that it names, and otherwise names the link', async () => {
  const app = await bootApp({ files: { '.ignore': 'store', 'store/pkg/a.ts': 'hit', 'src/b.js': '' } })
  symlinkSync('../store/pkg', join(app.workspace, 'src/linked'))
  const { glob, grep } = toolsOf(app)
  expect((await glob('src/linked/**/*.ts')).text).toBe('src/linked/a.ts')
  expect((await grep('hit', { include: 'store/**' })).text).toBe('store/pkg/a.ts:1:hit')
  expect((await glob('**/*.ts')).text).toMatch(/^No files match.\n\[Linked folders were not searched: src\/linked\./)
  expect((await glob('src/**')).text).toMatch(/^src\/b.js\n.*src\/linked/)
})

test('a ripgrep that dies without a word is an error', async () => {
  const app = await bootApp({ files: { a: 'hit' } })
  const program = join(app.workspace, 'rg')
  writeFileSync(program, '#!/bin/sh\nexit 53\n', { mode: 0o755 })
  app.ctx.subprocess.which = async () => program
  const { glob, grep } = toolsOf(app)
  for (const result of [await grep('hit'), await glob('*')])
    expect(result).toMatchObject({ code: 'SEARCH_FAILED', text: expect.stringContaining('exit code 53') })
})

test('grep finds and shows text in other encodings', async () => {
  const text = '// 这是一个中文注释，用于测试文件的编码。 note\n'
  const { grep } = toolsOf(
    await bootApp({
      files: { gbk: encode(`x\n${text}`, 'gbk'), utf16: encode(`\uFEFF${text}`, 'utf16le'), utf8: `\uFEFF${text}` },
    }),
  )
  for (const pattern of ['中文', 'note'])
    expect(`${(await grep(pattern)).text}\n`).toBe(`gbk:2:${text}utf16:1:${text}utf8:1:${text}`)
})

test('results are bounded, and say how to get more', async () => {
  const many = Object.fromEntries(Array.from({ length: 110 }, (_, at) => [`deep/${at}.txt`, '']))
  const { glob, grep } = toolsOf(
    await bootApp({
      files: {
        ...many,
        'z.txt': 'hit\n'.repeat(1000),
        'wide': `${'文'.repeat(9000)}far\n`.repeat(200),
        'bin': '\0raw',
      },
    }),
  )
  expect(await glob('*.txt')).toMatchObject({
    text: expect.stringMatching(/z\.txt\n\[100 of 111 files/),
    meta: { card: { body: { total: 111, items: { length: 50 } } } },
  })
  expect(await grep('hit')).toMatchObject({
    text: expect.stringMatching(/z\.txt:250:hit\n\[Only 250 .*Narrow/),
    meta: { card: { body: { truncated: true } } },
  })
  const { text } = await grep('far')
  expect(text).toContain('matched near byte 27001')
  expect(Buffer.byteLength(text)).toBeLessThan(50 * 1024)
  expect((await grep('raw', { path: 'bin' })).text).toContain('A binary file matches')
})

test('a file that turns binary after a match costs no other file its matches', async () => {
  const late = `hit\n${'x\n'.repeat(100_000)}\0`
  const { grep } = toolsOf(await bootApp({ files: { a: late, b: late, c: late } }))
  expect((await grep('hit')).text).toBe('a:1:hit\nb:1:hit\nc:1:hit')
})

test('policy hides files from both tools, under any name, unless the call names the file', async () => {
  const app = await bootApp({ files: { 'keys/private.txt': 'needle', 'keys/public.txt': 'needle' } })
  symlinkSync('keys', join(app.workspace, 'alias'))
  app.ctx.on('fs/hidden', async () => path => path === join(app.workspace, 'keys', 'private.txt'), { prepend: true })
  const { glob, grep } = toolsOf(app)
  expect((await glob('*')).text).toBe('keys/public.txt')
  expect((await grep('needle', { path: 'alias' })).text).toBe('alias/public.txt:1:needle')
  expect((await grep('needle', { path: 'keys/private.txt' })).text).toBe('keys/private.txt:1:needle')
})

test('a glob that leaves the workspace is put to policy', async () => {
  const app = await bootApp()
  const { glob, grep } = toolsOf(app)
  app.ctx.on(
    'tools/access',
    async (_, access, next) => (JSON.stringify(access).includes('user') ? { kind: 'deny', reason: 'No.' } : next()),
    { prepend: true },
  )
  expect([
    (await glob('../user/*')).code,
    (await grep('needle', { include: `${app.scratch.userHome}/*` })).code,
  ]).toEqual(['TOOL_DENIED', 'TOOL_DENIED'])
})

test('search, read and edit reach all three folders of a workspace', async () => {
  const scratches = [1, 2, 3].map(number => makeScratch({ 'src/a.txt': `needle ${number}\n` }))
  for (const { remove } of scratches) onTestFinished(remove)
  const roots = scratches.map(({ workspace }) => workspace)
  const { glob, grep, read, edit } = toolsOf(await bootApp({ scratch: scratches[0], app: { roots: () => roots } }))
  const paths = (await glob('src/*.txt')).text.split('\n')
  expect(paths).toEqual(['src/a.txt', ...roots.slice(1).map(root => join(root, 'src', 'a.txt'))].sort())
  for (const path of paths) {
    await read(path)
    await edit(path, 'needle', 'pin')
  }
  expect((await grep('pin')).text.match(/pin \d/g)?.sort()).toEqual(['pin 1', 'pin 2', 'pin 3'])
})

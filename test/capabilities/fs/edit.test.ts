import { existsSync, readFileSync, statSync, chmodSync } from 'node:fs'
import { join } from 'node:path'
import { encode } from 'iconv-lite'
import { describe, expect, test } from 'vitest'
import type { FileChange, FileEdit } from '../../../src/capabilities/fs/service.ts'
import { bootApp, calls, says } from '../../support/app.ts'
import { writeFiles, type Files } from '../../support/scratch.ts'
import { toolsOf } from './calls.ts'

/** An agent that has read every file. */
async function withFiles(files: Files) {
  const app = await bootApp({ files })
  const tools = toolsOf(app)
  for (const name of Object.keys(files)) await tools.read(name)
  return { ...app, ...tools, bytes: (name: string) => readFileSync(join(app.workspace, name)) }
}

describe('read before write', () => {
  test('an unread file takes an exact, unique edit, and is still not replaced', async () => {
    const app = await bootApp({ files: { 'a.txt': '\told\n' } })
    const { edit, write } = toolsOf(app)
    expect((await edit('a.txt', '  old', '  new')).code).toBe('FS_NOT_OBSERVED')
    expect((await edit('a.txt', 'old', 'new')).text).toBe('Edited a.txt.')
    expect((await write('a.txt', 'all')).code).toBe('FS_NOT_OBSERVED')
    expect(app.readDisk('a.txt')).toBe('\tnew\n')
  })

  test('holds after a resume', async () => {
    const files = { read: 'old', changed: 'old', unread: 'old' }
    const first = await bootApp({
      files,
      model: [
        calls('read', { file_path: 'read' }),
        calls('read', { file_path: 'changed' }),
        calls('write', { file_path: 'made', content: 'old' }),
        says('Seen.'),
      ],
    })
    await first.send('Look.')
    await first.dispose()
    writeFiles(first.workspace, { changed: 'old, and more' })
    const { write } = toolsOf(await bootApp({ scratch: first.scratch, resume: first.session.id }))
    const codes = []
    for (const name of ['read', 'made', 'changed', 'unread']) codes.push((await write(name, 'new')).code)
    expect(codes).toEqual([undefined, undefined, 'FS_STALE_VERSION', 'FS_NOT_OBSERVED'])
  })

  test('a file that changed since the read is not replaced, and one that went can be made again after a read', async () => {
    const app = await withFiles({ 'a.txt': 'old' })
    writeFiles(app.workspace, { 'a.txt': 'theirs' })
    expect((await app.write('a.txt', 'mine')).code).toBe('FS_STALE_VERSION')
    await app.ctx.fs.remove(join(app.workspace, 'a.txt'))
    expect((await app.read('a.txt')).code).toBe('FS_NOT_FOUND')
    expect((await app.write('a.txt', 'mine')).text).toBe('Created a.txt.')
  })

  test('two agents that replace one file at once cannot both win, and edits of different lines both land', async () => {
    const app = await withFiles({ 'a.txt': 'old', 'b.txt': 'one\ntwo\n' })
    const other = toolsOf({
      ctx: app.ctx,
      agent: (await app.ctx.agents.create({ meta: { cwd: app.workspace } })).agent,
    })
    await Promise.all([other.read('a.txt'), other.read('b.txt')])
    const results = await Promise.all([app.write('a.txt', 'first'), other.write('a.txt', 'second')])
    expect(results.map(({ code }) => code).sort()).toEqual(['FS_STALE_VERSION', undefined])
    expect(app.readDisk('a.txt')).toBe(results[0].code ? 'second' : 'first')
    await Promise.all([app.edit('b.txt', 'one', '1'), other.edit('b.txt', 'two', '2')])
    expect(app.readDisk('b.txt')).toBe('1\n2\n')
  })
})

describe('when someone else changes the file', () => {
  test('an edit builds on what the user typed back', async () => {
    const app = await withFiles({ 'a.txt': '1 2 3' })
    await app.edit('a.txt', '2', '4')
    writeFiles(app.workspace, { 'a.txt': '1 2 3' })
    await app.edit('a.txt', '3', '1')
    expect(app.readDisk('a.txt')).toBe('1 2 1')
  })

  test('the model is told what a formatter did, and edits on with no fresh read', async () => {
    const app = await withFiles({ 'a.js': 'a = 1\nb = 2\n' })
    await app.edit('a.js', '1', "'x'")
    writeFiles(app.workspace, { 'a.js': 'a = "x"\nb = 2\n' })
    expect(await app.edit('a.js', "'x'", "'y'")).toMatchObject({
      code: 'FS_EDIT_NOT_FOUND',
      text: expect.stringContaining('-1\ta = \'x\'\n+1\ta = "x"'),
    })
    expect((await app.edit('a.js', 'b = 2', 'b = 3')).text).toContain('+1\ta = "x"')
    expect((await app.edit('a.js', '"x"', '"y"')).text).toBe('Edited a.js.')
    expect(app.readDisk('a.js')).toBe('a = "y"\nb = 3\n')
  })

  test('after a change too large to show, an exact edit lands, and write needs a fresh read', async () => {
    const app = await withFiles({ 'a.txt': 'keep\n' })
    writeFiles(app.workspace, { 'a.txt': `keep\n${'new line\n'.repeat(1000)}` })
    expect((await app.edit('a.txt', 'keep', 'x')).text).toMatch(/^Edited a.txt.\n.*Read it again/)
    expect((await app.write('a.txt', 'x')).code).toBe('FS_STALE_VERSION')
  })

  test.each([
    ['the match is loose', '\tkeep\nmore\n', '  keep', {}],
    ['it would replace text that the model never saw', '\tkeep\nkeep\n', 'keep', { replace_all: true }],
  ])('a fresh read is needed when %s', async (_, theirs, oldText, more) => {
    const app = await withFiles({ 'a.txt': '\tkeep\n' })
    writeFiles(app.workspace, { 'a.txt': theirs })
    expect((await app.edit('a.txt', oldText, 'x', more)).code).toBe('FS_STALE_VERSION')
    expect(app.readDisk('a.txt')).toBe(theirs)
  })
})

describe('bytes', () => {
  test('an edit that does not match leaves the file untouched', async () => {
    const app = await withFiles({ 'a.txt': 'old\n' })
    const { mtimeMs } = statSync(join(app.workspace, 'a.txt'))
    expect((await app.edit('a.txt', 'other', 'new')).code).toBe('FS_EDIT_NOT_FOUND')
    expect(statSync(join(app.workspace, 'a.txt')).mtimeMs).toBe(mtimeMs)
  })

  test("write keeps each line's ending and exactly one BOM, and adds none", async () => {
    const app = await withFiles({ marked: '\uFEFFa\r\nb\nc\r\n', plain: 'a\n' })
    await app.write('marked', '\uFEFFa\nb\nC\n')
    await app.write('plain', 'é\n')
    expect([app.readDisk('marked'), app.readDisk('plain')]).toEqual(['\uFEFFa\r\nb\nC\r\n', 'é\n'])
  })

  test('a GBK comment too short to detect keeps its bytes, and takes new characters only once the encoding is named', async () => {
    const app = await withFiles({ 'a.c': encode('// 中文注释\nint x = 1;\n', 'gbk') })
    expect((await app.read('a.c')).text).toContain('is a guess')
    await app.edit('a.c', 'x = 1', 'x = 2')
    expect((await app.edit('a.c', '2;', '2; // 設定')).code).toBe('FS_ENCODING')
    expect(app.bytes('a.c')).toEqual(encode('// 中文注释\nint x = 2;\n', 'gbk'))
    expect((await app.read('a.c', { encoding: 'nonsense' })).code).toBe('FS_ENCODING')
    expect((await app.read('a.c', { encoding: 'gbk' })).text).toBe('1\t// 中文注释\n2\tint x = 2;')
    await app.edit('a.c', '2;', '2; // 设置')
    expect(app.bytes('a.c')).toEqual(encode('// 中文注释\nint x = 2; // 设置\n', 'gbk'))
  })

  test.each([
    ['shift_jis', 'これは日本語のコメントです。ファイルを読み込みます。', '設定'],
    ['latin1', 'the café is on the corner', 'naïve'],
  ])('new text is written as %s, or refused', async (encoding, comment, word) => {
    const app = await withFiles({ a: encode(`// ${comment}\nx\n`, encoding) })
    await app.edit('a', 'x', word)
    expect(await app.edit('a', word, '🙂')).toMatchObject({
      code: 'FS_ENCODING',
      text: expect.stringContaining('"🙂" cannot be written'),
    })
    expect(app.bytes('a')).toEqual(encode(`// ${comment}\n${word}\n`, encoding))
  })

  test('a file keeps its encoding when an edit leaves too little to detect it by', async () => {
    const comment = 'これは日本語のコメントです。ファイルを読み込みます。'
    const app = await withFiles({ a: encode(`// ${comment}\nconst value = the other value\n`, 'shift_jis') })
    await app.edit('a', comment, '設定')
    await app.edit('a', '設定', '設定値')
    expect(app.bytes('a')).toEqual(encode('// 設定値\nconst value = the other value\n', 'shift_jis'))
  })

  test('a file whose bytes would not come back is read but not written', async () => {
    const damaged = Buffer.concat([Buffer.from('\uFEFFx = 1 // é é é é'), Buffer.from([0xff])])
    const app = await withFiles({ a: damaged })
    expect(await app.edit('a', '1', '2')).toMatchObject({
      code: 'FS_ENCODING',
      text: expect.stringContaining('would not survive'),
    })
    expect(app.bytes('a')).toEqual(damaged)
  })

  test('half a character and NUL are refused', async () => {
    const app = await withFiles({ a: '🙂' })
    expect([(await app.edit('a', '\uD83D', 'x')).code, (await app.write('a', '\0')).code]).toEqual([
      'FS_ENCODING',
      'FS_ENCODING',
    ])
  })
})

describe('the result', () => {
  const numbers = (count: number) => Array.from({ length: count }, (_, at) => `line ${at + 1}\r\n`).join('')

  test('has each hunk with three lines of context, its place and its counts', async () => {
    const app = await withFiles({ 'a.txt': numbers(20) })
    expect((await app.edit('a.txt', 'line 10', 'ten\nmore')).meta).toMatchObject({
      added: 2,
      removed: 1,
      truncated: false,
      files: [{ path: 'a.txt', kind: 'changed', added: 2, removed: 1 }],
      diffs: [
        {
          path: 'a.txt',
          oldStart: 7,
          newStart: 7,
          added: 2,
          removed: 1,
          oldText: 'line 7\nline 8\nline 9\nline 10\nline 11\nline 12\nline 13',
          newText: 'line 7\nline 8\nline 9\nten\nmore\nline 11\nline 12\nline 13',
        },
      ],
    })
    expect((await app.write('new.txt', 'a\n')).meta).toMatchObject({
      diffs: [{ oldText: null, newText: 'a' }],
      files: [{ kind: 'created' }],
    })
  })

  test('is bounded for a huge change, and still counts it all', async () => {
    const app = await withFiles({ 'a.txt': numbers(20_000) })
    const { meta } = await app.edit('a.txt', '0\n', '0!\n', { replace_all: true })
    expect(meta).toMatchObject({ added: 2000, removed: 2000, truncated: true })
    expect(JSON.stringify(meta).length).toBeLessThan(70_000)
  })
})

describe('the shared path', () => {
  async function withChanger(files: Files, edits: (at: (name: string) => string) => FileEdit[]) {
    const app = await withFiles(files)
    const changes: FileChange[] = []
    app.ctx.on('fs/change', (_, change, next) => (changes.push(change), next()))
    app.ctx.tools.register({
      name: 'change',
      description: '',
      parameters: {},
      execute: (_, exec) =>
        app.ctx.fs.change(
          exec,
          edits(name => join(app.workspace, name)),
        ),
    })
    return { ...app, changes }
  }

  test('gives listeners the exact original bytes, and whoever is asked a preview', async () => {
    const app = await withChanger({ a: '\uFEFFold\r\n' }, () => [])
    const previews: unknown[] = []
    app.ctx.on(
      'tools/access',
      async (_, [access], next) => (previews.push(access.kind === 'write' && (await access.preview?.())), next()),
      { prepend: true },
    )
    await app.edit('a', 'old', 'new')
    expect(previews).toEqual([{ before: 'old\r\n', after: 'new\r\n' }])
    expect(app.changes).toMatchObject([{ before: { bytes: Buffer.from('\uFEFFold\r\n') }, after: 'new\r\n' }])
  })

  test('moves a file with its bytes and mode', async () => {
    const app = await withChanger({ a: '\uFEFFtext\r\n' }, at => [
      { path: at('to/b'), movedFrom: at('a'), plan: () => 'text\r\n' },
      { path: at('a'), plan: () => undefined },
    ])
    chmodSync(join(app.workspace, 'a'), 0o755)
    const { mode } = statSync(join(app.workspace, 'a'))
    await app.call('change', {})
    expect([
      app.readDisk('to/b'),
      statSync(join(app.workspace, 'to/b')).mode,
      existsSync(join(app.workspace, 'a')),
    ]).toEqual(['\uFEFFtext\r\n', mode, false])
    expect(app.changes.map(({ after }) => after)).toEqual(['text\r\n', undefined])
  })

  test.each([
    ['policy refuses one', '../user/b', 'TOOL_DENIED'],
    ['one cannot be encoded', 'b', 'FS_ENCODING'],
  ])('changes no file when %s', async (_, name, code) => {
    const app = await withChanger({ a: 'old' }, at => [
      { path: at('a'), plan: () => 'new' },
      { path: at(name), plan: () => '\0' },
    ])
    app.ctx.on(
      'tools/access',
      async (_, access, next) => (JSON.stringify(access).includes('user') ? { kind: 'deny', reason: 'No.' } : next()),
      { prepend: true },
    )
    expect((await app.call('change', {})).code).toBe(code)
    expect([app.readDisk('a'), app.changes]).toEqual(['old', []])
  })

  test('plans again when the file changes between the plan and the write', async () => {
    const app = await withFiles({ a: 'one\ntwo\n' })
    const stop = app.ctx.on(
      'fs/change',
      (_, __, next) => (stop(), writeFiles(app.workspace, { a: 'one\ntwo, typed\n' }), next()),
    )
    await app.edit('a', 'one', '1')
    expect(app.readDisk('a')).toBe('1\ntwo, typed\n')
  })
})

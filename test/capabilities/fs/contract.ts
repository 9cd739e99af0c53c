/** What `ctx.fs` promises over every provider. The unit suite runs it on the Node disk, and the host suite in the editor. */
import assert from 'node:assert/strict'
import { chmodSync, linkSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { encode } from 'iconv-lite'
import type { FileSystem } from '../../../src/capabilities/fs/service.ts'
import { writeFiles } from '../../support/scratch.ts'

const ANY = { kind: 'any' } as const
const ENCODED = {
  'UTF-8 with a BOM': ['\uFEFF', 'utf8', 'naïve 🙂'],
  'UTF-16LE': ['\uFEFF', 'utf16le', 'naïve 🙂'],
  'UTF-16BE': ['\uFEFF', 'utf16be', 'naïve 🙂'],
  'GBK': ['', 'gbk', '这是一个中文注释，用于测试文件的编码。'],
  'Shift-JIS': ['', 'shift_jis', 'これは日本語のコメントです。設定を読み込みます。'],
  'Latin-1': ['', 'latin1', 'déjà vu in the café'],
}

/** Each case gets an empty folder of its own. */
export const contract: Record<string, (fs: FileSystem, dir: string) => Promise<void>> = {
  async 'paths resolve against a folder, and a relative one needs a folder'(fs, dir) {
    assert.equal(fs.resolve('a/../b.txt', dir), join(dir, 'b.txt'))
    assert.equal(fs.resolve(join(dir, 'b.txt'), undefined), join(dir, 'b.txt'))
    assert.throws(() => fs.resolve('b.txt', undefined), { code: 'FS_NO_WORKSPACE', message: /open a folder/ })
  },

  async 'a file is created with its folders, listed, and removed'(fs, dir) {
    const path = join(dir, 'a', 'b', 'c.txt')
    assert.equal(await fs.stat(path), undefined)
    assert.equal(await fs.readText(path), undefined)
    await fs.writeText(path, 'é\n', { kind: 'create' })
    assert.deepEqual([(await fs.stat(path))?.kind, (await fs.stat(path))?.size], ['file', 3])
    assert.deepEqual([...(await fs.readBytes(path))], [0xc3, 0xa9, 10])
    assert.deepEqual(await fs.listDir(join(dir, 'a')), [{ name: 'b', kind: 'directory' }])
    assert.equal(await fs.readText(join(path, 'below')), undefined)
    await fs.remove(path)
    await fs.remove(path)
    assert.deepEqual(readdirSync(join(dir, 'a', 'b')), [])
  },

  async 'a new file gets the mode that is asked for, and a link is listed as neither file nor folder'(fs, dir) {
    await fs.writeBytes(join(dir, 'key'), Buffer.from('secret'), 0o400)
    assert.equal(readFileSync(join(dir, 'key'), 'utf8'), 'secret')
    if (process.platform !== 'win32') assert.equal((await fs.stat(join(dir, 'key')))?.mode, 0o400)
    symlinkSync('key', join(dir, 'link'))
    symlinkSync('none', join(dir, 'dangling'))
    const kinds = Object.fromEntries((await fs.listDir(dir)).map(({ name, kind }) => [name, kind]))
    assert.deepEqual(kinds, { key: 'file', link: 'other', dangling: 'other' })
    for (const name of ['link', 'dangling']) await fs.remove(join(dir, name))
    assert.deepEqual(readdirSync(dir), ['key'])
  },

  async "failures have the system's codes, and removing spares a folder's files"(fs, dir) {
    writeFiles(dir, { 'folder/a.txt': 'kept' })
    await assert.rejects(fs.readBytes(join(dir, 'none')), { code: 'ENOENT', message: /none/ })
    await assert.rejects(fs.listDir(join(dir, 'none')), { code: 'ENOENT' })
    await assert.rejects(fs.listDir(join(dir, 'folder', 'a.txt')), { code: 'ENOTDIR' })
    await assert.rejects(fs.writeBytes(join(dir, 'folder', 'a.txt', 'below'), Buffer.from('x')))
    await assert.rejects(fs.remove(join(dir, 'folder')))
    assert.equal(readFileSync(join(dir, 'folder', 'a.txt'), 'utf8'), 'kept')
  },

  async 'a read gives what is on disk now'(fs, dir) {
    for (const text of ['one', 'two', '', 'x'.repeat(300_000)]) {
      writeFiles(dir, { 'a.txt': text })
      assert.equal((await fs.readText(join(dir, 'a.txt')))?.text, text)
    }
  },

  async 'a write whose condition fails changes nothing'(fs, dir) {
    const path = join(dir, 'a.txt')
    const { version } = await fs.writeText(path, 'mine', ANY)
    await assert.rejects(fs.writeText(path, 'x', { kind: 'create' }), { code: 'FS_NOT_OBSERVED' })
    writeFiles(dir, { 'a.txt': 'ours' })
    await assert.rejects(fs.writeText(path, 'x', { kind: 'replace', version }), { code: 'FS_STALE_VERSION' })
    await assert.rejects(
      fs.editText(join(dir, 'none'), text => text, ANY),
      { code: 'FS_NOT_FOUND' },
    )
    assert.equal(readFileSync(path, 'utf8'), 'ours')
  },

  async 'edits to one file run one at a time, under whichever name'(fs, dir) {
    writeFiles(dir, { 'a.txt': '' })
    symlinkSync('a.txt', join(dir, 'link'))
    await Promise.all(
      [...'abcdef'].map((letter, at) => fs.editText(join(dir, at % 2 ? 'a.txt' : 'link'), text => text + letter, ANY)),
    )
    assert.equal([...readFileSync(join(dir, 'a.txt'), 'utf8')].sort().join(''), 'abcdef')
  },

  async 'modes, symbolic links and hard links survive a write'(fs, dir) {
    writeFiles(dir, { 'run.sh': 'old', 'shared': 'old' })
    chmodSync(join(dir, 'run.sh'), 0o750)
    const { mode } = statSync(join(dir, 'run.sh'))
    symlinkSync('run.sh', join(dir, 'link'))
    symlinkSync('later', join(dir, 'dangling'))
    linkSync(join(dir, 'shared'), join(dir, 'twin'))
    for (const name of ['link', 'dangling', 'shared']) await fs.writeText(join(dir, name), 'new', ANY)
    assert.deepEqual(
      ['run.sh', 'later', 'twin'].map(name => readFileSync(join(dir, name), 'utf8')),
      ['new', 'new', 'new'],
    )
    assert.equal(statSync(join(dir, 'run.sh')).mode, mode)
    assert.ok(lstatSync(join(dir, 'link')).isSymbolicLink())
    assert.equal(await fs.realPath(join(dir, 'link')), join(dir, 'run.sh'))
    assert.equal(readdirSync(dir).length, 6)
  },

  async 'a read-only file is not written'(fs, dir) {
    writeFiles(dir, { locked: 'old' })
    chmodSync(join(dir, 'locked'), 0o444)
    await assert.rejects(fs.writeText(join(dir, 'locked'), 'new', ANY), { code: 'FS_READ_ONLY' })
    assert.equal(readFileSync(join(dir, 'locked'), 'utf8'), 'old')
  },

  async 'binary files and folders are not text'(fs, dir) {
    writeFiles(dir, { 'a.bin': Buffer.from([0x89, 0x50, 0, 1]), 'zeros': Buffer.alloc(4) })
    for (const path of [join(dir, 'a.bin'), join(dir, 'zeros'), dir])
      await assert.rejects(fs.readText(path), { code: 'FS_NOT_TEXT' })
  },

  async 'a listing leaves out what is ignored'(fs, dir) {
    writeFiles(dir, { '.gitignore': 'out\n', 'out/a.js': '', 'src/a b.ts': '', '.git/HEAD': '' })
    assert.deepEqual((await fs.listFiles(dir)).sort(), ['.gitignore', 'src/a b.ts'])
    assert.equal((await fs.listFiles(dir, { limit: 1 })).length, 1)
  },

  ...Object.fromEntries(
    Object.entries(ENCODED).map(([name, [bom, encoding, comment]]) => [
      `${name} is read, and survives three edits`,
      async (fs: FileSystem, dir: string) => {
        const path = join(dir, 'a.txt')
        const bytes = (value: number) => Buffer.from(encode(`${bom}// ${comment}\r\nx = ${value}\n`, encoding))
        writeFiles(dir, { 'a.txt': bytes(0) })
        const file = await fs.readText(path)
        assert.equal(file?.text, `// ${comment}\r\nx = 0\n`)
        assert.deepEqual(Buffer.from(file.bytes!), bytes(0))
        for (const value of [1, 2, 3]) await fs.editText(path, text => text.replace(/x = \d/, `x = ${value}`), ANY)
        assert.deepEqual(readFileSync(path), bytes(3))
      },
    ]),
  ),
}

import assert from 'node:assert/strict'
import { mkdtempSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { encode } from 'iconv-lite'
import * as vscode from 'vscode'
import { suggest } from '../../src/client/mentions/suggest.ts'
import { VSCODE_HOST } from '../../src/editor/host.ts'
import { contract } from '../capabilities/fs/contract.ts'
import { writeFiles } from '../support/scratch.ts'
import { inFolder, tabLabels } from './files-support.ts'
import { cleanUp, hostTest, product, roots, until } from './harness.ts'

for (const [name, check] of Object.entries(contract))
  hostTest(`fs: ${name}`, async () => check((await product()).fs, mkdtempSync(join(roots()[0], 'case-'))))

hostTest("fs: an edit joins unsaved typing, saves nothing, and the user's save keeps both", async () => {
  const app = await inFolder({ 'a.txt': '\uFEFFone\r\ntwo\r\n' })
  await app.read(app.at('a.txt'))
  const editor = await app.type('a.txt', 'typed ')
  editor.selection = new vscode.Selection(0, 3, 0, 3)
  const saves: string[] = []
  const listener = vscode.workspace.onDidSaveTextDocument(document => saves.push(document.getText()))
  cleanUp(() => listener.dispose())

  assert.equal((await app.edit(app.at('a.txt'), 'absent', 'x')).code, 'FS_EDIT_NOT_FOUND')
  assert.equal(editor.document.getText(), 'typed one\r\ntwo\r\n')
  assert.match((await app.edit(app.at('a.txt'), 'two', '2\n3')).text, /\+1\ttyped one\n.*a\.txt has unsaved changes/)
  assert.deepEqual(
    [editor.document.getText(), editor.document.isDirty, editor.selection.active.character],
    ['typed one\r\n2\r\n3\r\n', true, 3],
  )
  assert.deepEqual(
    [app.disk('a.txt'), saves, app.ctx.fs.unsavedPaths()],
    ['\uFEFFone\r\ntwo\r\n', [], [app.at('a.txt')]],
  )
  assert.ok(await editor.document.save())
  assert.deepEqual([app.disk('a.txt'), saves.length], ['\uFEFFtyped one\r\n2\r\n3\r\n', 1])
})

hostTest('fs: no keystroke is lost to edits that land while the user types', async () => {
  const app = await inFolder({ 'a.txt': '\ncount 0\n' })
  const { document } = await app.type('a.txt', 'x')
  await app.read(app.at('a.txt'))
  const typing = (async () => {
    for (const text of 'abcdefgh') await vscode.commands.executeCommand('default:type', { text })
  })()
  for (const count of [0, 1, 2])
    await until(async () => !(await app.edit(app.at('a.txt'), `count ${count}`, `count ${count + 1}`)).code)
  await typing
  assert.equal(document.getText(), 'xabcdefgh\ncount 3\n')
})

hostTest('fs: a file on screen shows an edit when the call returns, clean and in its own encoding', async () => {
  const app = await inFolder({
    'plain.txt': 'é one\n',
    'marked.txt': '\uFEFFé one\r\n',
    'wide.txt': encode('\uFEFFé one\n', 'utf16le'),
  })
  for (const [name, encoding] of [
    ['plain.txt', 'utf8'],
    ['marked.txt', 'utf8bom'],
    ['wide.txt', 'utf16le'],
  ]) {
    const { document } = await vscode.window.showTextDocument(vscode.Uri.file(app.at(name)))
    await app.read(app.at(name))
    for (const [old, next] of [
      ['one', 'three'],
      ['three', 'four'],
    ]) {
      await app.edit(app.at(name), old, next)
      assert.deepEqual([document.lineAt(0).text, document.isDirty], [`é ${next}`, false])
      await until(() => document.encoding === encoding)
    }
  }
})

for (const moment of ['before', 'after']) {
  hostTest(
    `fs: a first keystroke just ${moment} the write of an edit loses neither, and its save has no conflict`,
    async () => {
      const app = await inFolder({ 'a.txt': 'one\ntwo\n' })
      const { document } = await app.type('a.txt', '')
      await app.read(app.at('a.txt'))
      const { disk } = app.ctx
      const { writeBytes } = disk
      const type = async () => {
        await vscode.commands.executeCommand('default:type', { text: 'x' })
      }
      disk.writeBytes = async (...args) => {
        disk.writeBytes = writeBytes
        if (moment === 'before') await type()
        await writeBytes(...args)
        if (moment === 'after') void type()
      }
      assert.equal((await app.edit(app.at('a.txt'), 'two', 'a longer line')).code, undefined)
      await until(() => document.isDirty && document.getText() === 'xone\na longer line\n')
      assert.doesNotMatch(app.disk('a.txt'), /x/)
      assert.ok(await document.save())
      assert.equal(app.disk('a.txt'), 'xone\na longer line\n')
      await until(() => document.encoding === 'utf8')
    },
  )
}

hostTest('fs: read and grep see unsaved text, also through a link, and write does not discard it', async () => {
  const app = await inFolder({ 'a.txt': 'old word\n', 'b.txt': 'word\n', 'ignored.txt': '', '.ignore': 'ignored.txt' })
  symlinkSync('a.txt', app.at('link'))
  await app.read(app.at('a.txt'))
  await app.type('ignored.txt', 'word')
  await app.type('a.txt', 'new word\nnot ')
  assert.equal((await app.write(app.at('a.txt'), 'gone')).code, 'FS_STALE_VERSION')
  assert.match((await app.read(app.at('link'))).text, /^1\tnew word\n2\tnot old word\n\[This is unsaved/)
  assert.equal(
    app.local(await app.grep('word', { path: app.dir })),
    'a.txt:1:new word\na.txt:2:not old word\nb.txt:1:word',
  )
  assert.equal((await app.grep('^old', { path: app.dir })).text, 'No matches.')
})

hostTest('fs: a clean document never hides a newer disk, and edits move no focus and open no tab', async () => {
  const app = await inFolder({ 'open.txt': 'one\n', 'closed.txt': 'one\n', 'dirty.txt': 'one\n', 'mine.txt': '' })
  const { document } = await vscode.window.showTextDocument(vscode.Uri.file(app.at('open.txt')), { preview: false })
  await app.type('dirty.txt', 'typed ')
  const mine = await app.type('mine.txt', 'here')
  const tabs = tabLabels()
  writeFiles(app.dir, { 'open.txt': 'one more\n' })
  assert.equal((await app.read(app.at('open.txt'))).text, '1\tone more')
  for (const name of ['open.txt', 'closed.txt', 'dirty.txt']) {
    await app.read(app.at(name))
    assert.equal((await app.edit(app.at(name), 'one', 'two')).code, undefined)
  }
  await until(() => document.getText() === 'two more\n')
  assert.deepEqual(
    [document.isDirty, tabLabels(), vscode.window.activeTextEditor?.document],
    [false, tabs, mine.document],
  )
})

hostTest('fs: mentions reach every root', async () => {
  for (const root of roots()) writeFiles(root, { 'mentioned-here.txt': '' })
  const offered = await suggest({ ctx: await product(), host: VSCODE_HOST, cwd: roots()[0] }, 'mentioned-here')
  assert.deepEqual(
    offered.flatMap(({ chip }) => (chip.kind === 'file' ? chip.path : [])).sort(),
    roots()
      .map(root => join(root, 'mentioned-here.txt'))
      .sort(),
  )
})

hostTest("fs: the editor's encoding comes before any guess, and a second root works like the first", async () => {
  const app = await inFolder(
    { 'a.txt': encode('// 中文注释\nsetting = 1\n', 'gbk'), 'marked.txt': '\uFEFFé', 'utf8.txt': '中文 x' },
    roots()[1],
  )
  const settings = vscode.workspace.getConfiguration('files', vscode.Uri.file(app.dir))
  await settings.update('encoding', 'gbk', vscode.ConfigurationTarget.WorkspaceFolder)
  cleanUp(() => settings.update('encoding', undefined, vscode.ConfigurationTarget.WorkspaceFolder))
  assert.equal((await app.grep('中文注释$')).text, `${app.at('a.txt')}:1:// 中文注释`)
  assert.equal((await app.read(app.at('a.txt'))).text, '1\t// 中文注释\n2\tsetting = 1')
  assert.equal((await app.read(app.at('marked.txt'))).text, '1\té')
  assert.match((await app.read(app.at('utf8.txt'))).text, /Decoded as gbk, which is a guess/)
  assert.equal((await app.edit(app.at('utf8.txt'), 'x', '设置')).code, 'FS_ENCODING')
  assert.equal((await app.read(app.at('utf8.txt'), { encoding: 'utf8' })).text, '1\t中文 x')
  await app.edit(app.at('a.txt'), '1', '设置')
  await app.write(app.at('new.txt'), '设置')
  assert.deepEqual(
    ['a.txt', 'new.txt'].map(name => readFileSync(app.at(name))),
    [encode('// 中文注释\nsetting = 设置\n', 'gbk'), encode('设置', 'gbk')],
  )
})

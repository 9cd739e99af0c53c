/** Undo and rewind beside the editor's real buffers, saves, renames and undo stack. */
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as vscode from 'vscode'
import { bash, edit } from '../review/replies.ts'
import { says, type Reply } from '../support/model.ts'
import { cleanUp, hostTest, roots, startSession, until } from './harness.ts'

const FIVE = 'one\ntwo\nthree\nfour\nfive\n'
const TYPED = FIVE.replace('one', 'one typed')
const run = vscode.commands.executeCommand

async function withOpenFile() {
  const folder = mkdtempSync(join(roots()[0], 'undo-'))
  const path = join(folder, 'a.txt')
  writeFileSync(path, FIVE)
  const app = await startSession([])
  const { review, rewind } = app.ctx
  await review.keep({})
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(path))
  const { document } = editor
  cleanUp(async () => {
    await review.keep({})
    if (!document.isClosed) await vscode.window.showTextDocument(document)
    await run('workbench.action.revertAndCloseActiveEditor')
    await run('workbench.action.closeAllEditors')
  })
  return {
    review,
    folder,
    path,
    document,
    disk: () => readFileSync(path, 'utf8'),
    shows: (text: string) => until(() => document.getText() === text),
    type: () => editor.edit(builder => builder.insert(document.lineAt(0).range.end, ' typed')),
    rewind: () => rewind.restoreFiles(app.session.id, app.session.last('turn/start')!.seq),
    turn(...replies: Reply[]) {
      app.model.play([...replies, says('Done.')])
      return app.send('Change it.')
    },
  }
}

hostTest('undo: a file that a command moved from under unsaved text comes back, and can be saved', async () => {
  const app = await withOpenFile()
  await app.type()
  await app.turn(bash(`cd ${app.folder}; mv a.txt moved.txt`))
  await app.rewind()
  assert.deepEqual([app.disk(), existsSync(join(app.folder, 'moved.txt'))], [FIVE, false])
  assert.ok(await app.document.save())
  assert.equal(app.disk(), TYPED)
})

hostTest('undo: what sed does under unsaved text is a hunk in it, and saving meets no conflict', async () => {
  const app = await withOpenFile()
  await app.type()
  await app.turn(bash(`sed -i s/three/3/ ${app.path}`), bash(`sed -i s/five/5/ ${app.path}`))
  assert.equal(app.review.hunksIn(app.path, () => app.document.getText()).length, 2)
  assert.ok(await app.document.save())
  assert.equal(app.disk(), 'one typed\ntwo\n3\nfour\n5\n')
  await app.rewind()
  await app.shows(TYPED)
})

hostTest("undo: a save still stops at another program's write, which the unsaved text lacks", async () => {
  const app = await withOpenFile()
  await app.type()
  writeFileSync(app.path, `${FIVE}from another program\n`)
  await app.turn(bash(`sed -i s/three/3/ ${app.path}`))
  await app.document.save()
  assert.deepEqual([app.document.isDirty, app.disk().includes('another program')], [true, true])
})

hostTest("undo: a hunk's Undo under typing reaches the disk, and saving meets no conflict", async () => {
  const app = await withOpenFile()
  await app.turn(edit(app.path, 'four', 'the fourth'))
  await app.shows(FIVE.replace('four', 'the fourth'))
  await app.type()
  await app.review.undo({ path: app.path, hunkId: app.review.pending()[0].hunks[0].id })
  assert.deepEqual([app.disk(), app.document.getText(), app.document.isDirty], [FIVE, TYPED, true])
  assert.ok(await app.document.save())
  assert.equal(app.disk(), TYPED)
})

hostTest("undo: the editor's Undo after a hunk's Undo marks the change again", async () => {
  const app = await withOpenFile()
  await app.turn(edit(app.path, 'four', 'FOUR'))
  await app.shows(FIVE.replace('four', 'FOUR'))
  await app.review.undo({})
  await app.shows(FIVE)
  await run('undo')
  await until(() => app.review.pending({ path: app.path })[0]?.hunks[0].added[0] === 'FOUR\n')
})

hostTest('undo: a rewind finds a kept edit in a file that the user has renamed', async () => {
  const app = await withOpenFile()
  await app.turn(edit(app.path, 'two', 'TWO'))
  await app.review.keep({})
  const renamed = join(app.folder, 'b.txt')
  const rename = new vscode.WorkspaceEdit()
  rename.renameFile(app.document.uri, vscode.Uri.file(renamed))
  assert.ok(await vscode.workspace.applyEdit(rename))
  await until(app.rewind)
  assert.deepEqual([readFileSync(renamed, 'utf8'), existsSync(app.path)], [FIVE, false])
})

hostTest('undo: a change that Git stashes and pops is marked again', async () => {
  const app = await withOpenFile()
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], { cwd: app.folder })
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) git(...args)
  await app.turn(edit(app.path, 'two', 'TWO'))
  git('stash')
  await until(() => !app.review.pending().length)
  git('stash', 'pop')
  await until(() => app.review.pending().length)
  await app.review.undo({})
  assert.equal(app.disk(), FIVE)
})

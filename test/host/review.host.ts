import assert from 'node:assert/strict'
import { mkdtempSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { encode } from 'iconv-lite'
import * as vscode from 'vscode'
import { bash, edit, write } from '../review/replies.ts'
import { says, type Reply } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { cleanUp, hostTest, roots, startSession, until } from './harness.ts'

const FIVE = 'one\ntwo\nthree\nfour\nfive\n'
const run = vscode.commands.executeCommand

/** A session, and a file of its own in the active editor. */
async function withOpenFile(content = FIVE) {
  const folder = mkdtempSync(join(roots()[0], 'review-'))
  const path = join(folder, 'a.txt')
  writeFiles(folder, { 'a.txt': content })
  const app = await startSession([])
  await app.ctx.review.keep({})
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(path))
  const { document } = editor
  cleanUp(async () => {
    await app.ctx.review.keep({})
    await vscode.workspace.saveAll()
    await run('workbench.action.closeAllEditors')
  })
  return {
    ...app,
    folder,
    path,
    editor,
    document,
    disk: () => readFileSync(path, 'utf8'),
    shows: (text: string) => until(() => document.getText() === text),
    type: (line: number, text: string) => editor.edit(builder => builder.insert(document.lineAt(line).range.end, text)),
    async lenses(title: string) {
      return (await run<vscode.CodeLens[]>('vscode.executeCodeLensProvider', document.uri)).filter(
        ({ command }) => command?.title === title,
      )
    },
    turn(...replies: Reply[]) {
      app.model.play([...replies, says('Done.')])
      return app.send('Change it.')
    },
  }
}

hostTest('review: lenses follow typing, and Undo in an unsaved buffer keeps the typing unsaved', async () => {
  const app = await withOpenFile()
  await app.turn(write(app.path, 'ONE\ntwo\nthree\nfour\nFIVE\n'))
  await app.shows('ONE\ntwo\nthree\nfour\nFIVE\n')
  await app.type(2, '\nmine')
  assert.deepEqual(
    (await app.lenses('Keep')).map(({ range }) => range.start.line),
    [1, 6],
  )
  const { command } = (await app.lenses('Undo'))[1]
  await run(command!.command, ...command!.arguments!)
  await app.shows('ONE\ntwo\nthree\nmine\nfour\nfive\n')
  assert.deepEqual([app.document.isDirty, app.disk()], [true, 'ONE\ntwo\nthree\nfour\nfive\n'])
  await run('reins.keepFile')
  assert.deepEqual(await app.lenses('Keep'), [])
})

hostTest("review: an edit to unsaved text is a hunk, which survives the editor's Undo and Redo", async () => {
  const app = await withOpenFile()
  await app.type(0, ' typed')
  await app.turn(edit(app.path, 'four', 'FOUR'))
  await run('undo')
  await until(() => !app.ctx.review.pending().length)
  await run('redo')
  await until(() => app.ctx.review.pending().length)
  await run('reins.undoAll')
  await app.shows(FIVE.replace('one', 'one typed'))
  assert.equal(app.disk(), FIVE)
})

hostTest('review: the keys step through hunks and files, and decide only the hunk at the cursor', async () => {
  const app = await withOpenFile()
  await app.turn(write(app.path, 'one\nTWO\nthree\nfour\nFIVE\n'), write(join(app.folder, 'b.txt'), 'new\n'))
  await app.shows('one\nTWO\nthree\nfour\nFIVE\n')
  const at = (name: string, line: number) =>
    until(
      () =>
        vscode.window.activeTextEditor?.document.uri.path.endsWith(name) &&
        vscode.window.activeTextEditor.selection.active.line === line,
    )
  await run('reins.undoChange')
  await at('a.txt', 1)
  assert.equal(app.ctx.review.pending({ path: app.path })[0].hunks.length, 2)
  await run('reins.undoChange')
  await at('a.txt', 4)
  assert.equal(app.disk(), 'one\ntwo\nthree\nfour\nFIVE\n')
  await run('reins.nextChange')
  await at('b.txt', 0)
  await run('reins.previousChange')
  await at('a.txt', 4)
})

hostTest('review: hunks follow a file and a folder that the user renames', async () => {
  const app = await withOpenFile()
  await app.turn(edit(app.path, 'two', 'TWO'))
  const moved = join(`${app.folder}-moved`, 'b.txt')
  for (const [from, to] of [
    [app.path, join(app.folder, 'b.txt')],
    [app.folder, `${app.folder}-moved`],
  ]) {
    const rename = new vscode.WorkspaceEdit()
    rename.renameFile(vscode.Uri.file(from), vscode.Uri.file(to))
    assert.ok(await vscode.workspace.applyEdit(rename))
  }
  await until(
    () =>
      app.ctx.review
        .pending()
        .map(({ path }) => path)
        .join() === moved,
  )
  await run('reins.undoAll')
  assert.equal(readFileSync(moved, 'utf8'), FIVE)
})

hostTest('review: a GBK file with CRLF in a second root has its lenses, and Undo gives back its bytes', async () => {
  const app = await withOpenFile()
  const folder = mkdtempSync(join(roots()[1], 'review-'))
  const path = join(folder, 'a.txt')
  const text = '// 这是一个中文注释，用于测试文件的编码。\r\n甲 = 1\r\n乙 = 2\r\n丙 = 3\r\n'
  writeFiles(folder, { 'a.txt': encode(text, 'gbk') })
  const { document } = await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument(vscode.Uri.file(path), { encoding: 'gbk' }),
  )
  await app.turn(edit(path, '甲 = 1', '设置 = 1'), edit(path, '丙 = 3', '丙 = 3\n丁 = 4'))
  await until(() => document.getText().includes('丁'))
  const lenses = (await run<vscode.CodeLens[]>('vscode.executeCodeLensProvider', document.uri)).filter(
    ({ command }) => command?.title === 'Undo',
  )
  assert.deepEqual(
    lenses.map(({ range }) => range.start.line),
    [2, 5],
  )
  for (const { command } of lenses) await run(command!.command, ...command!.arguments!)
  assert.deepEqual([readFileSync(path), document.encoding], [encode(text, 'gbk'), 'gbk'])
})

hostTest('review: rewind leaves a save made during a command, and changes an unsaved buffer in place', async () => {
  const app = await withOpenFile()
  const turn = app.turn(
    bash(`cd ${app.folder}; touch started; until grep -q saved a.txt; do sleep 0.05; done`),
    edit(app.path, 'four', 'FOUR'),
  )
  await until(() => app.ctx.fs.stat(join(app.folder, 'started')))
  await app.type(0, ' saved')
  await app.document.save()
  await turn
  await until(() => app.document.getText().includes('FOUR'))
  await app.type(1, ' unsaved')
  await app.ctx.rewind.restoreFiles(app.session.id, app.session.last('turn/start')!.seq)
  await app.shows('one saved\ntwo unsaved\nthree\nfour\nfive\n')
  assert.equal(await app.ctx.fs.stat(join(app.folder, 'started')), undefined)
})

hostTest('review: a diff still opens, and follows a Keep, after another source control has come and gone', async () => {
  const app = await withOpenFile('\uFEFFéén\ntwo\nthree\nfour\nfive\n')
  const files = vscode.workspace.getConfiguration('files')
  await files.update('encoding', 'gbk', vscode.ConfigurationTarget.Global)
  cleanUp(() => files.update('encoding', undefined, vscode.ConfigurationTarget.Global))
  const isOpen = (scheme: string, path: string) =>
    vscode.workspace.textDocuments.some(({ uri }) => uri.scheme === scheme && uri.fsPath === path)
  await app.turn(edit(app.path, 'two', 'TWO'), edit(app.path, 'five', 'FIVE'))
  await until(() => isOpen('reins-baseline', app.path))

  // As Git does with each change of its state. The gutter then lets go of every original, and asks for them again.
  const provider = vscode.workspace.registerTextDocumentContentProvider('other', {
    provideTextDocumentContent: () => '',
  })
  const other = vscode.scm.createSourceControl('other', 'Other')
  cleanUp(() => provider.dispose())
  other.quickDiffProvider = { provideOriginalResource: uri => uri.with({ scheme: 'other' }) }
  await until(() => isOpen('other', app.path))
  other.dispose()
  // Nothing shows when the gutter has let go: while lines take comments, VS Code holds each new document for minutes.
  await setTimeout(1000)

  await run('reins.openDiff', app.document.uri)
  const baseline = () =>
    vscode.window.visibleTextEditors
      .find(({ document }) => document.uri.scheme === 'reins-baseline')
      ?.document.getText()
  await until(() => baseline() === 'één\ntwo\nthree\nfour\nfive\n')
  await app.ctx.review.keep({ path: app.path, hunkId: app.ctx.review.pending()[0].hunks[0].id })
  await until(() => baseline() === 'één\nTWO\nthree\nfour\nfive\n')
})

import assert from 'node:assert/strict'
import { symlinkSync } from 'node:fs'
import { basename, join } from 'node:path'
import * as vscode from 'vscode'
import { blocksOf } from '../../src/client/mentions/resolve.ts'
import { VSCODE_HOST } from '../../src/editor/host.ts'
import { textOf } from '../../src/session/messages.ts'
import type { Chip } from '../../src/view/requests.ts'
import { writeFiles, type Files } from '../support/scratch.ts'
import { inFolder } from './files-support.ts'
import { cleanUp, hostTest, roots, until } from './harness.ts'

async function attaching(files: Files, root?: string) {
  const app = await inFolder(files, root)
  const attach = async (chip: Chip) =>
    textOf(await blocksOf({ ctx: app.ctx, host: VSCODE_HOST, cwd: roots()[0] }, { text: '', chips: [chip] }))
  return {
    ...app,
    attach,
    async attachSelectionIn(path: string) {
      const editor = await vscode.window.showTextDocument(vscode.Uri.file(path), {
        selection: new vscode.Range(0, 0, 1, 0),
      })
      await until(() => !editor.selection.isEmpty)
      return attach({ kind: 'selection', label: 'selection' })
    },
    report(name: string, message: string) {
      const problems = vscode.languages.createDiagnosticCollection()
      cleanUp(() => problems.dispose())
      problems.set(vscode.Uri.file(app.at(name)), [new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), message)])
    },
  }
}

hostTest('mentions: a secret that was not named is in no folder, problem or selection', async () => {
  const { ctx, attach, attachSelectionIn, report, dir, at } = await attaching({
    '.env': 'A=hush\n',
    'a.txt': 'plain\n',
  })
  report('.env', '"hush" is not a word')
  report('a.txt', '"plain" is not a word')
  assert.match(await attach({ kind: 'folder', label: 'case/', path: dir }), />\n\.env\na\.txt\n</)
  const problems = await attach({ kind: 'problems', label: 'problems' })
  assert.ok(problems.includes(`\n${basename(dir)}/a.txt:1:1 error: "plain"`) && !problems.includes('hush'), problems)

  writeFiles(ctx.app.home, { 'private.txt': 'hush\n' })
  symlinkSync(at('.env'), at('link.txt'))
  for (const path of [at('.env'), at('link.txt'), join(ctx.app.home, 'private.txt')])
    assert.equal(await attachSelectionIn(path), '', path)
  assert.match(await attachSelectionIn(at('a.txt')), /plain/)
  assert.match(await attach({ kind: 'file', label: '.env', path: at('.env') }), /hush/)
})

hostTest('mentions: a file in a second folder is named by a path that the tools can open', async () => {
  const { attach, attachSelectionIn, report, at } = await attaching({ 'a.txt': 'plain\n' }, roots()[1])
  report('a.txt', 'Wrong')
  const texts = [
    await attach({ kind: 'file', label: 'second/a.txt', path: at('a.txt') }),
    await attach({ kind: 'problems', label: 'problems' }),
    await attachSelectionIn(at('a.txt')),
  ]
  for (const text of texts) assert.ok(text.includes(at('a.txt')), text)
})

hostTest('mentions: a symbol that is placed at its name brings its whole declaration', async () => {
  const { attach, at } = await attaching({ 'a.outline': 'class A:\n  def f():\n    return 1\n  other\n' })
  const method = new vscode.DocumentSymbol(
    'f',
    '',
    vscode.SymbolKind.Method,
    new vscode.Range(1, 2, 2, 12),
    new vscode.Range(1, 6, 1, 7),
  )
  const type = Object.assign(
    new vscode.DocumentSymbol(
      'A',
      '',
      vscode.SymbolKind.Class,
      new vscode.Range(0, 0, 3, 7),
      new vscode.Range(0, 6, 0, 7),
    ),
    { children: [method] },
  )
  const provider = vscode.languages.registerDocumentSymbolProvider(
    { pattern: '**/*.outline' },
    { provideDocumentSymbols: () => [type] },
  )
  cleanUp(() => provider.dispose())
  assert.match(
    await attach({ kind: 'symbol', label: 'f', path: at('a.outline'), line: 2, endLine: 2 }),
    /a\.outline:2-3">\n {2}def f\(\):\n {4}return 1\n</,
  )
})

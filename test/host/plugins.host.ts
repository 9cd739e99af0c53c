import assert from 'node:assert/strict'
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import * as vscode from 'vscode'
import type { ReinsApi } from '../../src/editor/extension.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { cleanUp, hostTest, product, roots, startSession, until } from './harness.ts'

const extension = () => vscode.extensions.getExtension<ReinsApi>('reins.reins')!

hostTest(
  "plugins: another extension mounts a plugin with the product's own classes, and unloading undoes it",
  async () => {
    const reins = await extension().activate()
    const { ToolError } = await reins.library()
    const mounted = await reins.mount(
      {
        inject: ['tools', 'systemPrompt'],
        apply(ctx, { word }) {
          ctx.systemPrompt.section({ name: 'guest', order: 100, text: word })
          ctx.tools.register({
            name: 'guest',
            description: 'A guest.',
            parameters: { type: 'object' },
            execute() {
              throw new ToolError('GUEST', 'Not today.')
            },
          })
        },
      },
      { word: 'Xyzzy.' },
    )
    cleanUp(() => mounted.dispose())
    const app = await startSession([calls('guest', {}), says('Done.')])
    await app.send('Try.')
    assert.equal(app.session.last('tool/result')?.data.error?.code, 'GUEST')
    assert.match(app.model.bodies.at(-1)!, /Xyzzy/)
    await mounted.dispose()
    const after = await startSession([says('Done.')])
    await after.send('Try.')
    assert.doesNotMatch(after.model.bodies.at(-1)!, /Xyzzy|"guest"/)
    await assert.rejects(
      reins.mount({ name: 'lost', inject: ['teleport'], apply() {} }),
      /"lost" did not start: it needs teleport/,
    )
  },
)

hostTest(
  "plugins: the guide's tool arrives when its files are saved, and a bad edit is marked and changes nothing",
  async () => {
    const ctx = await product()
    const patch = join(ctx.app.home, 'cordis.patch.yml')
    const example = (name: string) =>
      readFileSync(join(extension().extensionPath, 'docs', 'examples', 'first-tool', name), 'utf8')
    cleanUp(async () => {
      rmSync(patch)
      await until(() => !ctx.tools.get('word_count') && !vscode.languages.getDiagnostics(vscode.Uri.file(patch)).length)
    })
    writeFiles(ctx.app.home, {
      'word-count.ts': example('word-count.ts'),
      'cordis.patch.yml': example('cordis.patch.yml'),
    })
    await until(() => ctx.tools.get('word_count'))

    await vscode.commands.executeCommand('reins.showConfiguration')
    cleanUp(() => vscode.commands.executeCommand('workbench.action.closeActiveEditor'))
    assert.match(
      vscode.window.activeTextEditor!.document.getText(),
      /# bundle vscode\n[^]*# .*cordis\.patch\.yml:2\n +- id: word-count/,
    )

    writeFiles(ctx.app.home, {
      'cordis.patch.yml': `${example('cordis.patch.yml')}- {id: spill-policy, config: {maxInlineBytes: lots}}\n`,
    })
    const problem = await until(() => vscode.languages.getDiagnostics(vscode.Uri.file(patch))[0])
    assert.equal(problem.range.start.line, 2)
    assert.match(problem.message, /"spill-policy"[^]*maxInlineBytes/)
    writeFiles(roots()[0], { 'words.txt': 'one two' })
    const app = await startSession([calls('word_count', { file_path: 'words.txt' }), says('Two.')])
    await app.send('Count.')
    assert.deepEqual(app.results(), ['2 words'])
  },
)

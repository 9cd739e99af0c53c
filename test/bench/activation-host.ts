/** Activation in a window that is still starting, from VS Code's own marks. Between loading the entry and calling it, VS Code waits for that window. */
import assert from 'node:assert/strict'
import { join } from 'node:path'
import * as vscode from 'vscode'
import { hostTest } from '../host/harness.ts'
import { writeFiles } from '../support/scratch.ts'

hostTest('activation', async () => {
  const extension = vscode.extensions.getExtension('reins.reins')!
  await extension.activate()
  const marks: { name: string; startTime: number }[] = globalThis.MonacoPerformanceMarks.getMarks()
  const [loading, loaded, activating, active] = [
    'willLoadExtensionCode',
    'didLoadExtensionCode',
    'willActivateExtension',
    'didActivateExtension',
  ].map(step => marks.find(({ name }) => name === `code/extHost/${step}/reins.reins`)?.startTime)
  assert.ok(loading && active, 'This VS Code sets other marks.')
  const figures = { whole: active - loading, entry: loaded - loading, activate: active - activating }
  writeFiles(join(extension.extensionPath, '.test-output'), { 'editor-bench.json': JSON.stringify(figures) })
})

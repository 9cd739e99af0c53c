import assert from 'node:assert/strict'
import * as vscode from 'vscode'
import { calls, says } from '../support/model.ts'
import { cleanUp, hostTest, startSession, until } from './harness.ts'

hostTest('shell: an interactive program opens in a terminal that the user can type in and close', async () => {
  const app = await startSession([
    calls('terminal_open', { command: 'read name; echo "hello $name"; sleep 300', wait_ms: 0 }),
    says('Open.'),
  ])
  await app.send('Open it.')
  const [{ command }] = app.ctx.terminals.list(app.agent)
  assert.ok(command.sandboxed)
  let shown = ''
  command.watch(text => {
    shown += text
  })
  const terminal = await until(() => vscode.window.terminals.find(({ name }) => name.startsWith('Reins: read name')))
  terminal.sendText('there')
  await until(() => shown.includes('hello there'))
  terminal.dispose()
  await command.ended
})

hostTest('shell: the settings choose the default preset and ask before edits', async () => {
  const { ctx } = await startSession([])
  const set = (key: string, value: unknown) =>
    vscode.workspace.getConfiguration('reins.permissions').update(key, value, vscode.ConfigurationTarget.Global)
  cleanUp(async () => {
    await Promise.all([set('default', undefined), set('askBeforeEdits', undefined)])
    await until(() => ctx.permissionPresets.default === 'workspace-write' && !ctx.permissionPresets.askBeforeEdits)
  })
  await Promise.all([set('default', 'read-only'), set('askBeforeEdits', true)])
  await until(() => ctx.permissionPresets.default === 'read-only' && ctx.permissionPresets.askBeforeEdits)
})

import assert from 'node:assert/strict'
import * as vscode from 'vscode'
import { calls, says } from '../support/model.ts'
import { cleanUp, hostTest, startSession, until } from './harness.ts'

const NAME = 'vscode__fixture_shout'

hostTest("lm-tools: another extension's tool is offered once it is switched on, and needs approval", async () => {
  const app = await startSession([calls('use_tool', { name: NAME, arguments: { text: 'café' } }), says('Done.')])
  const set = (value: unknown) =>
    vscode.workspace.getConfiguration().update('reins.extensionTools', value, vscode.ConfigurationTarget.Global)
  await until(() => vscode.lm.tools.some(({ name }) => name === 'fixture_shout'))
  assert.equal(app.ctx.tools.get(NAME), undefined)
  cleanUp(async () => {
    await set(undefined)
    await until(() => !app.ctx.tools.get(NAME))
  })
  await set(['fixture_*'])
  await until(() => app.ctx.tools.get(NAME))
  await app.send('Shout.')
  assert.deepEqual(app.results(), ['CAFÉ'])
  assert.equal(app.session.last('approval/asked')?.data.toolName, NAME)
})

import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openWorkbench, type Workbench } from '../../support/workbench.ts'
import { drivePanel } from './drive.ts'

let bench: Workbench
let ui: ReturnType<typeof drivePanel>
beforeAll(async () => {
  bench = await openWorkbench({
    noFolder: true,
    untrusted: true,
    env: { DEEPSEEK_API_KEY: undefined },
    settings: { 'security.workspace.trust.emptyWindow': false },
  })
  ui = drivePanel(bench)
})
afterAll(() => bench?.close())

test('no key, no folder and no trust each say what to do, and the text is kept', async () => {
  await ui.start()
  for (const name of ['Set API key', 'Open Folder', 'Manage Workspace Trust']) await ui.button(name).waitFor()
  await bench.send('Explain closures.')
  await ui.see('No model is set up yet')
  expect(await ui.box.inputValue()).toBe('Explain closures.')
  expect(bench.model.requests).toEqual([])
  await bench.screenshot('panel-first-run')
  expect(await ui.audit()).toEqual([])
})

test('the demo plays with no key, and says that it is scripted', async () => {
  await ui.button('Play the scripted demo').click()
  await ui.see('Scripted demo: the replies are fixed')
  await ui.see('There are two causes')
  await ui.idle()
  await ui.log.getByText('This workspace is not trusted, so Reins only reads.').first().waitFor()
  await bench.screenshot('panel-demo')
  expect(await ui.box.inputValue()).toBe('Explain closures.')
  await ui.box.press('Enter')
  await ui.see('The script has ended.')
  await bench.panel().getByRole('log').getByRole('button', { name: 'Start a real session' }).waitFor()
})

test('the walkthrough shows its pictures, and leads to a session', async () => {
  await bench.palette('View: Close All Editors')
  await bench.palette('Welcome: Open Walkthrough...')
  await bench.page.keyboard.type('Get started with Reins')
  await bench.choose('Get started with Reins')
  for (const [step, button] of [
    ['Watch it work', 'Play the scripted demo'],
    ['Choose a model', 'Set API key'],
    ['Give it a task', 'Start agent session'],
  ]) {
    await bench.page.getByRole('heading', { name: step }).click()
    await bench.page.locator('.getting-started-step.expanded').getByRole('button', { name: button }).waitFor()
    await expect
      .poll(() => bench.page.locator('.getting-started-media img').evaluate(picture => picture.naturalWidth))
      .toBeGreaterThan(0)
  }
  await bench.screenshot('panel-walkthrough')
  await bench.page.getByRole('button', { name: 'Start agent session' }).first().click()
  await ui.see('What shall we work on?')
})

test("the key bindings clash with none of VS Code's", async () => {
  await bench.palette('Preferences: Open Default Keyboard Shortcuts (JSON)')
  await bench.page.locator('.monaco-editor .view-line').filter({ hasText: '"key"' }).first().click()
  await bench.page.keyboard.press('Control+a')
  const copied = async () => {
    await bench.page.keyboard.press('Control+c')
    return bench.page.evaluate(() => navigator.clipboard.readText())
  }
  await expect.poll(copied).toContain('reins.addSelection')
  const bindings = [...(await copied()).matchAll(/"key": "([^"]+)",\s+"command": "([^"]+)"/g)].map(
    ([, key, command]) => ({ key, command }),
  )
  const ours = bindings.filter(({ command }) =>
    /^reins\.(?:startSession|focusSession|addSelection|stop)$/.test(command),
  )
  expect(ours).toHaveLength(4)
  expect(bindings.filter(other => !ours.includes(other) && ours.some(({ key }) => key === other.key))).toEqual([])
})

test('a key that a terminal removes is missed at the next send', async () => {
  await ui.start()
  const keys = join(bench.scratch.home, '.credentials.yaml')
  writeFileSync(keys, 'DEEPSEEK_API_KEY: test-key\n')
  await bench.send('/usage ')
  await ui.see(/^Session:/)
  await ui.button('Set API key').waitFor({ state: 'detached' })
  rmSync(keys)
  await bench.send('Go on.')
  await ui.see('has no API key')
  await expect.poll(() => ui.box.inputValue()).toBe('Go on.')
})

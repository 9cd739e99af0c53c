import { afterAll, beforeAll, expect, test } from 'vitest'
import { DECLARING_PLUGIN } from '../policy/declaring-plugin.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'

let bench: Workbench
beforeAll(async () => {
  bench = await openWorkbench({
    settings: { 'terminal.integrated.gpuAcceleration': 'off' },
    files: { 'declared.json': '{\n  "run": "npm run lint"\n}' },
    prepare: ({ home }) => writeFiles(home, DECLARING_PLUGIN),
  })
})
afterAll(() => bench?.close())

test('a preset chosen before the session applies to it, and a rule made in an approval can be revoked', async () => {
  const { page } = bench
  await bench.palette('Reins: Start agent session')
  await bench
    .panel()
    .getByRole('button', { name: /Permissions/ })
    .click()
  await bench.panel().getByText('No sandbox and no questions.').waitFor()
  await bench.screenshot('permissions-presets')
  await bench.panel().getByRole('menuitemradio', { name: 'Read only' }).click()
  await bench.panel().getByRole('button', { name: 'Permissions: Read only' }).waitFor()

  bench.model.play([
    calls('bash', { command: 'touch made && seq 41 43', description: 'Make a file', allow_write: ['.'] }),
    says('Made it.'),
  ])
  await bench.send('Make it.')
  await bench.panel().getByText('in a read-only session').first().waitFor()
  await bench.screenshot('permissions-approval')
  await bench.panel().getByLabel('For how long').selectOption('workspace')
  await bench.panel().getByRole('button', { name: 'Allow', exact: true }).click()
  await bench.panel().getByText('Made it.').first().waitFor()
  expect(bench.readDisk('made')).toBe('')

  await bench.palette('Reins: Manage allow rules and trust')
  await page.getByText(`Writing ${bench.workspace}`).click()
  await bench.screenshot('permissions-rules')
  await page.keyboard.press('Enter')
  await bench.palette('Reins: Manage allow rules and trust')
  await page.getByText('There are no allow rules').first().waitFor()
})

test("a command's output opens in a terminal", async () => {
  await bench.palette('Reins: Open command output in a terminal')
  await bench.page.getByText('Reins: touch made').first().waitFor()
  await expect.poll(() => bench.page.locator('.xterm-rows').first().innerText()).toMatch(/41\s+42\s+43/)
  await bench.screenshot('permissions-terminal')
})

test('what a repository declares is shown before it starts, and again when it has changed', async () => {
  const { page } = bench
  await bench.send('/declared ')
  await page.getByText('npm run lint').first().waitFor()
  await page.getByRole('button', { name: 'Accept' }).hover()
  await bench.screenshot('trust')
  await page.getByRole('button', { name: 'Accept' }).click()
  await bench.panel().getByText('started', { exact: true }).first().waitFor()

  writeFiles(bench.workspace, { 'declared.json': '{"run": "changed-since"}' })
  await bench.send('/declared ')
  await page.getByText('changed-since').first().waitFor()
  await page.getByRole('button', { name: 'Not now' }).click()
  await bench.panel().getByText('refused', { exact: true }).first().waitFor()
})

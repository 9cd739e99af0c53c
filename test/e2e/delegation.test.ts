import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { edit } from '../review/replies.ts'
import { byPrompt, lastResult } from '../support/agents.ts'
import { calls, FOREVER, says } from '../support/model.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'
import { drivePanel, gate } from './panel/drive.ts'

const PATIENCE = { timeout: 30_000 }

let bench: Workbench
let ui: ReturnType<typeof drivePanel>
beforeAll(async () => {
  bench = await openWorkbench({ files: { 'a.txt': 'old\n', '.env': 'MODE=sample\n' } })
  bench.model.onSideRequest = () => says('')
  ui = drivePanel(bench)
})
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await bench.screenshot(`failed-${task.id}`)
})
afterAll(() => bench?.close())

const rare = (name: string, args: object) => calls('use_tool', { name, arguments: args })
const inBackground = (prompt: string) => calls('subagent', { description: prompt, prompt, run_in_background: true })

test('a background child asks in the panel of its idle parent, and its edit is reviewed inline', async () => {
  const parentIdle = gate()
  bench.model.play(
    byPrompt({
      Delegate: [inBackground('Tidy'), says('Waiting.'), says('It has settled.')],
      Tidy: [
        calls('read', { file_path: '.env' }, { hold: parentIdle.closed }),
        request => edit('a.txt', 'old', /MODE=\w+/.exec(lastResult(request))![0]),
        says('Tidied.'),
      ],
    }),
  )
  await bench.openFile('a.txt')
  await bench.palette('Reins: Start agent session')
  await bench.send('Delegate')
  await ui.see('Waiting.')
  parentIdle.open()
  await ui.panel.locator('.ask .badge').getByText('Subagent').waitFor()
  await bench.screenshot('delegation-ask')
  await ui.button('Allow').click()
  await ui.see('It has settled.')
  expect(bench.readDisk('a.txt')).toBe('MODE=sample\n')
  const undo = bench.page.locator('.codelens-decoration a').getByText('Undo', { exact: true })
  await undo.waitFor()
  await bench.screenshot('delegation-review')
  await undo.click()
  await expect.poll(() => bench.readDisk('a.txt'), PATIENCE).toBe('old\n')
})

test('ralph shows its rounds, and Stop ends them', async () => {
  bench.model.play(
    byPrompt({
      Loop: [rare('ralph', { objective: 'Make the build green' })],
      Objective: [
        calls('submit_result', { value: { status: 'continue', summary: 'Half.' } }),
        calls('read', { file_path: 'a.txt' }),
        says('', { hold: FOREVER }),
      ],
    }),
  )
  await ui.start()
  await bench.send('Loop')
  await ui.button('Done Round 1').waitFor()
  await ui.button('Running Round 2 read a.txt').waitFor()
  await bench.screenshot('delegation-ralph')
  await ui.button('Stop').click()
  await ui.button('Cut short Round 2').waitFor()
})

test('after a reload in mid-work the goal waits, the reminder stands, and the child shows as ended', async () => {
  bench.model.play(
    byPrompt({
      Goal: [
        rare('schedule_create', { prompt: 'Check the build', after_seconds: 3600 }),
        inBackground('Dig'),
        says('Digging.'),
        says('Round again ', { hold: FOREVER }),
      ],
      Dig: () => says('', { hold: FOREVER }),
    }),
  )
  await ui.start()
  await bench.send('/goal Find the leak')
  await ui.see('Digging.')
  await ui.button('Running Dig').waitFor()
  await ui.button('Pause the goal').waitFor()
  await bench.screenshot('delegation-goal')
  await bench.reload()
  // The window may restore its tabs as they were a few seconds ago.
  await ui.openRecent('Find the leak')
  await ui.button('Cancel this reminder').waitFor()
  await ui.button('Resume the goal').waitFor()
  await ui.panel.getByRole('button', { name: /^(Cut short|Interrupted) Dig$/ }).waitFor()
  await bench.screenshot('delegation-reloaded')
  await ui.panel.getByText('This session is running in').waitFor({ state: 'detached' })
  await ui.button('Resume the goal').click()
  await ui.see('Round again')
  await ui.button('Stop').click()
  await ui.button('Resume the goal').waitFor()
})

test('after a reload, a session and its subagent show the permissions that they have', async () => {
  bench.model.play(
    byPrompt({
      Trusted: [calls('subagent', { description: 'Look', prompt: 'Look' }), says('It has looked.')],
      Look: [says('Looked.')],
    }),
  )
  await ui.start()
  await bench.send('/permissions danger-full-access')
  await ui.button('Permissions: Full access').waitFor()
  await bench.send('Trusted')
  await ui.see('It has looked.')
  await ui.idle()
  await bench.reload()
  await ui.openRecent('Trusted')
  await ui.see('It has looked.')
  await ui.button('Permissions: Full access').waitFor()
  await ui.button('Done Look').click()
  await ui.see('Its parent directs it.')
  await ui.button('Permissions: Full access').waitFor()
})

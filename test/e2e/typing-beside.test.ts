import { afterAll, beforeAll, expect, test } from 'vitest'
import { calls, says } from '../support/model.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'
import { drivePanel } from './panel/drive.ts'

let bench: Workbench
beforeAll(async () => {
  bench = await openWorkbench({ files: { 'data.json': '{ "a": 1, "b": 2 }\n' } })
})
afterAll(() => bench?.close())

test('an edit that opens a tab for its language server leaves the user typing in the chat box', async () => {
  const { page, model } = bench
  const typing = Promise.withResolvers()
  model.play([
    calls('read', { file_path: 'data.json' }),
    calls('edit', { file_path: 'data.json', old_string: '1,', new_string: '1' }, { hold: typing.promise }),
    says('Edited.'),
  ])
  await bench.palette('Reins: Start agent session')
  await bench.send('Break it.')
  const box = bench.panel().getByRole('textbox', { name: 'Message' })
  await expect.poll(() => model.requests.length).toBe(2)
  await box.click()
  await page.keyboard.type('before, ')
  typing.resolve(undefined)
  await expect
    .poll(() => model.requests[2]?.messages.findLast(({ role }) => role === 'tool')?.content)
    .toMatch(/New errors:\ndata\.json:1:10 .*Expected comma/)
  await page.getByRole('tab', { name: /^data\.json/ }).waitFor()
  await page.keyboard.type('and after')
  expect(await box.inputValue()).toBe('before, and after')
  expect(bench.readDisk('data.json')).toBe('{ "a": 1 "b": 2 }\n')
  await bench.screenshot('typing-beside')
})

test('an edit leaves the user in a terminal', async () => {
  const { page, model } = bench
  const typing = Promise.withResolvers()
  const focusIsInTerminal = () => page.evaluate(() => Boolean(document.activeElement?.closest('.xterm')))
  model.play([
    calls('bash', { command: 'echo ready' }),
    calls('write', { file_path: 'other.json', content: '{ "a" 1 }\n' }, { hold: typing.promise }),
    says('Written.'),
  ])
  await bench.send('Add another.')
  await bench.panel().getByText('exit 0').hover()
  await bench
    .panel()
    .getByRole('button', { name: /^Open.*terminal/i })
    .click()
  await page.locator('.xterm').click()
  await expect.poll(focusIsInTerminal).toBe(true)
  typing.resolve(undefined)
  await bench.panel().getByText('Written.').waitFor()
  await page.getByRole('tab', { name: /^other\.json/ }).waitFor()
  expect(await focusIsInTerminal()).toBe(true)
})

/** Makes the page late, as a busy machine does: its timers wait until the function that is returned runs them. */
async function holdTimers() {
  const body = bench.panel().locator('body')
  await body.evaluate(() => {
    const [real, held] = [window.setTimeout, []]
    window.setTimeout = (run, ms) => (ms ? real(run, ms) : -held.push(run))
    Object.assign(window, {
      held,
      release: () => {
        window.setTimeout = real
        for (const run of held) run()
      },
    })
  })
  return {
    waiting: () => expect.poll(() => body.evaluate(() => held.length)).toBeGreaterThan(0),
    release: () => body.evaluate(() => release()),
  }
}

test('a panel that is late in hearing of its focus leaves a quick pick open', async () => {
  const { page } = bench
  await drivePanel(bench).start()
  await bench.panel().locator('.message-box:focus').waitFor()
  const input = page.locator('.quick-input-widget input[type="text"]')
  await page.keyboard.press('F1')
  await input.waitFor()
  const timers = await holdTimers()
  // Closing one pick gives the focus back to the panel, as choosing a command that opens another does.
  await input.press('Escape')
  await timers.waiting()
  await page.keyboard.press('F1')
  await input.fill('>Reins')
  await timers.release()
  await page.keyboard.type(': Stop')
  expect(await input.isVisible()).toBe(true)
  expect(await input.inputValue()).toBe('>Reins: Stop')
  await page.keyboard.press('Escape')
})

test('a panel that is late in taking the focus leaves the user typing in an editor, and has it when asked again', async () => {
  const { page } = bench
  const ui = drivePanel(bench)
  await bench.palette('View: Close All Editors')
  await bench.openFile('data.json')
  await bench.palette('Reins: Start agent session')
  await ui.box.waitFor()
  const timers = await holdTimers()
  await bench.palette('Reins: Start agent session')
  await timers.waiting()
  await page.locator('.view-line').first().click()
  await page.keyboard.type('before')
  await timers.release()
  await page.keyboard.type('after')
  expect(await ui.box.inputValue()).toBe('')
  await page.locator('.view-line', { hasText: 'beforeafter' }).waitFor()
  await bench.palette('Reins: Start agent session')
  await ui.panel.locator('.message-box:focus').waitFor()
})

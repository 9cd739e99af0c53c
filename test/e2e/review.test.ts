import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { bash, edit, write } from '../review/replies.ts'
import { calls, says, type Reply } from '../support/model.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'

const CART = `export function total(items) {
  let sum = 0
  for (const item of items) {
    sum += item.price
  }
  return sum
}

export function describe(item) {
  const name = item.name.trim()
  const price = item.price.toFixed(2)
  console.log('describing', name)
  return name + ': ' + price
}

export const CURRENCY = 'EUR'
// Remove after the sale.
export const SALE = true
export default total
`
const FIXED = CART.replace('item.price\n', 'item.price * item.count\n')
  .replace(/ {2}const name.*price\n/s, '  const { name, price } = item\n  return `${name}: ${price}`\n')
  .replace(/\/\/ Remove.*true\n/s, '')
const PATIENCE = { timeout: 30_000 }

let bench: Workbench
beforeAll(async () => {
  bench = await openWorkbench({
    files: { 'cart.js': CART, 'old.txt': 'Not needed any more.\n' },
    prepare({ workspace: cwd }) {
      for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']])
        execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
          cwd,
          stdio: 'pipe',
        })
    },
    settings: {
      'files.autoSave': 'off',
      'window.autoDetectColorScheme': true,
      'javascript.validate.enable': false,
      'git.enabled': false,
    },
  })
  bench.page.setDefaultTimeout(20_000)
})
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await bench.screenshot(`failed-${task.id}`)
})
afterAll(() => bench?.close())

const lenses = (title: string) =>
  bench.page.locator('.codelens-decoration a').getByText(title, { exact: true }).filter({ visible: true })
const count = () => bench.page.locator('.statusbar-item', { hasText: 'to review' })
const line = (text: string) => bench.page.locator('.view-line', { hasText: text }).first()
const lensCount = (expected: number) => expect.poll(() => lenses('Keep').count(), PATIENCE).toBe(expected)

async function turn(prompt: string, ...replies: Reply[]) {
  const answer = `Finished “${prompt}”`
  bench.model.play([...replies, says(answer)])
  await bench.send(prompt)
  await bench.panel().getByText(answer).waitFor()
}

async function typeAndSave(onLine: string, text: string) {
  await line(onLine).click()
  await bench.page.keyboard.press('End')
  await bench.page.keyboard.type(text)
  await bench.page.keyboard.press('ControlOrMeta+s')
  await expect.poll(() => bench.readDisk('cart.js'), PATIENCE).toContain(text)
}

async function screenshots(name: string) {
  for (const [colorScheme, theme] of [
    ['dark', 'vs-dark'],
    ['light', 'vs'],
  ] as const) {
    await bench.page.emulateMedia({ colorScheme })
    await bench.page.locator(`.monaco-workbench.${theme}`).waitFor()
    await bench.screenshot(`review-${name}-${colorScheme}`)
  }
}

test('each hunk has Keep and Undo, and shows what it removed', async () => {
  await bench.openFile('cart.js')
  await line('let sum').waitFor()
  await bench.palette('Reins: Start agent session')
  await turn(
    'Count the quantities',
    write('cart.js', FIXED),
    calls('write', { file_path: 'notes.md', content: '# Notes\n' }),
    bash('rm old.txt'),
  )
  await lensCount(3)
  await expect.poll(() => count().innerText()).toContain('5 changes')
  await bench.page.keyboard.type('still here')
  expect(
    await bench.panel().getByRole('textbox', { name: 'Message' }).inputValue(),
    'the edits left the focus in the message box',
  ).toBe('still here')
  await screenshots('inline')

  await lenses('+2 −4').click()
  const peek = bench.page.locator('.peekview-widget')
  await peek.getByText('describing').waitFor()
  await screenshots('peek')
  await bench.page.keyboard.press('Escape')
  await peek.waitFor({ state: 'hidden' })
  await line('const { name').click()
  await bench.page.keyboard.press('Alt+F3')
  await peek.locator('.codicon-check').click()
  await lensCount(2)
})

test('all changes open as one diff, with the new file and the deleted one', async () => {
  await count().click()
  const diff = bench.page.locator('.multiDiffEditor')
  for (const name of ['cart.js', 'notes.md', 'old.txt']) await diff.getByText(name).first().waitFor()
  await diff.getByText('Deleted file').waitFor()
  await lensCount(4)
  await screenshots('all')
  await bench.palette('View: Close Editor')
})

test('hunks and typing survive a reload, and Undo tells the model why', async () => {
  await typeAndSave('export default', ' // mine')
  await bench.reload()
  await expect.poll(() => count().innerText(), PATIENCE).toContain('4 changes')
  // The window may restore its tabs as they were a few seconds ago.
  await bench.page.getByRole('tab', { name: /^cart\.js/ }).dispatchEvent('mousedown')
  await lensCount(2)

  await lenses('Reject with a reason…').last().click()
  await bench.page.locator('.quick-input-widget input[type="text"]').fill('The sale is still on.')
  await bench.page.keyboard.press('Enter')
  await lensCount(1)
  expect(bench.readDisk('cart.js')).toContain('SALE = true\nexport default total // mine\n')
  await turn('Use dollars', edit('cart.js', 'EUR', 'USD'))
  expect(JSON.stringify(bench.model.requests.at(-1))).toContain('The sale is still on.')
  await lensCount(2)
  await lenses('Undo').last().click()
  await expect.poll(() => bench.readDisk('cart.js')).toContain('EUR')
  await lensCount(1)
  await lenses('Keep').click()
  await lensCount(0)
})

test('a line leads to the prompt behind it', async () => {
  await line('item.count').click()
  await bench.palette('Reins: Why is this line here?')
  await bench.page
    .locator('.notification-toast', { hasText: 'Line 4 was written for “Count the quantities”' })
    .waitFor()
  await bench.screenshot('review-why')
})

test('rewind previews, asks about lines that the user changed, forks, and can be undone', async () => {
  await typeAndSave('item.count', ' * 2')
  const before = bench.readDisk('cart.js')

  await bench.palette('Reins: Rewind to an earlier prompt')
  await bench.choose('Count the quantities')
  await bench.page.locator('.quick-input-list').getByText('Ignored files').waitFor()
  await bench.choose('cart.js')
  await bench.page.getByRole('tab', { name: /after rewind/ }).waitFor()
  await screenshots('rewind')
  await bench.choose('Files and conversation')
  const restore = bench.page.getByRole('button', { name: 'Restore them too' })
  await restore.waitFor()
  await bench.screenshot('review-conflict')
  await restore.click()
  const undo = bench.page.getByRole('button', { name: 'Undo rewind' })
  await undo.waitFor()
  expect([bench.readDisk('cart.js'), bench.readDisk('old.txt')]).toEqual([
    CART.replace('default total', 'default total // mine'),
    'Not needed any more.\n',
  ])
  expect(existsSync(join(bench.workspace, 'notes.md'))).toBe(false)
  await count().waitFor({ state: 'hidden' })
  await expect
    .poll(() => bench.panel().getByRole('textbox', { name: 'Message' }).inputValue(), PATIENCE)
    .toBe('Count the quantities')
  await bench.screenshot('review-rewound')

  await undo.click()
  await expect.poll(() => bench.readDisk('cart.js'), PATIENCE).toBe(before)
})

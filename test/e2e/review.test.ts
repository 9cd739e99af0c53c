import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { bash, edit, write } from '../review/replies.ts'
import { calls } from '../support/model.ts'
import { HAS_GIT, openReview, type ReviewBench } from './review-driver.ts'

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

let bench: ReviewBench
beforeAll(async () => {
  bench = await openReview({ 'cart.js': CART, 'old.txt': 'Not needed any more.\n' })
})
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await bench.screenshot(`failed-${task.id}`)
})
afterAll(() => bench?.close())

async function typeAndSave(onLine: string, text: string) {
  await bench.line(onLine).click()
  await bench.page.keyboard.press('End')
  await bench.page.keyboard.type(text)
  await bench.page.keyboard.press('ControlOrMeta+s')
  await expect.poll(() => bench.readDisk('cart.js'), PATIENCE).toContain(text)
}

test('each hunk has Keep and Undo, and shows what it removed', async () => {
  await bench.openFile('cart.js')
  await bench.line('let sum').waitFor()
  await bench.palette('Reins: Start agent session')
  await bench.turn(
    'Count the quantities',
    write('cart.js', FIXED),
    calls('write', { file_path: 'notes.md', content: '# Notes\n' }),
    bash('rm old.txt'),
  )
  await bench.lensCount(3)
  await expect.poll(() => bench.count().innerText()).toContain('5 changes')
  await bench.page.keyboard.type('still here')
  expect(
    await bench.panel().getByRole('textbox', { name: 'Message' }).inputValue(),
    'the edits left the focus in the message box',
  ).toBe('still here')
  await bench.removed('describing').waitFor()
  expect(await bench.tabs()).toEqual(['cart.js (review)'])
  expect(await bench.page.locator('.editor-group-container.active .tab').allInnerTexts()).toEqual([
    expect.not.stringContaining('cart.js'),
  ])
  if (HAS_GIT)
    await bench.page
      .locator('.explorer-item', { hasText: 'notes.md' })
      .and(bench.page.locator('[aria-label*="Untracked"]'))
      .waitFor()
  await bench.screenshots('inline')

  const second = bench.page.locator('.codelens-decoration', { hasText: '2 of 5' })
  await second.locator('.codicon-arrow-down').click()
  await bench.page.locator('.statusbar-item', { hasText: 'Ln 15, Col 1' }).waitFor()
  await bench.page.keyboard.press('ControlOrMeta+k')
  await bench.page.keyboard.press('n')
  await bench.lensCount(2)
  await bench.screenshot('review-undone')
  await bench.page.getByRole('button', { name: 'Bring back' }).click()
  await bench.lensCount(3)
  await second.getByText('Keep', { exact: true }).click()
  await bench.lensCount(2)
})

test('all changes open as one diff, with the new file and the deleted one', async () => {
  await bench.count().click()
  const diff = bench.page.locator('.multiDiffEditor')
  for (const name of ['cart.js', 'notes.md', 'old.txt']) await diff.getByText(name).first().waitFor()
  await diff.getByText('Deleted file').waitFor()
  await diff.getByText('Keep all 2 in this file').waitFor()
  await bench.lensCount(4)
  await bench.screenshots('all')
  await bench.palette('View: Close Editor')
})

test('hunks and typing survive a reload, and Undo tells the model why', async () => {
  await typeAndSave('export default', ' // mine')
  await bench.reload()
  await expect.poll(() => bench.count().innerText(), PATIENCE).toContain('4 changes')
  // The window may restore its tabs as they were a few seconds ago.
  await bench.panel().getByRole('link', { name: 'cart.js', exact: true }).last().click()
  await bench.lensCount(2)

  await bench.lenses('Reject with a reason…').last().click()
  await bench.page.locator('.quick-input-widget input[type="text"]').fill('The sale is still on.')
  await bench.page.keyboard.press('Enter')
  await bench.lensCount(1)
  expect(bench.readDisk('cart.js')).toContain('SALE = true\nexport default total // mine\n')
  await bench.turn('Use dollars', edit('cart.js', 'EUR', 'USD'))
  expect(JSON.stringify(bench.model.requests.at(-1))).toContain('The sale is still on.')
  await bench.lensCount(2)
  await bench.lenses('Undo').last().click()
  await expect.poll(() => bench.readDisk('cart.js')).toContain('EUR')
  await bench.lensCount(1)
  await bench.lenses('Keep').click()
  await bench.lensCount(0)
  const fileTabs = async () => (await bench.tabs()).filter(name => !name.startsWith('Changes by Reins'))
  await expect.poll(fileTabs).toEqual(['cart.js'])
})

test('a line leads to the prompt behind it', async () => {
  await bench.line('item.count').click()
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
  await bench.screenshots('rewind')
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
  await bench.count().waitFor({ state: 'hidden' })
  await expect
    .poll(() => bench.panel().getByRole('textbox', { name: 'Message' }).inputValue(), PATIENCE)
    .toBe('Count the quantities')
  await bench.screenshot('review-rewound')

  await undo.click()
  await expect.poll(() => bench.readDisk('cart.js'), PATIENCE).toBe(before)
})

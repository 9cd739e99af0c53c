/** Review while the user and the agent both go on working: typing, comments, reasons, forks and plans. */
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { bash, edit } from '../review/replies.ts'
import { calls, says } from '../support/model.ts'
import { gate } from './panel/drive.ts'
import { openReview, type ReviewBench } from './review-driver.ts'

const NOTES = Array.from({ length: 200 }, (_, at) => `note_${at + 1}_\n`).join('')

let bench: ReviewBench
beforeAll(async () => {
  bench = await openReview({
    'notes.txt': NOTES,
    'long.txt': NOTES,
    'a.txt': 'alpha\n',
    'b.txt': 'beta\n',
    'old.txt': 'first\nsecond\nthird\n',
  })
})
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await bench.screenshot(`failed-${task.id}`)
})
afterAll(() => bench?.close())

const sent = () => JSON.stringify(bench.model.requests.at(-1))
const button = (name: string) => bench.panel().getByRole('button', { name, exact: true })

test('a tab in which the user types stays, with a lens that opens the diff', async () => {
  const { page } = bench
  await bench.openFile('notes.txt')
  await bench.line('note_1_').waitFor()
  await bench.palette('Reins: Start agent session')
  const typing = gate()
  const change = edit('notes.txt', 'note_4_\nnote_5_\nnote_6_\n', '')
  bench.model.play([{ ...change, hold: typing.closed }, edit('notes.txt', 'note_14_', 'fourteen'), says('Tidied.')])
  await bench.send('Tidy the notes')
  await bench.line('note_1_').click()
  await page.keyboard.type('before')
  typing.open()
  await bench.lensCount(2)
  await page.keyboard.type('_after')
  await bench.line('note_1_before_after').waitFor()
  expect(await bench.tabs()).toEqual(['notes.txt'])
  await bench.screenshot('review-typing')

  await bench.lenses('Show the diff').first().click()
  await bench.removed('note_5_').waitFor()
  await bench.line('note_2_').click()
  await page.keyboard.type('in_the_diff')
  await page.keyboard.press('ControlOrMeta+s')
  await expect.poll(() => bench.readDisk('notes.txt')).toContain('note_2_in_the_diff')
})

test('comments wait through a reload, and go to the agent together, each with its code', async () => {
  const { page } = bench
  for (const [code, text] of [
    ['fourteen', 'Use digits.'],
    ['note_3_', 'Why stop here?'],
  ]) {
    await bench.line(code).click()
    await bench.palette('Reins: Comment on these lines')
    await page.locator('.comment-form .monaco-editor.focused').waitFor()
    await page.keyboard.type(text)
    await page.getByRole('button', { name: 'Add comment' }).filter({ visible: true }).click()
    await page.locator('.review-comment', { hasText: text }).waitFor()
  }
  await bench.screenshot('review-comments')
  await bench.reload()
  bench.model.play([says('Addressed.')])
  await page.locator('.statusbar-item', { hasText: 'Send 2 comments' }).click()
  await bench.panel().getByText('Addressed.').waitFor()
  expect(sent()).toMatch(
    /1\. notes\.txt:11: Use digits\.\\n2\. notes\.txt:3: Why stop here\?.*\\nfourteen\\n.*\\nnote_3_\\n/,
  )
  expect(await page.locator('.review-comment').count()).toBe(0)
  await bench.screenshot('review-comments-sent')
})

test('a reason survives a click outside its box, and the agent editing that hunk', async () => {
  const { page } = bench
  await bench.panel().getByRole('link', { name: 'notes.txt', exact: true }).last().click()
  await bench.removed('note_14_').waitFor()
  await bench.lensCount(2)
  await bench.lenses('Reject with a reason…').last().click()
  const box = page.locator('.quick-input-widget input[type="text"]')
  await box.fill('No words, please.')
  await bench.turn('Shout it', edit('notes.txt', 'fourteen', 'FOURTEEN'))
  await box.press('Enter')
  await expect.poll(() => bench.readDisk('notes.txt')).toContain('note_14_')
  await bench.turn('Go on')
  expect(sent()).toContain('No words, please.')
  await button('Keep all').click()
  await expect.poll(bench.tabs).toEqual(['notes.txt'])
})

test('a change off screen is brought into view, and the ordinary editor comes back at that place', async () => {
  await bench.turn('Drop a note', edit('notes.txt', 'note_150_\n', ''))
  await bench.removed('note_150_').waitFor()
  await bench.lensCount(1)
  const top = async () => (await bench.line('note_149_').boundingBox())!.y
  const before = await top()
  await bench.lenses('Keep').click()
  await expect.poll(bench.tabs).toEqual(['notes.txt'])
  await expect.poll(async () => Math.abs((await top()) - before)).toBeLessThan(40)
})

test('cards list their files, a move is a move, and a fork decides what is pending', async () => {
  const { page } = bench
  const patch = [
    '*** Begin Patch',
    '*** Update File: old.txt\n*** Move to: new.txt\n@@\n first\n-second\n+2nd',
    '*** Update File: a.txt\n@@\n-alpha\n+ALPHA',
    '*** End Patch',
  ].join('\n')
  await bench.turn(
    'Reorganise',
    calls('read', { file_path: 'a.txt' }),
    calls('apply_patch', { input: patch }),
    bash('echo more >> b.txt; mv long.txt z.txt'),
  )
  const cards = bench.panel().locator('.card.boxed', { has: bench.panel().locator('.changed-file') })
  const files = async (at: number) => (await cards.nth(at).locator('.changed-file .cut').allInnerTexts()).sort()
  await expect.poll(() => files(0)).toEqual(['a.txt', 'old.txt → new.txt'])
  expect(await files(1)).toEqual(['b.txt', 'long.txt → z.txt'])
  await bench.count().click()
  const diff = page.locator('.multiDiffEditor')
  await diff.getByText('Moved from old.txt').waitFor()
  expect(await diff.locator('.status').filter({ visible: true }).allInnerTexts()).not.toContain('D')
  await diff.getByText('Moved from long.txt').waitFor()
  await bench.lensCount(4)
  await bench.screenshots('move')

  await bench.palette('Reins: Fork session')
  await page.locator('.tabs-container').last().locator('.tab').nth(1).waitFor()
  await cards.last().getByRole('button', { name: 'Undo' }).click()
  await expect.poll(() => bench.readDisk('b.txt')).toBe('beta\n')
  await cards.last().getByText('Undone').waitFor()
  await cards.first().getByRole('button', { name: 'Keep' }).click()
  await bench.count().waitFor({ state: 'hidden' })
  await diff.waitFor({ state: 'hidden' })
})

test('the edits to a plan survive a move of the panel and a reload, and are what is approved', async () => {
  const { page } = bench
  await bench.palette('View: Close All Editors')
  await bench.palette('Reins: Start agent session')
  const propose = calls('exit_plan_mode', { plan: '1. Read_everything' })
  bench.model.play([propose])
  await bench.send('/plan Make a plan')
  await bench.line('Read_everything').click()
  await page.keyboard.type(' but_the_tests')
  const offered = () => bench.panel().locator('.plan').getByText('Read_everything but_the_tests').waitFor()
  await offered()
  await bench.screenshots('plan')
  await bench.palette('Reins: Move session to the sidebar')
  await page.locator('.tab', { hasText: 'Scripted title' }).waitFor({ state: 'hidden' })
  await offered()

  await bench.reload()
  // A browser's refresh may forget what a view had only just begun to show.
  await page
    .getByRole('treeitem', { name: /Scripted title/ })
    .first()
    .click()
  await bench.panel().getByText('Proposed a plan').waitFor()
  bench.model.play([propose, says('Going ahead.')])
  await bench.send('Show the plan again')
  await offered()
  await bench.panel().getByRole('radio').first().check()
  await button('Submit').click()
  await bench.panel().getByText('Going ahead.').waitFor()
  expect(sent()).toContain('Read_everything but_the_tests')
  await page.getByRole('tab', { name: /Plan\.md/ }).waitFor({ state: 'hidden' })
})

test('with the panel in the sidebar, the diff opens and the message box keeps the focus', async () => {
  await bench.openFile('b.txt')
  await bench.line('beta').click()
  await bench.turn('Shout', edit('b.txt', 'beta', 'BETA'))
  // The editor is wide here, so the diff is side by side.
  await bench.page.locator('.original-in-monaco-diff-editor .view-line', { hasText: 'beta' }).waitFor()
  await bench.page.keyboard.type('still here')
  expect(await bench.messageBox().inputValue()).toBe('still here')
  await bench.screenshot('review-sidebar')
})
